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
