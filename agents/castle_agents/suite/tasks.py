"""The suite's tasks: each fixes a game, a training budget, the seeds and the test games."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import yaml

from castle_agents.algorithms.common.config import Curriculum
from castle_agents.algorithms.common.teammates import Teammates
from castle_agents.runs.config import Evaluation, GameConfig, RunConfig, changed
from castle_agents.wrappers.teammates import WithTeammates
from castle_env.documents import Model
from castle_env.documents.syntax import key_in
from castle_env.documents.words import quote, suggest_or_list
from castle_env.errors import CastleError
from castle_env.packs.pools import load_pool


class TestGames(Model):
    """The games on which a task's result is measured. Neither training nor its evaluations play them."""

    pack: str | None = None
    """Where it is another than the one that is trained on."""
    partners: str | None = None
    episodes: int
    """Beside partners, for each partner and seat."""
    seed: int
    judge: Literal["solver", "expert"] | None = None
    score: Literal["win_rate", "luck_adjusted", "lead", "regret"]
    """The headline figure. `lead` is the win rate less the heuristic's on the same games."""


class Task(Model):
    """One task of the suite. It never changes once it is released.

    Attributes:
        name: Such as `signals-3`.
        version: A changed task would have the next one.
        steps: The training budget, in steps of the game.
        seeds: Those of its training runs.
    """

    name: str
    version: int
    about: str
    game: GameConfig
    teammates: Teammates | None = None
    steps: int
    seeds: tuple[int, ...]
    evaluation: Evaluation
    test: TestGames

    @property
    def id(self) -> str:
        """Its name with its version, as a run records it."""
        return f"{self.name}-v{self.version}"

    @property
    def test_game(self) -> GameConfig:
        return changed(self.game, pack=self.test.pack or self.game.pack)

    @property
    def curve_steps(self) -> list[int]:
        """The steps at which a run is evaluated. Each evaluation follows the first update that reaches its step."""
        every = self.evaluation.every
        return [*self.evaluation.early_steps, *range(every, self.steps + 1, every)]

    @property
    def arguments(self) -> dict[str, Any]:
        """What an env takes to play the training game, as in `gymnasium.make_vec(ID, 1024, **task.arguments)`."""
        arguments = self.game.model_dump(exclude_none=True)
        return arguments | ({"num_players": self.game.party_sizes[0]} if self.game.num_players else {})

    def env(self, **arguments: Any) -> Any:
        """Make the training game as a PettingZoo AEC env.

        Args:
            **arguments: Any others that `env` takes, such as `reward="progress"`.

        Returns:
            The env. Where the task has partners, it is a `WithTeammates` that seats those of the training set.
        """
        env = self._module.env(**self.arguments, **arguments)
        if not (mates := self.teammates):
            return env
        return WithTeammates(env, mates.policies, seat=mates.seat, draw=mates.draw)

    def parallel_env(self, **arguments: Any) -> Any:
        """Make the training game as a PettingZoo Parallel env. One call of its `step` is one step of the budget.

        Args:
            **arguments: Any others that `parallel_env` takes.

        Returns:
            The env.

        Raises:
            CastleError: If the task trains one seat beside partners.
        """
        self._refuse_partners()
        return self._module.parallel_env(**self.arguments, **arguments)

    def vector_env(self, num_envs: int, **arguments: Any) -> Any:
        """Make many training games, with every seat's view. One call of `step` is `num_envs` steps of the budget.

        Args:
            num_envs: How many games are played side by side.
            **arguments: Any others that `vector_env` takes.

        Returns:
            The env.

        Raises:
            CastleError: If the task trains one seat beside partners.
        """
        self._refuse_partners()
        return self._module.vector_env(num_envs, **self.arguments, **arguments)

    def departures(self, config: RunConfig) -> list[str]:
        """In a few words each, the ways in which a run with this config is no run of the task."""
        pack = self.game.pool
        own_pack = config.game.pool
        game = self.game.settings(pack).arguments()
        own_game = config.game.settings(own_pack).arguments()
        found = {
            f"a budget of {config.steps:,} steps": config.steps != self.steps,
            "a budget in decisions": config.steps_are_decisions,
            f"seed {config.seed}": config.seed not in self.seeds,
            f"trained on {config.game.version}": config.game.version != self.game.version,
            "another pack": own_pack != pack,
            "another game": own_pack == pack and own_game != game,
            "other teammates": getattr(config, "teammates", None) != self.teammates,
            "a curriculum": getattr(config, "curriculum", Curriculum()) != Curriculum(),
            "a warm start": getattr(config, "start_from", None),
            "evaluated on another pack": config.evaluation.pack
            and config.evaluation_game.pool != load_pool(self.evaluation.pack or self.game.pack),
            "its best weights": config.evaluation.keep != self.evaluation.keep,
        }
        return [words for words, holds in found.items() if holds]

    @property
    def _module(self) -> Any:
        return import_module(f"castle_env.{self.game.version}")

    def _refuse_partners(self) -> None:
        if self.teammates:
            raise CastleError(f"{self.name} trains one seat beside partners, so its only form is `env()`")


@cache
def _every_version() -> list[Task]:
    return [Task.model_validate(task) for task in yaml.safe_load(Path(__file__).with_name("tasks.yaml").read_bytes())]


def all_tasks() -> dict[str, Task]:
    """The latest version of each task, by name."""
    return {task.name: task for task in _every_version()}


def load_task(name: str) -> Task:
    """Find a task of the suite.

    Args:
        name: Such as `signals-3` for the latest version, or `signals-3-v1`.

    Returns:
        The task.

    Raises:
        CastleError: If there is none of that name.
    """
    known = all_tasks() | {task.id: task for task in _every_version()}
    if meant := key_in(known, str(name)):
        return known[meant]
    raise CastleError(f"there is no task {quote(str(name))}{suggest_or_list(str(name), all_tasks())}")
