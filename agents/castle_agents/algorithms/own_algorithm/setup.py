"""What a user's algorithm is handed: its run's game, network, budget and checkpoint."""

from __future__ import annotations

from functools import partial
from typing import Any, Literal

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from numpy.typing import ArrayLike

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.common.config import MAX_ENVS
from castle_agents.algorithms.games.groups import AskedSeat, BesideTeammates, EverySeat, GroupKind, steps_completed
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.own_algorithm.config import OwnAlgorithmConfig
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.arguments import whole_number
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.errors import CastleError
from castle_env.packs.pools import Pool


class _CountingEnv(DarkCastleVectorEnv):
    """Counts the steps of the game, in each of which it may ask several seats."""

    _steps_played = 0

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> Any:
        before = self.batch.episodes["steps"].copy()
        _, _, terminated, truncated, _ = result = super().step(actions, where)
        self._steps_played += steps_completed(self.batch, before, terminated | truncated)
        return result

    def take_steps(self) -> int:
        steps = self._steps_played
        self._steps_played = 0
        return steps


class TrainingSetup:
    """The first argument of an algorithm that a config names.

    Attributes:
        seed: The config's.
        steps: The run's budget.
        steps_done: Where it starts from: 0, unless it resumes.
        device: The config's, as torch takes it.
        generator: A NumPy generator from the seed, which `state_of` and `restore` keep.
        reset_arguments: For an env's first `reset`, so that a resumed run deals games that it has not played.
    """

    def __init__(self, config: OwnAlgorithmConfig, pool: Pool, checkpoint: Checkpoint | None) -> None:
        self._config = config
        self._pool = pool
        self._checkpoint = checkpoint
        self._networks_made = 0
        self._counts_steps = bool(config.version.is_private or config.teammates) and not config.steps_are_decisions
        self._asking_in_turn: list[TrainingGames | _CountingEnv] = []
        self.has_read_its_checkpoint = False
        self.seed = config.seed
        self.steps = config.steps
        self.steps_done = checkpoint.counters.steps if checkpoint else 0
        self.device = torch_setup.device_named(config.device)
        self.generator = np.random.default_rng((config.seed, self.steps_done))
        first_episode = checkpoint.counters.next_episode if checkpoint else 0
        self.reset_arguments: dict[str, Any] = {"seed": config.seed, "options": {"episode": first_episode}}

    @property
    def saved(self) -> TrainerState | None:
        """What `Trainer.state()` gave for the checkpoint that the run resumes from, or None."""
        self.has_read_its_checkpoint = True
        return self._checkpoint.state if self._checkpoint else None

    @property
    def has_made_a_network(self) -> bool:
        """Whether the algorithm has used the config's `network` and `start_from`."""
        return self._networks_made > 0

    def steps_spent(self, reported: int) -> int:
        """What an update takes from the budget. A private game's seats that were asked in turn share their step."""
        return sum(games.take_steps() for games in self._asking_in_turn) or reported

    def make_games(self, num_envs: int, *, every_seat: bool = False, progress_reward: float = 0.0) -> TrainingGames:
        """Deal the config's games as the built-in algorithms play them. They need no reset, and count their own wins.

        Where the config has `teammates`, those play every seat but one.

        Args:
            num_envs: How many games are played side by side.
            every_seat: Whether every seat answers at each step. Otherwise `step` takes the asked seat's decision.
            progress_reward: What clearing the whole castle earns, card by card, on top of 1 for the escape.

        Returns:
            The games.
        """
        count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        kind: GroupKind = AskedSeat
        if every_seat:
            self._refuse_teammates("every_seat")
            kind = EverySeat
        elif self._config.teammates:
            kind = partial(BesideTeammates, teammates=self._config.teammates)
        games = TrainingGames(self._config, self._pool, count, self._checkpoint, kind, progress_reward=progress_reward)
        if self._counts_steps and not every_seat:
            self._asking_in_turn.append(games)
        return games

    def make_env(self, num_envs: int, **arguments: Any) -> DarkCastleVectorEnv:
        """Make the config's game, in the form in which `step` takes the decision of the seat that is asked.

        Args:
            num_envs: How many games it plays side by side. One that ends is dealt again in the same step.
            **arguments: Any others that the env takes, such as `reward="progress"`.

        Returns:
            A Gymnasium vector env, as from `gymnasium.make_vec`.
        """
        self._refuse_teammates("make_env")
        game = self._config.game
        own = game.arguments(self._pool, game.party_sizes[0]) | game.party
        arguments = {"autoreset_mode": AutoresetMode.SAME_STEP, **own, **arguments}
        if not self._counts_steps:
            return DarkCastleVectorEnv(num_envs, **arguments)
        self._asking_in_turn.append(env := _CountingEnv(num_envs, **arguments))
        return env

    def make_multi_agent_env(self, num_envs: int, **arguments: Any) -> DarkCastleMultiAgentEnv:
        """Make the config's game, with every seat's view and the global state at each step.

        Args:
            num_envs: How many games it plays side by side.
            **arguments: Any others that the env takes, such as `reward="progress"`.

        Returns:
            An env as from `vector_env`.

        Raises:
            CastleError: If the config has several party sizes.
        """
        self._refuse_teammates("make_multi_agent_env")
        game = self._config.game
        if len(game.party_sizes) > 1:
            raise CastleError("game.num_players: a multi-agent env has a fixed set of agents, so give one party size")
        return DarkCastleMultiAgentEnv(num_envs, **game.arguments(self._pool, game.party_sizes[0]) | arguments)

    def make_network(self, value: Literal["features", "observation", "state"] | None = None) -> TorchNetwork:
        """The config's `network` as a torch module on `device`, with the weights of `start_from` if there are any.

        Args:
            value: What a value head reads, or None for a network without one.

        Returns:
            A module whose `export()` is what `Trainer.weights()` returns. Each call draws other first weights.
        """
        config = self._config
        seed = int(np.random.SeedSequence((config.seed, self._networks_made)).generate_state(1)[0])
        network = TorchNetwork(config.network.architecture(config.version, value_input=value), seed)
        self._networks_made += 1
        if config.first_weights and not self._checkpoint:
            start_from(config.first_weights, [network], config.teammates.fixed_seat if config.teammates else None)
        return network.to(self.device)

    def state_of(self, module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> TrainerState:
        """Gather what a checkpoint needs. It includes the state of `generator`.

        Args:
            module: A module that holds all of the optimizer's parameters.
            optimizer: The optimizer.

        Returns:
            What `Trainer.state` is to return.
        """
        return torch_setup.state_of(module, optimizer, self.generator)

    def restore(self, module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> None:
        """Put back what `state_of` saved, `generator` included. It does nothing unless the run resumes.

        Args:
            module: A module like the one that was saved.
            optimizer: Its optimizer.

        Raises:
            CastleError: If the checkpoint does not fit them.
        """
        self.has_read_its_checkpoint = True
        if self._checkpoint:
            torch_setup.restore(self._checkpoint, module, optimizer, self.generator)

    def _refuse_teammates(self, asked_for: str) -> None:
        if self._config.teammates:
            raise CastleError(
                f"teammates: {asked_for} gives the learner every seat; use setup.make_games(num_envs), "
                "or set teammates to null"
            )
