// Moving through the game. The step is kept in the address, so that a link can point at it.
const PLAY_INTERVAL_MS = 800;
const BOOKMARK_DELAY_MS = 150; // some browsers refuse many address changes in a row
let step = 0;
let player = null;
let bookmark = null;

function show(wanted) {
  step = Math.max(0, Math.min(lastStep, wanted));
  fill("place", moments[step].place);
  fill("step", `step ${step} of ${lastStep}`);
  showTable(moments[step]);
  showDecision(moments[step]);
  showObservation(step);
  markTimeline(step);
  for (const id of ["first", "previous", "previous-card"]) byId(id).disabled = step === 0;
  for (const id of ["last", "next", "next-card"]) byId(id).disabled = step === lastStep;
  for (const entry of byId("mistakes").querySelectorAll("button")) {
    entry.classList.toggle("here", Number(entry.dataset.step) === step);
  }
  clearTimeout(bookmark);
  bookmark = setTimeout(() => history.replaceState(null, "", `#${step}`), BOOKMARK_DELAY_MS);
}

function pause() {
  clearInterval(player);
  player = null;
  fill("play", "Play");
}

function goTo(wanted) {
  pause();
  show(wanted ?? step);
}

function playOrPause() {
  if (player) return pause();
  if (step === lastStep) show(0);
  fill("play", "Pause");
  player = setInterval(() => (step + 1 < lastStep ? show(step + 1) : goTo(lastStep)), PLAY_INTERVAL_MS);
}

const mistakesInOrder = [...game.mistakes].sort((first, second) => first - second);
const commands = {
  first: () => goTo(0),
  last: () => goTo(lastStep),
  previous: () => goTo(step - 1),
  next: () => goTo(step + 1),
  "previous-card": () => goTo(game.cardStarts.findLast((start) => start < step)),
  "next-card": () => goTo(game.cardStarts.find((start) => start > step)),
  "next-mistake": () => goTo(mistakesInOrder.find((each) => each > step) ?? mistakesInOrder[0]),
  worst: () => goTo(game.mistakes[0]),
  play: playOrPause,
};
const keys = {
  home: "first",
  end: "last",
  arrowleft: "previous",
  arrowright: "next",
  "shift+arrowleft": "previous-card",
  "shift+arrowright": "next-card",
  "[": "previous-card",
  "]": "next-card",
  m: "next-mistake",
  w: "worst",
  " ": "play",
};

for (const [id, command] of Object.entries(commands)) {
  byId(id).addEventListener("click", (event) => {
    command();
    if (event.detail) event.target.blur(); // after a mouse click, Space should play and not press the button again
  });
}
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const command = (event.shiftKey && keys[`shift+${key}`]) || keys[key];
  const isForTarget = event.target.matches(key === " " ? "input, button" : "input[type=search]");
  if (!command || isForTarget || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  commands[command]();
});
timeline.addEventListener("pointerdown", (event) => {
  timeline.setPointerCapture(event.pointerId);
  goTo(stepAt(event.clientX));
});
timeline.addEventListener("pointermove", (event) => {
  if (timeline.hasPointerCapture(event.pointerId)) goTo(stepAt(event.clientX));
});
for (const id of ["filter", "zeros"]) byId(id).addEventListener("input", () => showObservation(step));
addEventListener("resize", () => {
  drawTimeline();
  markTimeline(step);
});
const followAddress = () => goTo(Number.parseInt(location.hash.slice(1), 10) || 0);
addEventListener("hashchange", followAddress);

document.title = game.title;
fill("title", game.title);
fill("summary", game.summary, !game.solved && ". Not solved, so mistakes are not marked.");
byId("worst").hidden = byId("next-mistake").hidden = !game.mistakes.length;
listMistakes(goTo);
drawTimeline();
followAddress();
