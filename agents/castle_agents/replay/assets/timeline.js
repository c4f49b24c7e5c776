// The whole game at a glance: a band for each card, everyone's health, the value, and the mistakes.
const MARGIN = { left: 46, right: 10, top: 14 };
const LANE = { height: 32, gap: 8 };
const timeline = byId("timeline");

const plotWidth = () => Math.max(1, timeline.clientWidth - MARGIN.left - MARGIN.right);
const xOf = (step) => MARGIN.left + (plotWidth() * step) / Math.max(lastStep, 1);
const stepAt = (clientX) =>
  Math.round(((clientX - timeline.getBoundingClientRect().left - MARGIN.left) / plotWidth()) * lastStep);

function lanes() {
  const series = (name, style, read) => ({ name, style, values: moments.map(read) });
  const health = moments[0].prisoners.map((prisoner, seat) =>
    series(prisoner.name, `seat-${seat}`, (moment) => moment.prisoners[seat].health),
  );
  const found = [{ name: "Health", low: 0, high: moments[0].prisoners[0].full_health, series: health }];
  const values = moments.map((moment) => moment.value).filter(Number.isFinite);
  const worth = present([
    game.judged && series("Chance at best play", "best", (moment) => moment.chance),
    values.length > 0 && series("Policy's value", "value", (moment) => moment.value),
  ]);
  const low = values.reduce((least, value) => Math.min(least, value), 0);
  const high = values.reduce((most, value) => Math.max(most, value), 1);
  return worth.length ? [...found, { name: "Value", low, high, series: worth }] : found;
}

function cardBands(bottom) {
  return game.cardStarts.slice(0, -1).flatMap((start, place) => {
    const stop = game.cardStarts[place + 1];
    const { cleared, length } = moments[start];
    const [x, width] = [xOf(start), xOf(stop) - xOf(start)];
    const label = cleared === length - 1 && width > 30 ? "Boss" : String(cleared + 1);
    const attributes = { class: place % 2 ? "band odd" : "band", "data-cleared": cleared, x, width, height: bottom };
    return [
      svg("rect", attributes, svg("title", {}, game.verdict.cards.rows[place][0])),
      width > 13 && svg("text", { x: x + width / 2, y: 11, "text-anchor": "middle" }, label),
    ];
  });
}

function drawLane(lane, top) {
  const yOf = (value) => top + (LANE.height * (lane.high - value)) / (lane.high - lane.low);
  const label = (text, y) => svg("text", { x: MARGIN.left - 7, y, "text-anchor": "end" }, text);
  const lines = lane.series.map(({ style, values }, place) => {
    // Health lines are nudged apart, so that equal ones do not hide each other.
    const nudge = lane.name === "Health" ? (place - (lane.series.length - 1) / 2) * 1.5 : 0;
    const points = values.flatMap((value, step) => (Number.isFinite(value) ? `${xOf(step)},${yOf(value) + nudge}` : []));
    return svg("polyline", { class: `series ${style}`, points: points.join(" ") });
  });
  const marks = (lane.name === "Value" ? game.mistakes : []).map(({ step }) => {
    const { cost, remark, chance } = moments[step];
    const r = 2 + 5 * Math.sqrt(cost / (moments[game.mistakes[0].step].cost || 1));
    return svg("circle", { class: "blunder", cx: xOf(step), cy: yOf(chance), r }, svg("title", {}, `Mistake: ${remark}`));
  });
  const [high, low] = [lane.high, lane.low].map((end) => String(Number(end.toPrecision(3))));
  const floor = svg("line", { class: "floor", x1: xOf(0), x2: xOf(lastStep), y1: yOf(0), y2: yOf(0) });
  const labels = [label(high, top + 8), label(lane.name, top + LANE.height / 2 + 4), label(low, top + LANE.height)];
  return [...labels, floor, ...lines, ...marks];
}

function drawTimeline() {
  const all = lanes();
  const topOf = (place) => MARGIN.top + 3 + place * (LANE.height + LANE.gap);
  const bottom = topOf(all.length) - LANE.gap / 2;
  timeline.setAttribute("height", bottom);
  timeline.setAttribute("aria-valuemax", lastStep);
  const cursor = svg("line", { id: "cursor", y2: bottom });
  const alarm = (step) => svg("line", { class: "non-finite", x1: xOf(step), x2: xOf(step), y1: MARGIN.top, y2: bottom });
  const alarms = moments.flatMap((moment, step) => (moment.nonFinite ? alarm(step) : []));
  fill("timeline", cardBands(bottom), alarms, all.flatMap((lane, place) => drawLane(lane, topOf(place))), cursor);
  const key = (name, mark) => html("li", {}, svg("svg", {}, mark), name);
  const line = (style) => svg("line", { class: `series ${style}`, x2: 26, y1: 5, y2: 5 });
  const keys = all.flatMap((lane) => lane.series).map(({ name, style }) => key(name, line(style)));
  if (alarms.length) keys.push(key("NaN or infinity", line("non-finite")));
  fill("legend", keys, game.mistakes.length > 0 && key("Mistake", svg("circle", { class: "blunder", cx: 19, cy: 5, r: 5 })));
}

function markTimeline(step) {
  for (const end of ["x1", "x2"]) byId("cursor").setAttribute(end, xOf(step));
  timeline.setAttribute("aria-valuenow", step);
  for (const band of timeline.querySelectorAll(".band")) {
    band.classList.toggle("here", Number(band.dataset.cleared) === moments[step].cleared);
  }
}
