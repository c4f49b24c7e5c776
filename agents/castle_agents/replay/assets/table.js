// The table: the card, what the party faces, the events and the prisoners.
function showTable(moment) {
  showCard(game.cards[moment.card]);
  showStage(moment);
  fill("events", moment.events.map((event) => html("li", {}, event)));
  if (!moment.events.length) fill("events", html("li", { class: "quiet" }, "Nothing has happened."));
  fill("party", moment.prisoners.map(prisonerPanel));
}

function showCard(card) {
  byId("card").className = !card || card.cleared ? "dark" : "";
  if (!card) return fill("card", art("door"));
  const lines = card.lines.map((line) => {
    const classes = `${line.depth % 2 ? "" : "step"} ${line.current ? "current" : ""}`;
    return html("li", { class: classes, style: `margin-left: ${line.depth * 0.8}em` }, line.text);
  });
  const stamp = card.cleared && html("p", { class: "label stamp" }, "Cleared");
  fill("card", html("h2", {}, card.name), html("p", { class: "flavour" }, card.text), html("ul", {}, lines), stamp);
}

function itemLine(item, lead = "") {
  const name = html("b", { class: lead && "sent" }, lead + item.name);
  return html("p", { class: "item" }, name, " ", html("span", { class: "quiet" }, item.effect));
}

function showStage(moment) {
  const dice = [...moment.enemy, ...moment.need];
  const details = [
    html("h2", {}, moment.headline),
    dice.length > 0 && html("div", { class: dice.length > 10 ? "dice many" : "dice" }, dice.map(art)),
    html("p", { class: "quiet" }, moment.caption),
    ...moment.options.map((option, place) => html("p", {}, `${place + 1}. ${option}`)),
    ...moment.drawn.map((item) => itemLine(item)),
  ];
  fill("stage", art(moment.situation), html("div", {}, details));
}

function prisonerPanel(prisoner) {
  const { health, full_health: full } = prisoner;
  const pips = Array.from({ length: full }, (_, point) => html("i", { class: point < health ? "full" : "" }));
  const faces = html("div", { class: "faces" }, prisoner.die.map(art));
  const name = html("div", { class: "grow" }, html("h3", {}, prisoner.name), faces);
  const bar = html("div", { class: full > 30 ? "pips dense" : "pips" }, pips);
  const icons = [prisoner.shielded && art("shield"), prisoner.resting && art("rest")];
  return html(
    "article",
    { class: prisoner.asked ? "prisoner asked" : "prisoner" },
    html("div", { class: "row" }, art(health ? "prisoner" : "lost"), name, prisoner.roll && art(prisoner.roll)),
    html("div", { class: health * 3 <= full ? "row low" : "row" }, html("b", { class: "health" }, `${health}/${full}`), bar),
    html("div", { class: "row status" }, prisoner.you && html("b", {}, "YOU"), icons, prisoner.status),
    prisoner.hands.map((item) => itemLine(item)),
    prisoner.incoming.map((item) => itemLine(item, "is sent ")),
    !prisoner.hands.length && !prisoner.incoming.length && html("p", { class: "quiet" }, "Empty hands"),
  );
}
