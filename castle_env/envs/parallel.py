"""The Parallel PettingZoo env."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from pettingzoo import ParallelEnv

from castle_env.envs.match import RUNNING
from castle_env.envs.seats import Seats, metadata_of
from castle_env.errors import IllegalActionError
from castle_env.versions import PRIVATE_V0

ByAgent = dict[str, Any]


class DarkCastleParallelEnv(Seats, ParallelEnv):
    """Every seat acts on every step. Those that are not asked have `pass` alone, and may be left out."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[ByAgent, ByAgent]:
        self.match.reset(seed, options)
        self.agents = self.possible_agents[:]
        return self._show()

    def step(self, actions: Mapping[str, Any]) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        match, agents = self.match, self.possible_agents
        if match.status != RUNNING:
            match.step(None)  # raises, and says why
        asked = [agents[seat] for seat in match.asked_seats()]
        for agent in asked:
            if not isinstance(actions, Mapping) or agent not in actions:
                raise IllegalActionError(f"step takes a dict with an action for {agent}, who is asked, not {actions!r}")
        checked = {agent: match.check(self._seat_of(agent), action) for agent, action in actions.items()}
        reward = match.step_together([checked[agent] for agent in asked])
        if match.status != RUNNING:
            self.agents = []
        observations, infos = self._show()
        terminations, truncations = dict.fromkeys(agents, match.terminated), dict.fromkeys(agents, match.truncated)
        return observations, dict.fromkeys(agents, reward), terminations, truncations, infos

    def _show(self) -> tuple[ByAgent, ByAgent]:
        observations: ByAgent = {}
        infos: ByAgent = {}
        for seat, agent in enumerate(self.possible_agents):
            observation, mask = self.match.observe(seat)
            infos[agent] = self.match.info(seat)
            if self.flat:
                observations[agent], infos[agent]["action_mask"] = observation, mask
            else:
                observations[agent] = {"observation": observation, "action_mask": mask}
        if self.render_mode == "human":
            self.render()
        return observations, infos


class PrivateParallelEnv(DarkCastleParallelEnv):
    metadata = metadata_of(PRIVATE_V0.name)
