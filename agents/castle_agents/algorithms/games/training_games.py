"""A run's games, with its reward and its curriculum."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import InitVar, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from castle_agents.algorithms.common.config import Difficulty
from castle_agents.algorithms.games.groups import Array, AskedSeat, Deal, EverySeat, GroupKind, Step
from castle_agents.algorithms.games.regret import REGRET_SCALE
from castle_agents.planning.judges import Judge
from castle_agents.runs.checkpoint import Checkpoint, Counters
from castle_agents.runs.config import RunConfig
from castle_agents.runs.schedule import Schedule, value_at
from castle_agents.runs.trainer import Update
from castle_env.arguments import as_array
from castle_env.errors import IllegalActionError
from castle_env.packs.pools import Pool


@dataclass(eq=False)
class TrainingGames:
    """A run's games, played side by side. One that ends is dealt again at once, and a resumed run deals new ones.

    Attributes:
        num_envs: How many games there are.
        observations: What the learner sees now, as [env, number]. If every seat plays, it is [env, seat, number].
        masks: Its legal actions as bools, with the same first axes. A seat that is not asked can only pass.
        seats: Who is asked next in each game.
        starts: The games in which the learner has yet to take a step, where a memory is to be cleared.
    """

    config: RunConfig
    pool: Pool
    num_envs: int
    saved: InitVar[Checkpoint | None]
    kind: GroupKind = AskedSeat  # which seats the learner plays
    progress_reward: float | Schedule = 0.0  # what clearing the whole castle earns
    judge: Judge | None = None  # with one, minus each decision's regret takes the place of the reward for the escape
    curriculum: Callable[[float], Difficulty | None] | None = None  # from the share of the run that is over

    def __post_init__(self, saved: Checkpoint | None) -> None:
        self.taught_by = self.judge.name if self.judge else None
        self._played = self._won = 0
        self._difficulty: Difficulty | None = None
        self.groups: list[Any] = []
        counters = saved.counters if saved else Counters()
        self.follow(counters.steps)
        self.deal(counters.next_episode)

    @property
    def next_episode(self) -> int:
        """An episode number that no env has reached."""
        return max(group.next_episode for group in self.groups)

    def deal(self, episode: int) -> None:
        """Drop the games under way, and start this episode in every env."""
        sizes = self.config.game.party_sizes
        parties = [(size,) for size in sizes] if self.kind is EverySeat else [sizes]
        shares = np.array_split(np.arange(self.num_envs), len(parties))
        self.groups = [
            self.kind(
                Deal(self.config, self.pool, party, range(envs[0], envs[-1] + 1), episode, self._difficulty, self.judge)
            )
            for party, envs in zip(parties, shares, strict=True)
            if len(envs)
        ]
        self.starts = np.ones(self.num_envs, bool)
        self._look()

    def follow(self, steps_done: int) -> None:
        """Move the schedules of the progress reward and the curriculum on.

        Args:
            steps_done: How much of the run's budget is spent.
        """
        done = steps_done / self.config.steps
        self._progress_weight = value_at(self.progress_reward, done)
        if self.curriculum and (difficulty := self.curriculum(done)) != self._difficulty:
            self._difficulty = difficulty
            for group in self.groups:
                group.set_difficulty(difficulty)

    def step(self, actions: ArrayLike) -> Step:
        """Play one step of every game.

        Args:
            actions: An action's number for each mask.

        Returns:
            The rewards, and which games ended.

        Raises:
            IllegalActionError: Unless each is legal.
        """
        legal = self._checked(actions)
        parts = [group.step(legal[group.deal.envs.start : group.deal.envs.stop]) for group in self.groups]
        step = Step(*map(_joined, zip(*parts, strict=True)))
        self._look()
        self.starts = step.dones.copy()
        self._played += int(np.count_nonzero(step.dones))
        self._won += int(np.count_nonzero(step.won))
        scale = REGRET_SCALE if self.judge else 1.0
        return step._replace(rewards=(scale * step.rewards + self._progress_weight * step.progress).astype(np.float32))

    def states(self) -> Array:
        """Each game's global state."""
        return _joined([group.states() for group in self.groups])

    def take_steps(self) -> int:
        """The steps of the game since the last call, for a learner that is asked one seat at a time."""
        steps = sum(group.steps_played for group in self.groups)
        for group in self.groups:
            group.steps_played = 0
        return steps

    def report(self, steps: int, figures: dict[str, float]) -> Update:
        """Sum up an update, with the games that have ended since the last report.

        Args:
            steps: What it spent of the run's budget.
            figures: Numbers to log, by name.

        Returns:
            What `Trainer.update` is to return.
        """
        update = Update(steps, self._played, self._won, self.next_episode, figures)
        self._played = self._won = 0
        return update

    def _look(self) -> None:
        self.observations = _joined([group.observations for group in self.groups])
        self.masks = _joined([group.masks for group in self.groups])
        self.seats = _joined([group.seats for group in self.groups])

    def _checked(self, actions: ArrayLike) -> Array:
        """Compiled code checks no index, so this must."""
        given = as_array("the argument of step", actions, IllegalActionError)
        shape = self.masks.shape[:-1]
        if given.shape != shape or given.dtype.kind not in "iu":
            raise IllegalActionError(f"step takes whole numbers of shape {shape}, not {given.dtype} of {given.shape}")
        numbers = given.clip(0, self.masks.shape[-1] - 1).astype(np.int64)
        is_legal = (numbers == given) & np.take_along_axis(self.masks, numbers[..., None], axis=-1)[..., 0]
        if not is_legal.all():
            place = tuple(np.argwhere(~is_legal)[0])
            raise IllegalActionError(f"env {place[0]}: the mask does not allow action {given[place]}")
        return numbers


def _joined(arrays: Any) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
