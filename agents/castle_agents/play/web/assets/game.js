// The flow of the game: send a move, play back what followed, and ask the next question.
const POLL_MS = 700;
const FRAME_MS = 400;
const EVENT_MS = 250;
const NEW_CARD_MS = 1500; // to read one that a partner turned
const LONGEST_FRAME_MS = 4000;
const TO_REPLAY_MS = 3500;
// A new question takes no answer for so long, which is the longest double click. A click was meant for the last one.
const SETTLE_MS = 500;
const HOW_TO_TRADE = "To give an item, click it and then its new owner. To eat food that you hold, click it and then yourself. You can eat only when you are hurt.";
let state = null;
let isBusy = false;
let requests = 0; // counts those that change the game, so that a poll which they overtook is dropped
let skip = null;
let toReplay = null;
let hintedOffer = null; // the offer for which a hint is on its way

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
  if (isNewQuestion) {
    revealSubject();
    await new Promise((resume) => setTimeout(resume, SETTLE_MS));
  }
}

// A phone cannot show the whole table above the answers, so it scrolls to the part that they are about.
function revealSubject() {
  if (getComputedStyle(byId("decision")).position !== "sticky") return;
  if (document.querySelector(":is(#card, #stage) .clickable")) scrollTo(0, 0);
  else if (document.querySelector(".item.clickable")) scrollBy(0, Math.min(byId("party").getBoundingClientRect().top, innerHeight));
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
  const isTrade = state.choices.some(({ name }) => /^(give|eat)_(first|second)/.test(name));
  fill("notes", isTrade ? HOW_TO_TRADE : isAboutSymbols && game.symbolNotes.join(" "));
  if (byId("notices").textContent !== state.notices.join(" ")) fill("notices", state.notices.join(" "));
  fill("trouble", state.isStuck && "A policy has failed. The terminal that runs the game says why.");
  byId("hint").disabled = !state.choices.length;
  byId("take-back").disabled = !state.canTakeBack;
  for (const box of byId("default-list").querySelectorAll("input")) box.checked = state.defaults.includes(box.value);
  document.body.dataset.turn = state.turn;
}

// A game that ends before the player's eyes goes on to its replay. One that had ended already waits for a click.
async function showEnding(goesOn) {
  const ending = offer;
  fill("advice", "The judge is looking the game over…");
  try {
    const verdict = await withProgress(whenReady("verdict", undefined, () => offer === ending));
    if (!verdict) return;
    const link = html("a", { id: "to-replay", href: "replay" }, "See the replay and its verdict");
    fill("choices", link);
    fill("advice", verdict.headline);
    link.focus({ preventScroll: true });
    if (goesOn) toReplay = setTimeout(() => link.click(), TO_REPLAY_MS);
  } catch (error) {
    if (offer === ending) fill("advice", error.message);
  }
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

const change = (path, body) => alone(async () => showState(await withProgress(request(path, body))));

async function move(choice) {
  const hadFocus = byId("choices").contains(document.activeElement) && document.activeElement.matches(":focus-visible");
  await change("move", { turn: state.turn, action: choice.action });
  if (hadFocus && document.activeElement === document.body) byId("choices").firstElementChild?.focus({ preventScroll: true });
}

async function askForHint() {
  const asked = offer;
  if (hintedOffer === asked || !asked.choices.length) return;
  hintedOffer = asked;
  fill("advice", "Thinking…");
  try {
    const hint = await withProgress(whenReady("hint", { turn: state.turn }, () => offer === asked), " You can play on meanwhile.");
    if (hint) showHint(hint);
  } catch (error) {
    if (offer === asked) fill("advice", error.message);
  }
  if (hintedOffer === asked) hintedOffer = null;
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
byId("take-back").addEventListener("click", (event) => isDoubleClick(event) || change("take-back", { turn: state.turn }));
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

new ResizeObserver(() => byId("decision").style.setProperty("--height", `${byId("decision").offsetHeight}px`)).observe(byId("decision"));
byId("card").dataset.target = "card";
document.title = `${game.title}: ${game.playedAs.join(" and ")}`;
fillDialogs();
poll();
