// Drawing a frame: the table, with its dice tumbling and falling, and the story of the game so far.
let lastFrame = null;
let storyLines = [];

function showStory(latest) {
  const classOf = (line, place) => `${place >= storyLines.length - latest ? "latest" : ""} ${line.isDefault ? "default" : ""}`;
  const lines = storyLines.map((line, place) => eventLine(line, classOf(line, place)));
  fill("events", lines.length ? lines : html("li", {}, "You stand before the first door."));
  byId("news").scrollTop = 0;
}

function showWall({ cleared, length }) {
  const merlon = (_, card) => html("i", { class: card < cleared ? "cleared" : card === cleared && "here" });
  byId("wall").className = length > 40 ? "long" : "";
  fill("wall", Array.from({ length }, merlon));
}

// The enemy's dice that are gone since the last frame stay in their places for as long as they fall.
function showFallenDice(before, frame) {
  if (!before.enemy.length || frame.enemy.length >= before.enemy.length) return;
  const standing = (trait) => frame.enemy.filter((each) => each === trait).length;
  const fallen = before.enemy.filter((trait, place) => place - before.enemy.indexOf(trait) >= standing(trait));
  const row = document.querySelector("#stage .dice") ?? byId("stage").lastElementChild.appendChild(html("div", { class: "dice" }));
  for (const trait of fallen) {
    const die = row.appendChild(html("span", { class: "fallen falling" }, art(trait)));
    setTimeout(() => die.remove(), 900);
  }
}

function animate(before, frame) {
  const panels = byId("party").children;
  for (const { roller } of frame.happenings) panels[roller]?.querySelector(".roll")?.classList.add("tumbling");
  frame.prisoners.forEach(({ health }, seat) => panels[seat].classList.toggle("wounded", health < before.prisoners[seat].health));
  if (frame.card && frame.card.name !== before.card?.name) byId("card").classList.add("flipping");
  showFallenDice(before, frame);
}

function showFrame(frame, isAnimated) {
  frame.prisoners.forEach((prisoner, seat) => (prisoner.player = game.players[seat]));
  showTable(frame, frame.card);
  fill("place", frame.place);
  showWall(frame);
  if (isAnimated && lastFrame) animate(lastFrame, frame);
  lastFrame = frame;
}
