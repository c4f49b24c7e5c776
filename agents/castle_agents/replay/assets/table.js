// The table: the card, what the party faces and the prisoners. Whatever an action can be about has a `data-target`.
// `unseenBy` is the seat of a private game whose decision is shown on the whole table. What it could not see is marked.
function showTable(scene, card, unseenBy = null) {
  showCard(card, scene.options.length > 0, scene.prisoners.find((prisoner) => prisoner.you));
  showStage(scene);
  const watcher = (seat) => unseenBy !== null && seat !== unseenBy && scene.prisoners[unseenBy].name;
  fill("party", scene.prisoners.map((prisoner, seat) => prisonerPanel(scene, prisoner, seat, watcher(seat))));
}

function showCard(card, isChoosing, turner) {
  byId("card").className = !card || card.cleared ? "dark" : "";
  if (!card) return fill("card", art("door"));
  let choiceDepth = null; // while among the lines under the choice that is being made
  const lines = card.lines.map((line) => {
    if (line.current || line.depth <= choiceDepth) choiceDepth = line.current && isChoosing ? line.depth : null;
    const isOption = choiceDepth !== null && line.depth === choiceDepth + 1;
    const attributes = {
      class: `${line.depth % 2 ? "" : "step"} ${line.current ? "current" : ""}`,
      style: `margin-left: ${line.depth * 0.7}em`,
      "data-target": isOption && `option-${Number.parseInt(line.text, 10)}`,
    };
    return html("li", attributes, line.text);
  });
  const flavour = html("p", { class: "flavour", dir: "auto" }, card.text);
  const stamp = card.cleared && html("p", { class: "label stamp" }, "Cleared");
  const namesYou = turner && card.lines.some((line) => line.text.includes("YOU"));
  const who = namesYou && html("p", { class: "who" }, `On this card, YOU is ${turner.name}.`);
  fill("card", html("h2", {}, card.name), flavour, html("ul", {}, lines), who, stamp);
  const current = byId("card").querySelector(".current");
  byId("card").scrollTop = current ? current.offsetTop - byId("card").clientHeight / 2 : 0;
}

function itemLine(item, target, lead = "") {
  const name = html("b", { class: lead && "sent" }, lead + item.name);
  return html("p", { class: "item", "data-target": target }, name, " ", html("span", { class: "quiet" }, item.effect));
}

function showStage(scene) {
  const dice = [...scene.enemy, ...scene.need].map((face) => html("span", { "data-target": `die-${face}` }, art(face)));
  const details = [
    html("h2", {}, scene.headline),
    dice.length > 0 && html("div", { class: dice.length > 8 ? "dice many" : "dice" }, dice),
    html("p", { class: "quiet" }, scene.caption),
    scene.options.map((option, place) => html("p", { "data-target": `option-${place + 1}` }, `${place + 1}. ${option}`)),
    scene.drawn.map((item, place) => itemLine(item, place === 0 && "offered")),
  ];
  byId("stage").dataset.target = scene.situation === "door" ? "card" : "";
  fill("stage", art(scene.situation), html("div", {}, present(details)));
}

function healthRow({ health, full_health: full }) {
  const pips = Array.from({ length: full }, (_, point) => html("i", { class: point < health ? "full" : "" }));
  const bar = html("div", { class: full > 24 ? "pips dense" : "pips" }, pips);
  const figure = html("b", { class: "health" }, `${health ?? "?"}/${full}`);
  return html("div", { class: health !== null && health * 3 <= full ? "row low" : "row" }, figure, bar);
}

// `watcher` is the name of the prisoner from whom this one's side was hidden.
function prisonerPanel(scene, prisoner, seat, watcher) {
  const [isAsked, isHidden] = [seat === scene.seat, prisoner.health === null];
  const names = [html("h3", {}, prisoner.name), html("span", { class: "agent" }, prisoner.player ?? prisoner.agent)];
  const faces = html("div", { class: "faces" }, prisoner.die.map((face) => art(face)));
  const portrait = art(prisoner.health === 0 ? "lost" : prisoner.portrait);
  const icons = [prisoner.shielded && art("shield"), prisoner.resting && art("rest")];
  const signal = prisoner.signal > 0 && html("b", { class: "signal", title: "Its latest signal" }, prisoner.signal);
  const latest = prisoner.roll ? art(prisoner.roll, "roll") : signal;
  const secret = isHidden ? "Health, hands and rolls are hidden" : watcher && `Health, hands and rolls are hidden from ${watcher}`;
  return html(
    "article",
    { class: `prisoner ${prisoner.asked ? "asked" : ""} ${secret ? "secretive" : ""}`, "data-target": `seat-${seat}` },
    html("div", { class: "row" }, portrait, html("div", { class: "grow" }, names, faces), latest),
    healthRow(prisoner),
    html("div", { class: "status" }, prisoner.you && html("b", {}, "Turned the card"), icons, prisoner.status),
    secret && html("p", { class: "secret" }, art("hidden", "lock"), secret),
    prisoner.hands.map((item, hand) => itemLine(item, isAsked && `hand-${hand}`)),
    prisoner.incoming.map((item, place) => itemLine(item, isAsked && !place && !scene.drawn.length && "offered", "is sent ")),
    !isHidden && !prisoner.hands.length && !prisoner.incoming.length && html("p", { class: "item quiet" }, "Empty hands"),
  );
}

function eventLine({ text, face, isHidden, secrecy }, extraClass = "") {
  const note = isHidden && [" ", art("hidden", "lock"), html("i", {}, secrecy)];
  return html("li", { class: `${isHidden ? "unseen" : ""} ${extraClass}` }, face && art(face), text, note);
}
