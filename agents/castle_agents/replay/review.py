"""A recording played again, step by step, with what a judge makes of each decision."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.judges import Judge
from castle_agents.planning.luck_and_regret import judge_decisions
from castle_env.games import SIT_OUT, ObservedBatch
from castle_env.games.laps import NO_ACTION, played_last
from castle_env.plain_text import printable
from castle_env.recording import Recording
from castle_env.render.reading import scene_of
from castle_env.render.scene import LegalAction, Scene

NEGLIGIBLE = 1e-9  # below this, two win probabilities differ only by rounding


@dataclass(frozen=True)
class Moment:
    """A position, and the decision taken in it. The fields from `win_after` on are the judge's."""

    scene: Scene
    seat: int  # who is asked
    observation: NDArray[np.float32]  # as that seat's policy received it
    taken: LegalAction | None = None  # None at the end
    probabilities: dict[str, float] = field(default_factory=dict)  # by action name
    value: float | None = None
    win_after: dict[str, float] = field(default_factory=dict)  # with the best play from then on
    chance: float | None = None  # of winning, before the decision
    cost: float = 0.0  # the win probability that the action gave away
    is_mistake: bool = False  # the cost is beyond the judge's error
    luck: float = 0.0  # of the dice and draws between this decision and the next

    @property
    def best_actions(self) -> list[LegalAction]:
        least = max(self.win_after.values(), default=0.0) - NEGLIGIBLE
        return [action for action in self.scene.choices if self.win_after.get(action.name, -math.inf) >= least]

    @property
    def non_finite(self) -> bool:
        """Whether the policy gave NaN or an infinity here."""
        return not all(map(math.isfinite, [self.value or 0.0, *self.probabilities.values()]))


@dataclass(frozen=True)
class Review:
    recording: Recording
    moments: tuple[Moment, ...]
    games: ObservedBatch  # a row for each moment
    judge: Judge | None = None

    @property
    def title(self) -> str:
        recording = self.recording
        played = f", played by {recording.policy}" if recording.policy else ""
        return printable(f"{recording.pack['name']}: {', '.join(recording.party)}{played}")

    @property
    def summary(self) -> str:
        game, end = self.recording.game, self.moments[-1].scene
        progress = f"{end.cleared} of {end.length} cards cleared in {len(self.moments) - 1} steps"
        name = f"seed {game.seed}, env {game.index}, episode {game.episode}"
        return f"{(end.outcome or 'unfinished').capitalize()}: {progress} ({name})"

    @cached_property
    def mistakes(self) -> list[int]:
        """Their steps, the worst first."""
        steps = [step for step, moment in enumerate(self.moments) if moment.is_mistake]
        return sorted(steps, key=lambda step: -self.moments[step].cost)

    @cached_property
    def card_starts(self) -> list[int]:
        """The first step at each depth, and the last step of all."""
        firsts = {moment.scene.cleared: step for step, moment in reversed(list(enumerate(self.moments)))}
        return sorted({*firsts.values(), len(self.moments) - 1})


def review(recording: Recording) -> Review:
    """Raises DivergenceError if the recording no longer replays."""
    moments: list[Moment] = []
    games: list[ObservedBatch] = []
    for step, match in zip([*recording.steps, None], recording.replay(), strict=True):
        scene = scene_of(match.batch, 0, match.log, moments[-1].scene if moments else None)
        moment = Moment(scene, match.seat, match.observe(match.seat)[0])
        if step:
            taken = next(choice for choice in scene.choices if choice.name == step.action)
            moment = replace(moment, taken=taken, probabilities=step.probabilities or {}, value=step.value)
        moments.append(moment)
        games.append(match.batch.select([0]))
    episodes = np.concatenate([game.episodes for game in games]).astype(games[0].episodes.dtype)
    return Review(recording, tuple(moments), games[0].holding(episodes))


def judged(plain: Review, judge: Judge) -> Review:
    """Add the worth of each action, the cost of each decision, and the luck that followed it."""
    *decisions, end = plain.moments
    if not decisions:
        return plain
    taken = np.array([moment.taken.action for moment in decisions if moment.taken])
    steps, games, actions = _in_the_open_game(plain.games, taken)
    if not len(steps):
        return plain
    found, seats = judge_decisions(judge, games, actions), games.positions().seats
    stopped_at = float(np.clip(found.values[-1, actions[-1]] + found.luck[-1], 0, 1))
    chances = [*found.chance.tolist(), {"won": 1.0, "lost": 0.0}.get(end.scene.outcome or "", stopped_at)]
    coming = np.searchsorted(steps, np.arange(len(plain.moments)))
    moments = [replace(moment, chance=chances[row]) for moment, row in zip(plain.moments, coming, strict=True)]
    for row, last in enumerate(steps.tolist()):
        step = next(step for step in range(last, -1, -1) if moments[step].seat == seats[row])
        luck, cost, moment = float(found.luck[row]), float(found.cost[row]), moments[step]
        if taken[step] == actions[row]:
            values = {action.name: float(found.values[row, action.action]) for action in moment.scene.choices}
            win_after = {name: value for name, value in values.items() if not math.isnan(value)}
            is_mistake = bool(found.is_mistake[row])
            moments[step] = replace(moment, win_after=win_after, cost=cost, is_mistake=is_mistake)
        else:  # chance overruled this seat's answer
            luck -= cost
        moments[last] = replace(moments[last], luck=moments[last].luck + luck)
    return Review(plain.recording, tuple(moments), plain.games, judge)


def _in_the_open_game(
    games: ObservedBatch, taken: NDArray[np.int64]
) -> tuple[NDArray[np.intp], ObservedBatch, NDArray[np.int64]]:
    """Each decision of the open game: the step that led to it, the game before it, and its action."""
    if not games.settings.is_private:
        return np.arange(len(taken)), games.select(range(len(taken))), taken
    played = played_last(games)[1:].astype(np.int64)
    steps, places = np.nonzero(played != NO_ACTION)
    before = games.select(steps).as_open()
    for place in range(places.max(initial=0)):
        before.advance(np.where(places > place, played[steps, place], SIT_OUT))
    return steps, before, played[steps, places]
