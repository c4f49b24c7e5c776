"""The Parallel PettingZoo env."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from castle_env.envs.match import RUNNING
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.envs.seats import Seats
from castle_env.errors import IllegalActionError
from castle_env.games import PASS

ByAgent = dict[str, Any]


class DarkCastleParallelEnv(Seats, ParallelEnv):
    """The Parallel PettingZoo env. Every seat acts on every step, and one that is not asked can only pass."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        """Deal a new game.

        Args:
            seed: From 0 to `2**64 - 1`. Without one, the env deals the next episode of its last seed.
            options: `"index"` and `"episode"` pick one of that seed's games. Both start at 0.

        Returns:
            The observations and the infos, each as a dict by agent.
        """
        follows_an_ending = seed is None and (self.match.terminated or self.match.truncated)
        self.match.show_every_step_to_all()
        self.match.reset(seed, options)
        self.agents = self.possible_agents[:]
        self._no_flags = dict.fromkeys(self.agents, False)
        observations, infos = self._show()
        if follows_an_ending:  # SuperSuit writes such a reset's info over that of the last step
            for info in infos.values():
                del info["illegal_actions"], info["is_success"]
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Play one step.

        Args:
            actions: An action's number for each agent. Agents that are not asked may be left out.

        Returns:
            The observations, rewards, terminations, truncations and infos, each as a dict by agent.

        Raises:
            IllegalActionError: If an agent that is asked has no action, or has a masked one in a `strict` env.
        """
        match, agents = self.match, self.possible_agents
        if match.status != RUNNING:
            match.step(None)  # raises, and says why
        asked = match.asked_seats()
        for seat in asked:
            if not (type(actions) is dict or isinstance(actions, Mapping)) or agents[seat] not in actions:
                cause = f"step takes a dict with an action for {agents[seat]}, who is asked"
                raise IllegalActionError(f"{cause}, not {actions!r}")
        checked = [PASS] * len(agents)
        for agent, action in actions.items():
            seat = self._seat_of(agent)
            checked[seat] = match.check(seat, action)
        for seat in asked:
            reward = match.take(checked[seat])
        if match.status == RUNNING:
            terminations, truncations = self._no_flags.copy(), self._no_flags.copy()
        else:
            self.agents = []
            terminations, truncations = dict.fromkeys(agents, match.terminated), dict.fromkeys(agents, match.truncated)
        observations, infos = self._show()
        return observations, dict.fromkeys(agents, reward), terminations, truncations, infos

    def _show(self) -> tuple[ByAgent, ByAgent]:
        observations: ByAgent = {}
        infos: ByAgent = {}
        match = self.match
        for agent, seat in self._seats.items():
            observation, mask = match.views[seat]
            infos[agent] = match.info(seat)
            if self.flat:
                observations[agent], infos[agent]["action_mask"] = observation.copy(), mask.copy()
            else:
                observations[agent] = {"observation": observation.copy(), "action_mask": mask.copy()}
        if self.render_mode in ON_EVERY_STEP:
            self.render()
        return observations, infos
