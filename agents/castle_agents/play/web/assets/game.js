// The flow of the game: send a move, play back what followed, and ask the next question.
const POLL_MS = 700;
const FRAME_MS = 400;
const EVENT_MS = 250;
const NEW_CARD_MS = 1500; // to read one that a partner turned
const LONGEST_FRAME_MS = 4000;
const TO_REPLAY_MS = 3500;
const SETTLE_MS = 300; // for so long after a click on an answer, another is taken for part of a double click
let state = null;
let isBusy = false;
let requests = 0; // counts those that change the game, so that a poll which they overtook is dropped
let skip = null;
let toReplay = null;

const pauseFor = (milliseconds) =>
  new Promise((resume) => {
    skip = resume;
    setTimeout(resume, milliseconds);
  });
const summaryOf = ({ turn, choices, canTakeBack, defaults, hints, isStuck }) =>
  JSON.stringify([turn, choices, canTakeBack, defaults, hints, isStuck]);

async function playBack(frames) {
  let isSkipped = false;
  const skipButton = html("button", { id: "skip" }, html("kbd", {}, "Space"), "Skip ahead");
  skipButton.addEventListener("click", () => {
    isSkipped = true;
    skip();
  });
  fill("question", "The game goes on…");
  fill("choices", skipButton);
  for (const frame of frames) {
    const isNewCard = frame.card && frame.card.name !== lastFrame.card?.name;
    storyLines.push(...frame.happenings);
    showFrame(frame, true);
    showStory(frame.happenings.length);
    const told = frame.happenings.filter((line) => !line.isDefault);
    const milliseconds = FRAME_MS + told.length * EVENT_MS + (isNewCard ? NEW_CARD_MS : 0);
    if (told.length && !isSkipped) await pauseFor(Math.min(milliseconds, LONGEST_FRAME_MS));
  }
}

async function showState(next) {
  const isNewTurn = next.turn !== state?.turn;
  const isNewQuestion = isNewTurn || JSON.stringify(next.choices) !== JSON.stringify(state.choices);
  const wasWatching = state !== null && next.follows;
  if (isNewQuestion) {
    withdrawQuestion();
    if (next.frames.length) await playBack(next.frames);
    storyLines = next.story;
    showFrame(next.now, wasWatching && isNewTurn);
    showStory([...next.frames, next.now].flatMap((frame) => frame.happenings).length);
    fill("question", next.now.question);
    offerChoices(next.choices, move);
    if (next.now.outcome) showEnding(wasWatching);
  }
  state = next;
  showStatus();
}

function withdrawQuestion() {
  clearTimeout(toReplay);
  offerChoices([], null);
  fill("advice");
  fill("notes");
}

function showStatus() {
  const count = (number, noun, rest = "") => number > 0 && `${number} ${noun}${number > 1 ? "s" : ""}${rest}`;
  const parts = [game.title, `you play ${game.playedAs.join(" and ")}`, count(state.hints, "hint"), count(state.takenBack, "move", " taken back")];
  fill("summary", present(parts).join(" · "));
  const isAboutSymbols = state.choices.some(({ name }) => name.startsWith("signal_")) || (state.choices.length > 0 && innerWidth > 900);
  fill("notes", isAboutSymbols && game.symbolNotes.join(" "));
  fill("trouble", state.isStuck && "A policy has failed. The terminal that runs the game says why.");
  byId("hint").disabled = !state.choices.length;
  byId("take-back").disabled = !state.canTakeBack;
  for (const box of byId("default-list").querySelectorAll("input")) box.checked = state.defaults.includes(box.value);
  document.body.dataset.turn = state.turn;
}

// A game that ends before the player's eyes goes on to its replay. One that had ended already waits for a click.
async function showEnding(goesOn) {
  const link = html("a", { id: "to-replay", href: "replay" }, "See the replay and its verdict");
  fill("choices", link);
  fill("advice", "The judge is looking the game over…");
  link.focus({ preventScroll: true });
  const { headline } = await request("verdict").catch((error) => ({ headline: error.message }));
  if (!link.isConnected) return;
  fill("advice", headline);
  if (goesOn) toReplay = setTimeout(() => link.click(), TO_REPLAY_MS);
}

// One thing at a time: a click that comes while the last is being played out does nothing.
async function alone(work) {
  if (isBusy) return;
  isBusy = true;
  requests += 1;
  document.body.ariaBusy = "true";
  try {
    await work();
  } catch (error) {
    fill("trouble", error.message);
  }
  isBusy = false;
  document.body.ariaBusy = "false";
}

const change = (path, body) => alone(async () => showState(await request(path, body)));

function move(choice) {
  const hadFocus = byId("choices").contains(document.activeElement) && document.activeElement.matches(":focus-visible");
  alone(async () => {
    const settled = new Promise((resume) => setTimeout(resume, SETTLE_MS));
    await showState(await request("move", { turn: state.turn, action: choice.action }));
    if (hadFocus) byId("choices").firstElementChild?.focus({ preventScroll: true });
    await settled;
  });
}

async function askForHint() {
  fill("advice", "Thinking…");
  try {
    const hint = await request("hint", { turn: state.turn });
    if (hint.turn === state.turn && offer.choices.length) showHint(hint);
  } catch (error) {
    fill("advice", error.message);
  }
}

async function poll() {
  const before = requests;
  try {
    const next = !isBusy && (await request(`state?seen=${state?.turn ?? ""}`));
    if (next && requests === before) await (state && summaryOf(next) === summaryOf(state) ? showStatus() : alone(() => showState(next)));
  } catch (error) {
    fill("trouble", error.message);
  }
  setTimeout(poll, POLL_MS);
}

function fillDialogs() {
  const tick = ([kind, words]) => html("label", {}, html("input", { type: "checkbox", value: kind }), words);
  fill("default-list", Object.entries(game.defaults).map(tick));
  fill("faces", ["might", "cunning", "wisdom", "double"].map((face) => html("span", {}, art(face), face)));
  // The rules come as a terminal prints them: a heading in capitals, and lines that are broken to its width.
  const rules = game.rules.split(/\n(?=\S)/).map((rule) => rule.split(/(?<=^[A-Z ]+?)  +/));
  const unbroken = (text) => text.replace(/\n +(?!\d\.| )/g, " ").replace(/\n +/g, "\n");
  const notes = game.symbolNotes.length > 0 ? [["PARTNERS", game.symbolNotes.join(" ")]] : [];
  fill("rule-list", [...rules, ...notes].map(([head, ...text]) => [html("dt", {}, head), html("dd", {}, unbroken(text.join(" ")))]));
}

byId("hint").addEventListener("click", askForHint);
byId("take-back").addEventListener("click", () => change("take-back", { turn: state.turn }));
byId("open-rules").addEventListener("click", () => byId("rules").showModal());
byId("open-defaults").addEventListener("click", () => byId("defaults").showModal());
for (const button of document.querySelectorAll(".close")) button.addEventListener("click", () => button.parentElement.close());
byId("default-list").addEventListener("change", () => {
  change("defaults", { kinds: [...byId("default-list").querySelectorAll(":checked")].map((box) => box.value) });
});

const keys = { h: "hint", u: "take-back", r: "open-rules", d: "open-defaults", " ": "skip", escape: "show-all" };
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || document.querySelector("dialog[open]")) return;
  const key = event.key.toLowerCase();
  const button = /^[1-9]$/.test(key) ? document.querySelectorAll(".choice")[key - 1] : byId(keys[key]);
  if (!button) return;
  event.preventDefault();
  button.click();
});

byId("card").dataset.target = "card";
document.title = `${game.title}: ${game.playedAs.join(" and ")}`;
fillDialogs();
poll();
