// What the policy thought of each legal action, and what the judge makes of it.
const loud = (text) => html("b", { class: "loud" }, text);
const policyFigure = (number, format) => (typeof number === "string" ? loud(number) : format(number));

function probabilityCell(probability) {
  const bar = () => html("div", { class: "bar" }, html("div", { style: `width: ${percent(probability)}` }));
  return html("td", { class: "probability" }, probability !== null && policyFigure(probability, () => [percent(probability), bar()]));
}

function showDecision(moment) {
  fill("question", moment.question);
  const hasPolicy = moment.choices.some((choice) => choice.probability !== null);
  const hasWins = moment.choices.some((choice) => choice.win !== null);
  const heads = ["The action taken is lit", hasPolicy && "Policy", hasWins && "Wins after"];
  const rows = moment.choices.map((choice) =>
    html(
      "tr",
      { class: choice.taken ? "choice taken" : "choice" },
      html("td", {}, choice.words, " ", html("code", {}, `${choice.action} ${choice.name}`)),
      hasPolicy && probabilityCell(choice.probability),
      hasWins && html("td", { class: choice.best ? "optimal" : "" }, percent(choice.win, 2)),
    ),
  );
  fill("choices", rows.length > 0 && html("tr", {}, present(heads).map((head) => html("th", {}, head))), rows);
  byId("remark").className = moment.isMistake ? "mistake" : "";
  fill("remark", moment.isMistake && "Mistake: ", moment.remark);
  const others = moment.otherAnswers.length > 0 && `${moment.otherAnswers.join(". ")}. `;
  fill("answers", others && [html("span", { class: "quiet" }, "At the same time, unseen. "), others, html("b", {}, moment.settlement)]);
  fill("provenance", moment.provenance);
  fill("value", moment.value !== null && ["The policy's value: ", policyFigure(moment.value, (value) => value.toFixed(3))]);
  const [list, taken] = [byId("choice-list"), document.querySelector(".taken")];
  list.scrollTop = taken ? taken.offsetTop + taken.offsetHeight - list.clientHeight : 0;
}
