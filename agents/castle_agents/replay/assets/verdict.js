// Why the game went as it did: the verdict, a line for each card, and every mistake.
const linkTo = (step, ...children) => (step === null ? children : html("a", { href: `#${step}` }, ...children));

function findingRow({ label, figure, words, step }) {
  const cells = [html("td", { class: "figure" }, figure), html("td", {}, words)];
  return html("tr", {}, html("th", {}, linkTo(step, label)), cells);
}

function showVerdict() {
  const { headline, basis, alarm, ledger, key_moments: keyMoments, cards } = game.verdict;
  fill("headline", headline, " ", html("span", { class: "quiet" }, basis));
  fill("alarm", alarm && linkTo(alarm.step, alarm.words));
  fill("ledger", ledger.map(findingRow));
  fill("key-moments", keyMoments.map(findingRow));
  byId("key-section").hidden = !keyMoments.length;

  const cardRow = ([name, ...figures]) =>
    html("tr", {}, html("td", {}, linkTo(figures[0], name)), figures.map((figure) => html("td", {}, figure)));
  fill("cards", html("tr", {}, cards.columns.map((head) => html("th", {}, head))), cards.rows.map(cardRow));
  fill("mistakes", game.mistakes.map(findingRow));
  byId("mistakes-section").hidden = !game.mistakes.length;
}
