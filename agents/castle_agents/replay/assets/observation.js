// The observation, number by number: as the policy received it, and in plain units.
const plain = (input, unit) => Number((input * unit).toPrecision(4));

function groupOf(name, place, moment) {
  const head = name.includes(".") ? name.split(".")[0] : place === null ? "table" : "own";
  return place === null ? head : `${head}: ${moment.seats[place] ?? "nobody"}`;
}

function showObservation(moment) {
  const before = moments[moment.lastDecision] ?? moment;
  const wanted = byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean);
  const groups = new Map([["table", []]]);
  game.fields.forEach(([name, meaning, unit, place], index) => {
    const [input, earlier] = [moment, before].map(({ observation }) => observation[index] ?? 0);
    const [group, changed] = [groupOf(name, place, moment), input !== earlier];
    const searched = `${name} ${group} ${meaning}`.toLowerCase();
    const matches = wanted.every((word) => (/^\d+$/.test(word) ? Number(word) === index : searched.includes(word)));
    if (!(wanted.length ? matches : input || changed || byId("zeros").checked)) return;
    const row = html(
      "p",
      { "data-field": name, class: changed ? "changed" : "" },
      html("span", { class: "index" }, index),
      html("span", {}, name.slice(name.indexOf(".") + 1)),
      html("b", { class: "input" }, input),
      html("span", { class: "plain" }, plain(input, unit)),
      html("small", {}, changed && html("i", {}, `Was ${plain(earlier, unit)}. `), meaning),
    );
    groups.set(group, [...(groups.get(group) ?? []), row]);
  });
  const heads = () => html("p", { class: "heads" }, ["index", "field", "input", "plain"].map((head) => html("span", {}, head)));
  const sections = [...groups].map(([name, rows]) => rows.length > 0 && html("section", {}, html("h3", {}, name), heads(), rows));
  fill("observation", present(sections).length ? sections : "No field matches.");
}
