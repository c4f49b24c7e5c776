// The data, and the making of elements. A pack's text only ever enters the page as a text node.
const game = JSON.parse(document.getElementById("data").textContent);
const moments = game.moments;
const lastStep = moments.length - 1;

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat().filter((child) => child || child === 0);
const fill = (id, ...children) => byId(id).replaceChildren(...present(children));
const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...present(children));
  return element;
}

const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS(byId("art").namespaceURI, tag), attributes, children);

function art(name) {
  const use = svg("use", { href: `#art-${name.replace(" ", "-")}` });
  return svg("svg", { class: "art", role: "img" }, svg("title", {}, name), use);
}
