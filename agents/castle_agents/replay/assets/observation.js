// The observation, number by number: as the policy received it, and in plain units.
const plain = (input, unit) => Number((input * unit).toPrecision(4));

function groupOf(name, moment) {
  const head = name.includes(".") ? name.split(".")[0] : "table";
  const seat = head.match(/^seats\[(\d+)\]/);
  return seat ? `${head}: ${moment.seats[seat[1]] ?? "nobody"}` : head;
}

function showObservation(moment) {
  const before = moments[moment.lastDecision] ?? moment;
  const wanted = byId("filter").value.trim().toLowerCase();
  const groups = new Map([["table", []]]);
  game.fields.forEach(([name, meaning, unit], index) => {
    const [input, earlier] = [moment, before].map(({ observation }) => observation[index] ?? 0);
    const [group, changed] = [groupOf(name, moment), input !== earlier];
    const matches = `${index} ${name} ${group}`.toLowerCase().includes(wanted);
    if (!(wanted ? matches : input || changed || byId("zeros").checked)) return;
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
