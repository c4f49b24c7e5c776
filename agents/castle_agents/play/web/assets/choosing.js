// The answers, as buttons and as things on the table. A click on a thing narrows them down to those about it.
let offer = { choices: [], act: null, selected: null, hint: null };

const isOpen = (choice) => !offer.selected || choice.targets.includes(offer.selected);
const choicesAbout = (target) => offer.choices.filter((choice) => isOpen(choice) && choice.targets.includes(target));
const isDoubleClick = (event) => event.detail > 1;
// Clicks on the table make a move only once they have named all that it is about. Only its button discards an item.
const isSpelledOut = (choice, target) =>
  !choice.name.startsWith("discard_") && choice.targets.every((each) => each === target || each === offer.selected);

function offerChoices(choices, act) {
  offer = { choices, act, selected: null, hint: null };
  showChoices();
}

function choiceButton(choice, place) {
  const chance = offer.hint?.chances[choice.action];
  const button = html(
    "button",
    { class: offer.hint?.action === choice.action ? "choice advised" : "choice", "data-action": choice.name },
    place < 9 && html("kbd", { "aria-hidden": "true" }, place + 1),
    html("span", { class: "words" }, choice.words),
    chance !== undefined && html("span", { class: "chance" }, percent(chance)),
  );
  button.addEventListener("click", (event) => isDoubleClick(event) || offer.act(choice));
  return button;
}

function showChoices() {
  const showAll = offer.selected && html("button", { id: "show-all", class: "quiet" }, "Show every choice");
  if (showAll) showAll.addEventListener("click", () => select(null));
  // Were the list to shrink, a phone would move the table between two clicks.
  byId("choices").style.minHeight = offer.selected ? `${byId("choices").offsetHeight}px` : "";
  fill("choices", offer.choices.filter(isOpen).map(choiceButton), showAll);
  for (const thing of document.querySelectorAll("[data-target]")) {
    const about = choicesAbout(thing.dataset.target);
    thing.classList.toggle("clickable", about.length > 0);
    thing.classList.toggle("selected", thing.dataset.target === offer.selected);
    thing.title = about.map((choice) => choice.words).join("\n");
  }
}

function select(target) {
  offer.selected = target;
  showChoices();
}

function showHint(hint) {
  offer.hint = hint;
  select(null);
  const advised = offer.choices.find((choice) => choice.action === hint.action);
  const figures = Object.keys(hint.chances).length > 0 && ` Each figure is the ${hint.exact ? "exact" : "estimated"} chance of winning.`;
  fill("advice", `Hint from ${hint.source}: ${advised.words}.`, figures);
}

addEventListener("click", (event) => {
  const target = event.target.closest?.("[data-target]")?.dataset.target;
  const about = choicesAbout(target);
  if (!about.length || isBusy || isDoubleClick(event)) return;
  if (target === offer.selected) select(null);
  else if (about.length === 1 && isSpelledOut(about[0], target)) offer.act(about[0]);
  else select(target);
});
