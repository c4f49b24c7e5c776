"""Why a game went as it did, in the words that the terminal, the page and `castle play` all show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from castle_agents.planning.judge import ROUNDING
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.replay.review import Moment, Review
from castle_agents.reports.tables import Table
from castle_env.plain_text import printable
from castle_env.render.words.cards import counted

KEY_MOMENTS = 3
_VISIBLE = 0.0005  # less rounds to 0.0 points
_EVENTS_TOLD = 2
_SHORTEST_TIME_TOLD = 0.05  # seconds; less rounds to 0.0
_UNEXPLAINED = {  # by whether the game is private
    False: "close calls, and the judge's revisions",
    True: "close calls, the judge's revisions, and losses that no one answer could have spared",
}


@dataclass(frozen=True)
class Finding:
    """One line of a verdict."""

    label: str
    figure: str
    words: str
    step: int | None = None  # where to look


@dataclass(frozen=True)
class Verdict:
    """All that is said of a game as a whole."""

    headline: str
    basis: str  # who judged, and how surely
    alarm: Finding | None
    ledger: tuple[Finding, ...]  # from the chance at the start to the result
    key_moments: tuple[Finding, ...]
    cards: Table  # each row's second cell is the step at which that card is first face up


class _Card(NamedTuple):
    """The stretch of a game at one depth."""

    number: int
    name: str
    step: int  # the first at which it is face up
    moments: Sequence[Moment]
    after: Moment


def verdict(review: Review) -> Verdict:
    """The verdict on a review, judged or not."""
    judge = review.judge
    alarm = _alarm(review)
    cards = _cards_of(review)
    by_card = _card_table(cards, judge is not None)
    if judge is None:
        return Verdict("Not judged, so no mistakes are marked.", "", alarm, (), (), by_card)
    basis = f"{'Exact, from' if judge.exact else 'Estimated by'} the {judge.name}, in points of win probability."
    if review.games.settings.is_private:
        basis += " It sees every hand, so a mistake may be one that its seat could not have known."
    return Verdict(_headline(review), basis, alarm, tuple(_ledger(review)), _key_moments(review, cards), by_card)


def remark(moment: Moment) -> str:
    """What the judge says of one decision."""
    if not (moment.win_after and moment.taken):
        return ""
    given = ", given the others' answers" if moment.other_answers else ""
    if not moment.better:
        return (
            f"No action was better{given}."
            if moment.taken in moment.best_actions
            else "Within the judge's error of the best."
        )
    words = f"it cost {points(moment.gap)} of win probability{given}. Better: {moment.better.words}."
    if points(moment.gap) == points(moment.cost):
        return words
    return f"{words} The verdict counts the team's loss once, and this answer's share is {points(moment.cost)}."


def news_heading(moment: Moment) -> str:
    """What stands above the events that led to a moment."""
    if not (moment.scene.is_private and moment.taken):
        return "Since the last decision"
    if moment.news_from is None:
        return "Since the start"
    return f"Since {moment.scene.prisoners[moment.seat].name} decided at step {moment.news_from}"


def provenance(moment: Moment) -> str:
    """Who made a move in `castle play`, and how long they took."""
    step = moment.recorded
    if step is None or step.by is None:
        return ""
    took = "" if not step.seconds or step.seconds < _SHORTEST_TIME_TOLD else f" in {step.seconds:.1f} s"
    return printable(f"Answered by {step.by}{took}{', after a hint' if step.hinted else ''}.")


def points(cost: float) -> str:
    """A difference of win probabilities, in percentage points."""
    return f"{cost * 100:.2f} points" if cost >= 0.00005 else "under 0.01 points"


def mistake(review: Review, step: int) -> Finding:
    """The mistake at a step, with the better move."""
    moment = review.moments[step]
    assert moment.taken and moment.better
    words = f"{moment.scene.question} Played: {moment.taken.words}. Better: {moment.better.words}."
    figure = _signed(-moment.gap) if moment.gap >= _VISIBLE else f"{-moment.gap * 100:.1g}"
    return Finding(f"Step {step}", figure, f"{_where(moment)} {words}", step)


def _signed(change: float) -> str:
    return f"{change * 100:+.1f}" if abs(change) >= _VISIBLE else "0.0"


def _where(moment: Moment) -> str:
    card = moment.scene.card
    return f"{card.name if card and not card.cleared else moment.scene.place}."


def _totals(moments: Sequence[Moment]) -> tuple[float, float]:
    """Luck, and the cost of mistakes. Smaller gaps are partly the judge's own noise, so their sum would overstate."""
    return sum(moment.luck for moment in moments), sum(moment.cost for moment in moments if moment.is_mistake)


def _headline(review: Review) -> str:
    (luck, cost), mistakes = _totals(review.moments), counted(len(review.mistakes), "mistake")
    outcome = review.moments[-1].scene.outcome
    if outcome == "won":
        return f"Won in spite of {mistakes}." if review.mistakes else "Won, with no mistake found."
    if outcome != "lost":
        return f"Stopped before the end, after {mistakes}."
    if not review.mistakes:
        return "Lost to luck, with no mistake found." if luck < -ROUNDING else "Lost, with no mistake found."
    return "Lost more to luck than to decisions." if -luck > cost else "Lost more to decisions than to luck."


def _ledger(review: Review) -> Iterator[Finding]:
    moments = review.moments
    start, end, (luck, cost) = moments[0].chance or 0.0, moments[-1].chance or 0.0, _totals(moments)
    yield Finding("At the start", f"{start:.1%}", "chance of winning, with the best play")
    swing = max(range(len(moments)), key=lambda step: abs(moments[step].luck))
    if abs(moments[swing].luck) < _VISIBLE:
        yield Finding("Luck", _signed(luck), "no roll or draw mattered")
    else:
        largest = f"the largest swing was {_signed(moments[swing].luck)}, at step {swing + 1}"
        yield Finding("Luck", _signed(luck), largest, swing + 1)
    yield Finding("Decisions", _signed(-cost), _shares_of_mistakes(review))
    if abs(unexplained := end - (start + luck - cost)) >= _VISIBLE:
        yield Finding("Unexplained", _signed(unexplained), _UNEXPLAINED[review.games.settings.is_private])
    if moments[-1].scene.outcome not in ("won", "lost"):
        yield Finding("At the end", f"{end:.1%}", "chance of winning, had it gone on")


def _shares_of_mistakes(review: Review) -> str:
    """Their cost by kind of decision and by prisoner."""
    by_kind: dict[str, float] = defaultdict(float)
    by_prisoner: dict[str, float] = defaultdict(float)
    for step in review.mistakes:
        moment = review.moments[step]
        by_kind[KINDS[KIND_OF_PHASE[review.games.games["phase"][step]]]] += moment.cost
        by_prisoner[moment.scene.prisoners[moment.seat].name] += moment.cost
    shares = (
        ", ".join(f"{name} {costs[name] * 100:.1f}" for name in ranked if costs[name] >= _VISIBLE)
        for costs in (by_kind, by_prisoner if len(review.recording.party) > 1 else {})
        for ranked in [sorted(costs, key=costs.__getitem__, reverse=True)]
    )
    return "; ".join([counted(len(review.mistakes), "mistake"), *filter(None, shares)])


def _key_moments(review: Review, cards: Sequence[_Card]) -> tuple[Finding, ...]:
    """The card that turned the game, the worst mistake, and then whichever mistakes or swings of luck were largest."""
    moments = review.moments
    mistakes = [(moments[step].gap, mistake(review, step)) for step in review.mistakes[:KEY_MOMENTS]]
    luckiest = sorted(range(len(moments) - 1), key=lambda step: -abs(moments[step].luck))[:KEY_MOMENTS]
    others = mistakes[1:] + [(abs(moments[step].luck), _swing(review, step)) for step in luckiest]
    ranked = mistakes[:1] + sorted(others, key=lambda pair: -pair[0])
    findings = [*_turning_card(review, cards), *(finding for size, finding in ranked if size >= _VISIBLE)]
    return tuple(findings[:KEY_MOMENTS])


def _turning_card(review: Review, cards: Sequence[_Card]) -> Iterator[Finding]:
    """The card that moved the chance of winning furthest towards the result, if any moved it."""

    def change(card: _Card) -> float:
        luck, cost = _totals(card.moments)
        return luck - cost

    start, end = review.moments[0].chance or 0.0, review.moments[-1].chance or 0.0
    card = (max if end > start else min)(cards, key=change)
    if abs(change(card)) >= _VISIBLE:
        luck, cost = _totals(card.moments)
        moved = f"from {card.moments[0].chance:.0%} to {card.after.chance:.0%}"
        words = f"{card.name} turned the game, {moved}: luck {_signed(luck)}, decisions {_signed(-cost)}."
        yield Finding(f"Card {card.number}", _signed(change(card)), words, card.step)


def _swing(review: Review, step: int) -> Finding:
    """The luck after a step, which shows in the events of the next."""
    luck, after = review.moments[step].luck, review.moments[step + 1]
    words = f"{_where(after)} {'Good' if luck > 0 else 'Bad'} luck: {'; '.join(after.scene.events[-_EVENTS_TOLD:])}."
    return Finding(f"Step {step + 1}", _signed(luck), words, step + 1)


def _alarm(review: Review) -> Finding | None:
    steps = [step for step, moment in enumerate(review.moments) if moment.non_finite]
    if not steps:
        return None
    words = f"The policy gave NaN or an infinity at {counted(len(steps), 'step')}, first at step {steps[0]}."
    return Finding("WARNING", "", words, steps[0])


def _cards_of(review: Review) -> list[_Card]:
    cards, moments = [], review.moments
    for start, stop in pairwise(review.card_starts):
        depth, name, first = moments[start].scene.cleared, "(not turned)", start
        for step in range(start + 1, stop + 1):
            scene = moments[step].scene
            # A cleared card stays on the table until the next is turned.
            if scene.card and (not scene.card.cleared or scene.cleared > depth):
                name, first = scene.card.name, step
                break
        cards.append(_Card(depth + 1, name, first, moments[start:stop], moments[stop]))
    return cards


def _card_table(cards: Sequence[_Card], is_judged: bool) -> Table:
    rows: list[list[Any]] = []
    for card in cards:
        health = ", ".join(f"{each.health:>2}" for each in card.after.scene.prisoners)
        rows.append([f"{card.number:>2} {card.name}", card.step, health])
        if is_judged:
            (luck, cost), mistakes = _totals(card.moments), sum(moment.is_mistake for moment in card.moments)
            rows[-1] += [_signed(luck), _signed(-cost), mistakes or "", f"{card.after.chance:.1%}"]
    judged = ["Luck", "Decisions", "Mistakes", "Chance after"] if is_judged else []
    legend = {
        "Luck": "the points of win probability that the card's rolls and draws won or lost.",
        "Decisions": "the points that its mistakes cost.",
        "Chance after": "the chance of winning once the card was over, with the best play from there.",
    }
    return Table("", ["Card", "Step", "Health after", *judged], rows, legend=legend)
