"""A recording played again, step by step, with what each decision cost."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_env.games import Batch
from castle_env.plain_text import printable
from castle_env.recording import Recording
from castle_env.render.reading import scene_of
from castle_env.render.scene import LegalAction, Scene
from castle_env.versions.v0.layout import NAMES, UNITS

NEGLIGIBLE = 1e-9  # below this, two win probabilities differ only by rounding


@dataclass(frozen=True)
class Moment:
    scene: Scene
    observation: NDArray[np.float32]  # of the seat that is asked
    taken: LegalAction | None = None  # None at the end
    probabilities: dict[str, float] = field(default_factory=dict)  # by action name
    value: float | None = None
    win_after: dict[str, float] = field(default_factory=dict)  # with the best play from then on

    @property
    def best(self) -> float | None:
        return max(self.win_after.values(), default=None)

    @property
    def cost(self) -> float:
        """The win probability that the action taken gave away."""
        if self.best is None or self.taken is None:
            return 0.0
        lost = self.best - self.win_after[self.taken.name]
        return lost if lost > NEGLIGIBLE else 0.0

    def fields(self) -> dict[str, float]:
        """The observation's fields that are not zero, in plain units."""
        values = (self.observation * UNITS).tolist()
        return {name: round(value, 3) for name, value in zip(NAMES, values, strict=True) if value}


@dataclass(frozen=True)
class Review:
    recording: Recording
    moments: tuple[Moment, ...]
    solved: bool = False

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

    @property
    def mistakes(self) -> list[int]:
        """Their steps, the worst first."""
        steps = [step for step, moment in enumerate(self.moments) if moment.cost]
        return sorted(steps, key=lambda step: -self.moments[step].cost)

    @property
    def card_starts(self) -> list[int]:
        """The first step at each depth, and the last step of all."""
        firsts = {moment.scene.cleared: step for step, moment in reversed(list(enumerate(self.moments)))}
        return sorted({*firsts.values(), len(self.moments) - 1})


def review(recording: Recording) -> Review:
    """Raises DivergenceError if the recording no longer replays."""
    moments: list[Moment] = []
    for step, match in zip([*recording.steps, None], recording.replay(), strict=True):
        scene = scene_of(match.batch, 0, match.log, moments[-1].scene if moments else None)
        moment = Moment(scene, match.observe(match.seat)[0])
        if step:
            taken = next(choice for choice in scene.choices if choice.name == step.action)
            moment = replace(moment, taken=taken, probabilities=step.probabilities or {}, value=step.value)
        moments.append(moment)
    return Review(recording, tuple(moments))


def with_costs(plain: Review, oracle: Any) -> Review:
    """Add each action's exact worth. Raises the solver's TooLargeError where the game cannot be solved."""
    positions = [match.batch.select([0]) for match in plain.recording.replay()]
    batch = Batch(
        positions[0].settings,
        np.concatenate([position.episodes for position in positions]).astype(positions[0].episodes.dtype),
    )
    moments = (
        replace(moment, win_after={choice.name: float(values[choice.action]) for choice in moment.scene.choices})
        for moment, values in zip(plain.moments, oracle.action_values(batch), strict=True)
    )
    return Review(plain.recording, tuple(moments), solved=True)


def points(cost: float) -> str:
    """A difference of win probabilities, in percentage points."""
    return f"{cost * 100:.2f} points" if cost >= 0.00005 else "under 0.01 points"
