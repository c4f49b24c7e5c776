"""A recording played again, step by step, with what a judge makes of each decision."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby

import numpy as np
from numpy.typing import NDArray

from castle_agents.evaluation.runner import BENCHMARK_INDEX, VALIDATION_INDEX
from castle_agents.evaluation.statistics import parts_of
from castle_agents.planning.judge import ROUNDING, Judge
from castle_agents.planning.luck_and_regret import judge_decisions
from castle_agents.progress import Progress
from castle_env.games import PASS, ObservedBatch
from castle_env.plain_text import printable
from castle_env.recording import Recording
from castle_env.recording.format import RecordedId, RecordedStep
from castle_env.render import scene_of
from castle_env.render.scene import Happening, LegalAction, Scene
from castle_env.render.words.cards import counted, listed

_SERIES = {BENCHMARK_INDEX: "benchmark", VALIDATION_INDEX: "validation"}
_FINAL_CHANCES = {"won": 1.0, "lost": 0.0}


@dataclass(frozen=True)
class Moment:
    """A position, and the decision taken in it."""

    scene: Scene
    seat: int  # who is asked
    observation: NDArray[np.float32]  # as that seat's policy received it
    taken: LegalAction | None = None  # None at the end
    recorded: RecordedStep | None = None
    last_decision: int | None = None  # the step at which this seat was last asked
    # What led here: since the last action, or in a private game since this seat's own, which was at `news_from`.
    news: tuple[Happening, ...] = ()
    news_from: int | None = None
    # In a simultaneous step: what each other seat answered, and what came of it, in words.
    other_answers: tuple[str, ...] = ()
    settlement: str = ""
    # The judge's.
    win_after: dict[str, float] = field(default_factory=dict)  # by action name, with the others' answers held fixed
    chance: float | None = None  # of winning, before the decision
    better: LegalAction | None = None  # where the decision is a mistake: a cost beyond the judge's error
    regret: float = 0.0  # its share of the game's regret, as a benchmark counts that. These add up, as costs would not
    luck: float = 0.0  # of the dice, the draws and chance's pick between this decision and the next

    @property
    def probabilities(self) -> dict[str, float]:
        """The policy's, by action name."""
        return (self.recorded and self.recorded.probabilities) or {}

    @property
    def value(self) -> float | None:
        """The policy's own estimate."""
        return self.recorded.value if self.recorded else None

    @property
    def maker(self) -> str | None:
        """Who made the move, in a game of `castle play`."""
        return self.recorded.by if self.recorded else None

    @property
    def is_mistake(self) -> bool:
        return self.better is not None

    @property
    def cost(self) -> float:
        """How much win probability the better move would have gained, with the others' answers held fixed."""
        return self.win_after[self.better.name] - self.win_after[self.taken.name] if self.better and self.taken else 0.0

    @property
    def best_actions(self) -> list[LegalAction]:
        """Those that the judge values most."""
        least = max(self.win_after.values(), default=0.0) - ROUNDING
        return [action for action in self.scene.choices if self.win_after.get(action.name, -math.inf) >= least]

    @property
    def is_signal(self) -> bool:
        """Whether the decision is only which symbol to show."""
        return self.taken is not None and self.taken.name.startswith("signal_")

    @property
    def non_finite(self) -> bool:
        """Whether the policy gave NaN or an infinity here."""
        return not all(map(math.isfinite, [self.value or 0.0, *self.probabilities.values()]))


@dataclass(frozen=True)
class Review:
    """A moment for each step of a recording, and one for its end."""

    recording: Recording
    moments: tuple[Moment, ...]
    games: ObservedBatch  # a row for each moment
    judge: Judge | None = None

    @property
    def title(self) -> str:
        """The pack, the party and who played."""
        recording = self.recording
        played = f", played by {recording.policy}" if recording.policy else ""
        return printable(f"{recording.pack['name']}: {', '.join(recording.party)}{played}")

    @property
    def summary(self) -> str:
        """How the game ended, which game it was, and what help its people had."""
        end, play = self.moments[-1].scene, self.recording.play
        progress = f"{end.cleared} of {end.length} cards cleared in {counted(len(self.moments) - 1, 'step')}"
        helps = []
        if play and play.hints:
            helps.append(counted(play.hints, "hint"))
        if play and play.taken_back:
            helps.append(f"{counted(len(play.taken_back), 'move')} taken back")
        helped = f", with {listed(helps)}" if helps else ""
        return f"{(end.outcome or 'unfinished').capitalize()}: {progress}{helped} ({_name_of(self.recording.game)})"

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
    """Play a recording again. Raises DivergenceError if it no longer replays."""
    moments: list[Moment] = []
    games: list[ObservedBatch] = []
    latest: dict[int, int] = {}
    with Progress("Replaying", len(recording.steps)) as bar:
        for step, match in zip([*recording.steps, None], recording.replay(), strict=True):
            scene = scene_of(match.batch, 0, match.log, moments[-1].scene if moments else None)
            taken = next(choice for choice in scene.choices if choice.name == step.action) if step else None
            bar.update(len(moments))
            seat = match.seat
            moments.append(Moment(scene, seat, match.observe(seat)[0], taken, step, latest.get(seat), scene.happenings))
            latest[seat] = len(moments) - 1
            games.append(match.batch.select([0]))
    episodes = np.concatenate([game.episodes for game in games]).astype(games[0].episodes.dtype)
    if games[0].settings.is_private:
        moments = _with_team_steps(_with_each_seats_news(moments), episodes["steps"].tolist())
    return Review(recording, tuple(moments), games[0].holding(episodes))


def judged(plain: Review, judge: Judge) -> Review:
    """Add the worth of each action, the cost of each mistake, and the luck that followed each decision."""
    *decisions, end = plain.moments
    if not decisions:
        return plain
    actions = [moment.taken.action for moment in decisions if moment.taken]
    with Progress("Judging", len(actions)) as bar:
        found = judge_decisions(judge, plain.games.select(range(len(actions))), actions, progress=bar.update)
    # One decision's corrected regret is mostly noise, so an estimate of the game's is shared out by what each cost.
    regrets = found.regret if judge.exact else parts_of(found.regret.sum(), found.cost)
    moments = []
    for step, moment in enumerate(decisions):
        choices = {choice.action: choice for choice in moment.scene.choices}
        values = {} if moment.is_signal else {choices[each].name: float(found.values[step, each]) for each in choices}
        moments.append(
            replace(
                moment,
                win_after=values,
                chance=float(found.chance[step]),
                better=choices[found.best_action[step]] if found.is_mistake[step] else None,
                regret=float(regrets[step]),
                luck=float(found.luck[step]),
            )
        )
    stopped_at = float(np.clip(found.values[-1, actions[-1]] + found.luck[-1], 0, 1))
    moments.append(replace(end, chance=_FINAL_CHANCES.get(end.scene.outcome or "", stopped_at)))
    return Review(plain.recording, tuple(moments), plain.games, judge)


def _name_of(game: RecordedId) -> str:
    if game.index in _SERIES:
        return f"{_SERIES[game.index]} game {game.episode} of seed {game.seed}"
    episode = f", episode {game.episode}" if game.episode or game.index else ""
    return f"seed {game.seed}{episode}" + (f" of parallel env {game.index}" if game.index else "")


def _with_each_seats_news(moments: Sequence[Moment]) -> list[Moment]:
    """A symbol does not end the news, since the decision that follows it is made on the same grounds."""
    latest: dict[int, int] = {}
    told = []
    for step, moment in enumerate(moments):
        since = latest.get(moment.seat, 0) if moment.taken else max(step - 1, 0)
        news = tuple(happening for each in moments[since + 1 : step + 1] for happening in each.scene.happenings)
        told.append(replace(moment, news=news, news_from=latest.get(moment.seat) if moment.taken else None))
        if not moment.is_signal:
            latest[moment.seat] = step
    return told


def _with_team_steps(moments: Sequence[Moment], whole_steps: Sequence[int]) -> list[Moment]:
    """`whole_steps` has the same number for all the answers of one simultaneous step."""
    told = list(moments)
    for _, group in groupby(range(len(moments) - 1), whole_steps.__getitem__):
        steps = list(group)
        answers = {step: (moments[step].seat, taken) for step in steps if (taken := moments[step].taken)}
        names = [prisoner.name for prisoner in moments[steps[0]].scene.prisoners]
        settlement = ""
        if len(steps) > 1 and whole_steps[steps[-1] + 1] > whole_steps[steps[0]] and not moments[steps[0]].is_signal:
            volunteers = [names[seat] for seat, taken in answers.values() if taken.action != PASS]
            picks = (each.text for each in moments[steps[-1] + 1].scene.happenings if each.is_pick)
            settlement = next(picks, f"Only {volunteers[0]} volunteers" if volunteers else "Nobody volunteers") + "."
        for step in steps:
            others = tuple(f"{names[seat]}: {taken.words}" for each, (seat, taken) in answers.items() if each != step)
            told[step] = replace(told[step], other_answers=others, settlement=settlement)
    return told
