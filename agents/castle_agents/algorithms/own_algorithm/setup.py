"""What a user's algorithm is handed: its run's game, network, budget and checkpoint."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
import torch
from gymnasium.vector import AutoresetMode

from castle_agents.algorithms.common import torch_setup
from castle_agents.algorithms.common.config import MAX_ENVS
from castle_agents.algorithms.games.groups import AskedSeat, EverySeat
from castle_agents.algorithms.games.training_games import TrainingGames
from castle_agents.algorithms.own_algorithm.config import OwnAlgorithmConfig
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.warm_start import start_from
from castle_agents.runs.checkpoint import Checkpoint, TrainerState
from castle_env.arguments import whole_number
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.vector import DarkCastleVectorEnv
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack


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

    def __init__(self, config: OwnAlgorithmConfig, pack: Pack, checkpoint: Checkpoint | None) -> None:
        self._config = config
        self._pack = pack
        self._checkpoint = checkpoint
        self._networks_made = 0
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

    def make_games(self, num_envs: int, *, every_seat: bool = False, progress_reward: float = 0.0) -> TrainingGames:
        """Deal the config's games as the built-in algorithms play them. They need no reset, and count their own wins.

        Args:
            num_envs: How many games are played side by side.
            every_seat: Whether every seat answers at each step. Otherwise a step is the decision of the seat asked.
            progress_reward: What clearing the whole castle earns, card by card, on top of 1 for the escape.

        Returns:
            The games.
        """
        count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
        kind = EverySeat if every_seat else AskedSeat
        return TrainingGames(self._config, self._pack, count, self._checkpoint, kind, progress_reward=progress_reward)

    def make_env(self, num_envs: int, **arguments: Any) -> DarkCastleVectorEnv:
        """Make the config's game, in the form in which a step is the decision of the seat that is asked.

        Args:
            num_envs: How many games it plays side by side. One that ends is dealt again in the same step.
            **arguments: Any others that the env takes, such as `reward="progress"`.

        Returns:
            A Gymnasium vector env, as from `gymnasium.make_vec`.
        """
        game = self._config.game
        own = game.arguments(self._pack, game.party_sizes[0]) | game.party
        return DarkCastleVectorEnv(num_envs, **{"autoreset_mode": AutoresetMode.SAME_STEP, **own, **arguments})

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
        game = self._config.game
        if len(game.party_sizes) > 1:
            raise CastleError("game.num_players: a multi-agent env has a fixed set of agents, so give one party size")
        return DarkCastleMultiAgentEnv(num_envs, **game.arguments(self._pack, game.party_sizes[0]) | arguments)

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
            start_from(config.first_weights, [network])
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
