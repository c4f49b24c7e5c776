// The data, and the making of elements. A pack's text only ever enters the page as a text node.
const game = JSON.parse(document.getElementById("data").textContent);

const byId = (id) => document.getElementById(id);
const present = (children) => children.flat(2).filter((child) => child || child === 0);
const percent = (share, digits = 1) => `${(share * 100).toFixed(digits)}%`;

// A name that is written from right to left would carry the words and figures around it along.
const literally = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
const RIGHT_TO_LEFT = game.rightToLeft.length > 0 && new RegExp(`(${game.rightToLeft.map(literally).join("|")})`);

function isolated(child) {
  if (typeof child !== "string" || !RIGHT_TO_LEFT) return child;
  const isolate = (name) => build(document.createElement("bdi"), {}, [name]);
  return child.split(RIGHT_TO_LEFT).map((part, place) => (place % 2 ? isolate(part) : part));
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value || value === 0) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

const contents = (children) => present(children).flatMap(isolated);
const fill = (id, ...children) => byId(id).replaceChildren(...contents(children));
const html = (tag, attributes, ...children) => build(document.createElement(tag), attributes, contents(children));
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS(byId("art").namespaceURI, tag), attributes, present(children));

function art(name, extraClass = "") {
  const use = svg("use", { href: `#art-${name.replace(" ", "-")}` });
  return svg("svg", { class: `art ${extraClass}`, role: "img", "aria-label": name }, use);
}
