// Moving through the game.
const PLAY_INTERVAL_MS = 800;
const DRAG_PIXELS = 10;
let step = 0;
let player = null;

function show(wanted) {
  step = Math.max(0, Math.min(lastStep, wanted));
  fill("place", moments[step].place);
  fill("step", `step ${step} of ${lastStep}`);
  showMoment(moments[step]);
  showDecision(moments[step]);
  showObservation(moments[step]);
  markTimeline(step);
  for (const id of ["first", "previous", "previous-card"]) byId(id).disabled = step === 0;
  for (const id of ["last", "next", "next-card"]) byId(id).disabled = step === lastStep;
}

function pause() {
  clearInterval(player);
  player = null;
  fill("play", "Play");
}

function moveTo(wanted, continuesRun) {
  const from = step;
  show(wanted ?? step);
  if (step !== from) rememberStep(step, continuesRun);
}

function goTo(wanted, continuesRun = false) {
  pause();
  moveTo(wanted, continuesRun);
}

function playOrPause() {
  if (player) return pause();
  if (step === lastStep) moveTo(0, true);
  fill("play", "Pause");
  player = setInterval(() => (step + 1 < lastStep ? moveTo : goTo)(step + 1, true), PLAY_INTERVAL_MS);
}

// Scrolls to the decision, with the timeline above it if both fit, unless all of it is in view already.
function revealDecision() {
  const isSmall = getComputedStyle(byId("controls")).position === "fixed";
  const isHidden = () => {
    const { top, bottom } = byId("decision").getBoundingClientRect();
    return top < -1 || bottom > (isSmall ? byId("controls").getBoundingClientRect().top : innerHeight) + 1;
  };
  const landmarks = isSmall ? ["chart", "decision"] : ["screen", "chart", "decision"];
  // Not scrollIntoView, which would also scroll a notebook that holds this page.
  for (const id of landmarks) if (isHidden()) scrollBy(0, byId(id).getBoundingClientRect().top - 4);
}

const mistakesInOrder = game.mistakes.map((mistake) => mistake.step).sort((first, second) => first - second);
const commands = {
  first: () => goTo(0),
  last: () => goTo(lastStep),
  previous: () => goTo(step - 1, true),
  next: () => goTo(step + 1, true),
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
  if (press.isDrag) goTo(stepAt(event.clientX), true);
});
timeline.addEventListener("click", (event) => goTo(stepAt(event.clientX)));
addEventListener("click", (event) => {
  const link = event.target.closest("a:not(#report)");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (link.id === "to-guide") return scrollBy(0, byId("guide").getBoundingClientRect().top);
  goTo(Number(link.hash.slice(1)));
  revealDecision();
});
for (const id of ["filter", "zeros"]) byId(id).addEventListener("input", () => showObservation(moments[step]));
addEventListener("resize", () => {
  drawTimeline();
  markTimeline(step);
});
addEventListener("hashchange", () => {
  pause();
  show(addressedStep());
  revealDecision();
});

document.title = game.title;
fill("title", game.title);
byId("title").title = game.title;
fill("summary", game.summary);
if (game.report) Object.assign(byId("report"), { href: game.report, hidden: false });
byId("worst").hidden = byId("next-mistake").hidden = !game.mistakes.length;
showVerdict();
drawTimeline();
reserveRoom(".prisoner", "--tallest-prisoner", (moment) =>
  moment.prisoners.map(({ hands, incoming, status, you }, seat) => [seat, seat === moment.seat, hands, incoming, status, you]),
);
reserveRoom("#card", "--tallest-card", (moment) => [moment.card]);
show(addressedStep());
if (step > 0) revealDecision();
