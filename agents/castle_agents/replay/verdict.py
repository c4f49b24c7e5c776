"""Why a game went as it did, in the words that the terminal, the page and `castle play` all show."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from castle_agents.planning.judge import ROUNDING
from castle_agents.planning.solver.kinds import KIND_OF_PHASE, KINDS
from castle_agents.replay.played import DEFAULT, HUMAN
from castle_agents.replay.review import Moment, Review
from castle_agents.reports.tables import Table
from castle_env.plain_text import printable
from castle_env.render.words.cards import counted

KEY_MOMENTS = 3
_VISIBLE = 0.0005  # less rounds to 0.0 points
_EVENTS_TOLD = 2
_SHORTEST_TIME_TOLD = 0.05  # seconds; less rounds to 0.0
_CLOSE = 0.2  # luck and decisions count as level if they differ by no more than this share of the two together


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
    return f"it cost {points(moment.cost)} of win probability{given}. Better: {moment.better.words}."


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
    played = "Played by a default" if moment.maker == DEFAULT else "Played"
    words = f"{moment.scene.question} {played}: {moment.taken.words}. Better: {moment.better.words}."
    figure = _signed(-moment.cost) if moment.cost >= _VISIBLE else f"{-moment.cost * 100:.1g}"
    return Finding(f"Step {step}", figure, f"{_where(moment)} {words}", step)


def _signed(change: float) -> str:
    return f"{change * 100:+.1f}" if abs(change) >= _VISIBLE else "0.0"


def _where(moment: Moment) -> str:
    card = moment.scene.card
    return f"{card.name if card and not card.cleared else moment.scene.place}."


def _totals(moments: Sequence[Moment]) -> tuple[float, float]:
    """Luck, and regret."""
    return sum(moment.luck for moment in moments), sum(moment.regret for moment in moments)


def _headline(review: Review) -> str:
    """Where people played, it tells their own mistakes from those of their defaults and their partners."""
    play = review.recording.play
    has_people = bool(play and HUMAN in play.seats)
    makers = Counter(review.moments[step].maker if has_people else HUMAN for step in review.mistakes)
    own = makers.pop(HUMAN, 0)
    others = {"Your defaults": makers.pop(DEFAULT, 0), "Your partners": makers.total()}
    mistakes = counted(own, "mistake") if own else "no mistake"
    whose = " of yours" if has_people else ""
    match review.moments[-1].scene.outcome:
        case "won":
            said = f"Won in spite of {mistakes}{whose}." if own else f"Won, with no mistake{whose or ' found'}."
        case "lost":
            said = _cause_of_loss(review) + (f" You made {mistakes}." if has_people else "")
        case _:
            said = f"Stopped before the end, after {mistakes}{whose}."
    return said + "".join(f" {who} made {counted(count, 'mistake')}." for who, count in others.items() if count)


def _cause_of_loss(review: Review) -> str:
    luck, regret = _totals(review.moments)
    if not review.mistakes and regret < _VISIBLE and luck >= -ROUNDING:
        return "Lost, with no mistake found."
    if abs(regret + luck) <= max(_CLOSE * (regret - luck), abs(_unexplained(review))):
        return "Lost about as much to decisions as to luck."
    if regret > -luck:
        return "Lost more to decisions than to luck."
    return "Lost more to luck than to decisions." if review.mistakes else "Lost to luck, with no mistake found."


def _unexplained(review: Review) -> float:
    """What luck and regret leave of the way from the first chance of winning to the last."""
    luck, regret = _totals(review.moments)
    return (review.moments[-1].chance or 0.0) - (review.moments[0].chance or 0.0) - luck + regret


def _ledger(review: Review) -> Iterator[Finding]:
    moments = review.moments
    luck, regret = _totals(moments)
    yield Finding("At the start", f"{moments[0].chance:.1%}", "chance of winning, with the best play")
    swing = max(range(len(moments)), key=lambda step: abs(moments[step].luck))
    if abs(moments[swing].luck) < _VISIBLE:
        yield Finding("Luck", _signed(luck), "no roll or draw mattered")
    else:
        largest = f"the largest swing was {_signed(moments[swing].luck)}, at step {swing + 1}"
        yield Finding("Luck", _signed(luck), largest, swing + 1)
    yield Finding("Decisions", _signed(-regret), _shares_of_regret(review))
    if abs(unexplained := _unexplained(review)) >= _VISIBLE:
        yield Finding("Unexplained", _signed(unexplained), "the judge's revisions of its own estimates")
    if moments[-1].scene.outcome not in ("won", "lost"):
        yield Finding("At the end", f"{moments[-1].chance:.1%}", "chance of winning, had it gone on")


def _shares_of_regret(review: Review) -> str:
    """By kind of decision and by prisoner."""
    by_kind: dict[str, float] = defaultdict(float)
    by_prisoner: dict[str, float] = defaultdict(float)
    for moment, phase in zip(review.moments, review.games.games["phase"], strict=True):
        if moment.regret:
            by_kind[KINDS[KIND_OF_PHASE[phase]]] += moment.regret
            name = moment.scene.prisoners[moment.seat].name
            by_prisoner[f"{name} by default" if moment.maker == DEFAULT else name] += moment.regret
    shares = (
        ", ".join(f"{name} {costs[name] * 100:.1f}" for name in ranked if costs[name] >= _VISIBLE)
        for costs in (by_kind, by_prisoner if len(review.recording.party) > 1 else {})
        for ranked in [sorted(costs, key=costs.__getitem__, reverse=True)]
    )
    has_close_calls = any(moment.regret >= _VISIBLE and not moment.is_mistake for moment in review.moments)
    causes = counted(len(review.mistakes), "mistake") + (" and some close calls" if has_close_calls else "")
    if sum(moment.cost - moment.regret for moment in review.moments) >= _VISIBLE:
        causes += ", less overlaps and the judge's corrections"
    return "; ".join([causes, *filter(None, shares)])


def _key_moments(review: Review, cards: Sequence[_Card]) -> tuple[Finding, ...]:
    """The card that turned the game, the worst mistake, and then whichever mistakes or swings of luck were largest."""
    moments = review.moments
    mistakes = [(moments[step].cost, mistake(review, step)) for step in review.mistakes[:KEY_MOMENTS]]
    luckiest = sorted(range(len(moments) - 1), key=lambda step: -abs(moments[step].luck))[:KEY_MOMENTS]
    others = mistakes[1:] + [(abs(moments[step].luck), _swing(review, step)) for step in luckiest]
    ranked = mistakes[:1] + sorted(others, key=lambda pair: -pair[0])
    findings = [*_turning_card(review, cards), *(finding for size, finding in ranked if size >= _VISIBLE)]
    return tuple(findings[:KEY_MOMENTS])


def _turning_card(review: Review, cards: Sequence[_Card]) -> Iterator[Finding]:
    """The card that moved the chance of winning furthest towards the result, if any moved it."""

    def change(card: _Card) -> float:
        luck, regret = _totals(card.moments)
        return luck - regret

    start, end = review.moments[0].chance or 0.0, review.moments[-1].chance or 0.0
    card = (max if end > start else min)(cards, key=change)
    if abs(change(card)) >= _VISIBLE:
        luck, regret = _totals(card.moments)
        moved = f"from {card.moments[0].chance:.0%} to {card.after.chance:.0%}"
        words = f"{card.name} turned the game, {moved}: luck {_signed(luck)}, decisions {_signed(-regret)}."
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
            luck, regret = _totals(card.moments)
            mistakes = sum(moment.is_mistake for moment in card.moments)
            rows[-1] += [_signed(luck), _signed(-regret), mistakes or "", f"{card.after.chance:.1%}"]
    judged = ["Luck", "Decisions", "Mistakes", "Chance after"] if is_judged else []
    legend = {
        "Luck": "the points of win probability that the card's rolls and draws won or lost.",
        "Decisions": "its part of the points that the game's decisions gave up.",
        "Chance after": "the chance of winning once the card was over, with the best play from there.",
    }
    return Table("", ["Card", "Step", "Health after", *judged], rows, legend=legend)
