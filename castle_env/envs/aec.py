"""The turn-based PettingZoo env."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pettingzoo import AECEnv

from castle_env.envs.common import GAME_OVER
from castle_env.envs.seats import Seats
from castle_env.errors import CastleError, IllegalActionError
from castle_env.versions.v0.kernels import RUNNING


class DarkCastleEnv(Seats, AECEnv):
    """One decision at a time, by whichever seat the game asks."""

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.match.reset(seed, options)
        self.agents = self.possible_agents[:]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._skip_agent_selection = None
        self._rewarded = False
        self._report()
        self._hand_over()

    def observe(self, agent: str) -> Any:
        observation, mask = self.match.observe(self._seat_of(agent))
        return observation if self.flat else {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.match.require_game()
        if not self.agents:
            raise CastleError(GAME_OVER)
        observation, reward, terminated, truncated, info = super().last(observe)
        return observation, reward, terminated, truncated, dict(info)  # `infos` outlives a step, and trainers edit it

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        self.match.require_game()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        match = self.match
        if match.status != RUNNING and self.agents:
            if action is not None:
                raise IllegalActionError(f"the game is over, so {self.agent_selection} must step None, not {action!r}")
            self._was_dead_step(action)
            return
        illegal_actions = match.illegal_actions
        reward = match.step(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        # Most steps change no reward, flag or info, and leaving those dicts alone is most of this env's speed.
        if reward or self._rewarded:
            self._rewarded = reward != 0
            self.rewards = dict.fromkeys(self.agents, reward)
            self._accumulate_rewards()
        if self.flat or match.status != RUNNING or match.illegal_actions != illegal_actions:
            self._report()
        self._hand_over()

    def _report(self) -> None:
        self.terminations = dict.fromkeys(self.agents, self.match.terminated)
        self.truncations = dict.fromkeys(self.agents, self.match.truncated)
        self.infos = self._new_infos()
        if self.flat:
            for seat, agent in enumerate(self.agents):
                self.infos[agent]["action_mask"] = self.match.observe(seat)[1]

    def _hand_over(self) -> None:
        self.agent_selection = self.possible_agents[self.match.seat]
        if self.render_mode == "human":
            self.render()
