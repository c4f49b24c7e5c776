// What the policy saw and thought, and what the solver makes of it.
const askedSeat = (moment) => moment.prisoners.findIndex((prisoner) => prisoner.asked);
const bestChoice = (moment) => moment.choices.find((choice) => choice.win === moment.best);
const takenChoice = (moment) => moment.choices.find((choice) => choice.taken);

function showDecision(moment) {
  fill("question", moment.question);
  const hasPolicy = moment.choices.some((choice) => choice.probability !== null);
  const heads = ["Legal actions (the one taken is lit)", hasPolicy && "Policy", game.solved && "Wins after"];
  const rows = moment.choices.map((choice) => {
    const share = percent(choice.probability);
    const bar = html("div", { class: "bar" }, html("div", { style: `width: ${share}` }));
    const isBest = choice.win === moment.best || (choice.taken && !moment.cost);
    return html(
      "tr",
      { class: choice.taken ? "choice taken" : "choice" },
      html("td", {}, choice.words, " ", html("code", {}, `${choice.action} ${choice.name}`)),
      hasPolicy && html("td", { class: "probability" }, share, bar),
      game.solved && html("td", { class: isBest ? "optimal" : "" }, percent(choice.win, 2)),
    );
  });
  fill("choices", rows.length > 0 && html("tr", {}, present(heads).map((head) => html("th", {}, head))), rows);
  byId("verdict").className = moment.cost ? "mistake" : "";
  byId("verdict").hidden = !game.solved || !takenChoice(moment);
  const mistake = moment.cost && `Mistake: it cost ${moment.costWords} of win probability. Best: ${bestChoice(moment).words}.`;
  fill("verdict", mistake || "No action was better.");
  fill("value", moment.value !== null && `The policy's value: ${moment.value.toFixed(3)}`);
}

function listMistakes(goTo) {
  const entries = game.mistakes.map((step) => {
    const moment = moments[step];
    const where = html("span", { class: "quiet" }, ` step ${step}, ${moment.place.toLowerCase()}`);
    const what = html("div", {}, `${moment.question} ${takenChoice(moment).words}`);
    const button = html("button", { "data-step": step }, html("b", {}, moment.costWords), where, what);
    button.addEventListener("click", () => {
      goTo(step);
      scrollTo({ top: 0 });
    });
    return html("li", {}, button);
  });
  fill("mistakes", entries.length ? entries : html("li", { class: "quiet" }, "None: every action was a best one."));
  byId("mistakes-section").hidden = !game.solved;
}

function showObservation(step) {
  const now = moments[step].observation;
  const before = moments.slice(0, step).findLast((moment) => askedSeat(moment) === askedSeat(moments[step]));
  const wanted = byId("filter").value.trim().toLowerCase();
  const groups = new Map([["table", []]]);
  game.fields.forEach(([name, meaning], place) => {
    const value = now[place] ?? 0;
    if (!name.includes(wanted) || !(value || byId("zeros").checked)) return;
    const [head, ...rest] = name.split(".");
    const group = rest.length ? head : "table";
    const changed = before && value !== (before.observation[place] ?? 0);
    const attributes = { title: `${name}: ${meaning}`, "data-field": name, class: changed ? "changed" : "" };
    if (!groups.has(group)) groups.set(group, []);
    groups.get(group).push(html("p", attributes, html("span", {}, rest.join(".") || head), html("b", {}, value)));
  });
  const sections = [...groups].map(([name, rows]) => rows.length > 0 && html("section", {}, html("h3", {}, name), rows));
  fill("observation", sections);
}
