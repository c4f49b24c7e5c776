// Moving through the game. The step is kept in the address, so that a link can point at it.
const PLAY_INTERVAL_MS = 800;
const BOOKMARK_DELAY_MS = 150; // some browsers refuse many address changes in a row
const DRAG_PIXELS = 10;
let step = 0;
let player = null;
let bookmark = null;

function show(wanted) {
  step = Math.max(0, Math.min(lastStep, wanted));
  fill("place", moments[step].place);
  fill("step", `step ${step} of ${lastStep}`);
  showTable(moments[step]);
  showDecision(moments[step]);
  showObservation(moments[step]);
  markTimeline(step);
  for (const id of ["first", "previous", "previous-card"]) byId(id).disabled = step === 0;
  for (const id of ["last", "next", "next-card"]) byId(id).disabled = step === lastStep;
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

// On a small screen the decision starts below the verdict. Whoever has scrolled past it is left where they are.
function revealDecision() {
  if (getComputedStyle(byId("controls")).position !== "fixed") return;
  const isHidden = () => byId("decision").getBoundingClientRect().bottom > byId("controls").getBoundingClientRect().top;
  for (const id of ["chart", "decision"]) if (isHidden()) byId(id).scrollIntoView();
}

function followLink(wanted) {
  goTo(wanted);
  if (byId("chart").getBoundingClientRect().top < 0) byId("chart").scrollIntoView();
  revealDecision();
}

const mistakesInOrder = game.mistakes.map((mistake) => mistake.step).sort((first, second) => first - second);
const commands = {
  first: () => goTo(0),
  last: () => goTo(lastStep),
  previous: () => goTo(step - 1),
  next: () => goTo(step + 1),
  "previous-card": () => goTo(game.cardStarts.findLast((start) => start < step)),
  "next-card": () => goTo(game.cardStarts.find((start) => start > step)),
  "next-mistake": () => goTo(mistakesInOrder.find((each) => each > step) ?? mistakesInOrder[0]),
  worst: () => goTo(game.mistakes[0]?.step),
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
    revealDecision();
    if (event.detail) event.target.blur(); // after a mouse click, Space should play and not press the button again
  });
}
addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  const command = (event.shiftKey && keys[`shift+${key}`]) || keys[key];
  const isForTarget = event.target.matches(key === " " ? "input, button" : "input[type=search]");
  // Many keyboards type brackets with AltGr, which arrives as Ctrl and Alt, or with a Mac's Option key.
  const isTyped = "[]".includes(key) && event.altKey;
  if (!command || isForTarget || event.metaKey || ((event.ctrlKey || event.altKey) && !isTyped)) return;
  event.preventDefault();
  commands[command]();
});
// A finger that comes down on the chart may be about to scroll the page, so only a tap or a sideways drag counts.
let press = null;
timeline.addEventListener("pointerdown", (event) => {
  timeline.setPointerCapture(event.pointerId);
  press = { x: event.clientX, y: event.clientY, isDrag: event.pointerType === "mouse" };
});
timeline.addEventListener("pointermove", (event) => {
  if (!timeline.hasPointerCapture(event.pointerId)) return;
  press.isDrag ||= Math.abs(event.clientX - press.x) > Math.max(DRAG_PIXELS, 2 * Math.abs(event.clientY - press.y));
  if (press.isDrag) goTo(stepAt(event.clientX));
});
timeline.addEventListener("click", (event) => goTo(stepAt(event.clientX)));
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  followLink(Number(link.hash.slice(1)));
});
for (const id of ["filter", "zeros"]) byId(id).addEventListener("input", () => showObservation(moments[step]));
addEventListener("resize", () => {
  drawTimeline();
  markTimeline(step);
});
function addressedStep() {
  const wanted = Number.parseInt(location.hash.slice(1), 10);
  return Number.isNaN(wanted) ? game.firstStep : wanted;
}
addEventListener("hashchange", () => followLink(addressedStep()));

document.title = game.title;
fill("title", game.title);
fill("summary", game.summary);
byId("worst").hidden = byId("next-mistake").hidden = !game.mistakes.length;
showVerdict();
drawTimeline();
goTo(addressedStep());
if (step > 0) revealDecision();
