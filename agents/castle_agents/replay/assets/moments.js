// One step of the replay, as the table and what led to it.
const moments = game.moments;
const lastStep = moments.length - 1;

function showMoment(moment) {
  showTable(moment, game.cards[moment.card], moment.is_private ? moment.seat : null);
  fill("news-heading", moment.newsHeading);
  const events = moment.happenings.map((happening) => eventLine(happening));
  fill("events", events.length ? events : html("li", { class: "quiet" }, "Nothing has happened."));
  byId("news").scrollTop = 0;
}

// Keeps the height that the fullest moment needs in a CSS variable, so that no panel moves from step to step.
// `contentsOf` lists what the boxes hold at a moment. Only a moment with something new in that list is measured.
function reserveRoom(selector, variable, contentsOf) {
  const seen = new Set();
  const heights = [];
  for (const moment of moments) {
    const known = seen.size;
    for (const contents of contentsOf(moment)) seen.add(JSON.stringify(contents));
    if (seen.size === known) continue;
    showMoment(moment);
    heights.push(...[...document.querySelectorAll(selector)].map((box) => box.getBoundingClientRect().height));
  }
  document.body.style.setProperty(variable, `${Math.ceil(Math.max(...heights))}px`);
}
