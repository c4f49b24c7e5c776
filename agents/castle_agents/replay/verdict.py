"""Why a game went as it did, in the words that the terminal, the page and `castle play` all show."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.replay.review import NEGLIGIBLE, Moment, Review
from castle_agents.reports.tables import Table
from castle_env.render.words.cards import counted

KEY_MOMENTS = 3
_VISIBLE = 0.0005  # less rounds to 0.0 points
_EVENTS_TOLD = 3


@dataclass(frozen=True)
class Finding:
    label: str
    figure: str
    words: str
    step: int | None = None  # where to look


@dataclass(frozen=True)
class Verdict:
    headline: str
    basis: str  # who judged, and how surely
    alarm: Finding | None
    ledger: tuple[Finding, ...]  # from the chance at the start to the result
    key_moments: tuple[Finding, ...]
    cards: Table  # row n starts at step `card_starts[n]`


def verdict(review: Review) -> Verdict:
    judge, alarm, cards = review.judge, _alarm(review), _cards(review)
    if judge is None:
        return Verdict("Not judged, so no mistakes are marked.", "", alarm, (), (), cards)
    basis = f"{'Exact, from' if judge.exact else 'Estimated by'} the {judge.name}, in points of win probability."
    if review.games.settings.is_private:
        basis += " It sees every hand, so a mistake may be one that its seat could not have known."
    return Verdict(_headline(review), basis, alarm, tuple(_ledger(review)), _key_moments(review), cards)


def remark(moment: Moment) -> str:
    """What the judge says of one decision."""
    if not moment.win_after:
        return ""
    if moment.is_mistake:
        return f"it cost {points(moment.cost)} of win probability. Better: {moment.best_actions[0].words}."
    return "No action was better." if moment.taken in moment.best_actions else "Within the judge's error of the best."


def points(cost: float) -> str:
    """A difference of win probabilities, in percentage points."""
    return f"{cost * 100:.2f} points" if cost >= 0.00005 else "under 0.01 points"


def mistake(review: Review, step: int) -> Finding:
    moment = review.moments[step]
    assert moment.taken
    words = f"{moment.scene.question} Played: {moment.taken.words}. Better: {moment.best_actions[0].words}."
    figure = _signed(-moment.cost) if moment.cost >= _VISIBLE else f"{-moment.cost * 100:.1g}"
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
        return "Lost to luck, with no mistake found." if luck < -NEGLIGIBLE else "Lost, with no mistake found."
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
        yield Finding("Unexplained", _signed(unexplained), "close calls, and the judge's revisions")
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


def _key_moments(review: Review) -> tuple[Finding, ...]:
    """The worst mistakes. Where there are too few, the largest swings of luck make up the number."""
    moments = review.moments
    mistakes = [mistake(review, step) for step in review.mistakes[:KEY_MOMENTS] if moments[step].cost >= _VISIBLE]
    swings = sorted(range(len(moments) - 1), key=lambda step: -abs(moments[step].luck))[: KEY_MOMENTS - len(mistakes)]
    return *mistakes, *(_swing(review, step) for step in swings if abs(moments[step].luck) >= _VISIBLE)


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


def _cards(review: Review) -> Table:
    rows: list[list[Any]] = []
    for start, stop in pairwise(review.card_starts):
        moments, depth, after = review.moments[start:stop], review.moments[start].scene.cleared, review.moments[stop]
        scenes = (moment.scene for moment in review.moments[start + 1 : stop + 1])
        # A cleared card stays on the table until the next is turned.
        cards = (each.card for each in scenes if each.card and (not each.card.cleared or each.cleared > depth))
        name = next((card.name for card in cards), "(not turned)")
        row = [f"{depth + 1:>2} {name}", start, ", ".join(f"{each.health:>2}" for each in after.scene.prisoners)]
        if review.judge:
            (luck, cost), mistakes = _totals(moments), sum(moment.is_mistake for moment in moments)
            row += [_signed(luck), _signed(-cost), mistakes or "", f"{after.chance:.1%}"]
        rows.append(row)
    judged = ["Luck", "Decisions", "Mistakes", "Chance after"] if review.judge else []
    return Table("", ["Card", "Step", "Health after", *judged], rows)
