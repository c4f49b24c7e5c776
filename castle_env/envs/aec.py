"""The turn-based PettingZoo env."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from pettingzoo import AECEnv

from castle_env.envs.common import GAME_OVER
from castle_env.envs.match import RUNNING
from castle_env.envs.rendering import ON_EVERY_STEP
from castle_env.envs.seats import Seats
from castle_env.errors import CastleError, IllegalActionError

Infos = dict[str, dict[str, Any]]


class DarkCastleEnv(Seats, AECEnv):
    """The turn-based PettingZoo env (AEC). Each step is one decision, by whichever seat the game asks.

    A wrapper may edit its dicts. `rewards` and `infos` describe one step, and are new after each. A flag that is set in
    `terminations` or `truncations` stays set.
    """

    _infos: Infos | None = None

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal a new game.

        Args:
            seed: From 0 to `2**64 - 1`. Without one, the env deals the next episode of its last seed.
            options: `"index"` and `"episode"` pick one of that seed's games. Both start at 0.
        """
        self.match.reset(seed, options)
        self.agents = agents = self.possible_agents[:]
        self._no_rewards = dict.fromkeys(agents, 0.0)
        self.rewards, self._cumulative_rewards = self._no_rewards.copy(), self._no_rewards.copy()
        self.terminations, self.truncations = dict.fromkeys(agents, False), dict.fromkeys(agents, False)
        self._infos = self._skip_agent_selection = None
        self.agent_selection = agents[self.match.seat]
        if self.render_mode in ON_EVERY_STEP:
            self.render()

    @property
    def infos(self) -> Infos:
        # Made on demand, since most steps' infos are never read.
        if self._infos is None:
            self._infos = {agent: self._new_info(self._seats[agent]) for agent in self.agents}
        return self._infos

    @infos.setter
    def infos(self, infos: Infos) -> None:
        self._infos = infos

    def _new_info(self, seat: int) -> dict[str, Any]:
        info = self.match.info(seat)
        if self.flat:
            info["action_mask"] = self.match.mask(seat)
        return info

    def observe(self, agent: str) -> Any:
        observation, mask = self.match.observe(self._seat_of(agent))
        return observation if self.flat else {"observation": observation, "action_mask": mask}

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """What the agent that is asked needs for its decision.

        Args:
            observe: Whether to make the observation. If not, None takes its place.

        Returns:
            The observation, the agent's reward since it last acted, `terminated`, `truncated` and the info. The
            observation is a dict with the arrays `"observation"` and `"action_mask"`.
        """
        if not self.agents:
            raise self._no_game()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.match.info(self._seats[agent]) if self._infos is None and not self.flat else dict(self.infos[agent]),
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterable[str]:
        self.match.require_game()
        return super().agent_iter(max_iter)

    def step(self, action: Any) -> None:
        """Play the decision of the agent that is asked, and then the dice and any forced moves.

        Args:
            action: An action's number. Once the game is over, each agent steps None.

        Raises:
            IllegalActionError: For what is no action's number, and for a masked action if the env is `strict`.
        """
        if not self.agents:
            raise self._no_game()
        match, agent = self.match, self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:
            self._leave(action)
            return
        reward = match.step(action)
        self._cumulative_rewards[agent], self._infos = 0.0, None
        if reward:
            self.rewards = dict.fromkeys(self.agents, reward)
            self._accumulate_rewards()
        else:
            self.rewards = self._no_rewards.copy()
        if match.status != RUNNING:
            self.terminations = {each: flag or match.terminated for each, flag in self.terminations.items()}
            self.truncations = {each: flag or match.truncated for each, flag in self.truncations.items()}
        self.agent_selection = self.possible_agents[match.seat]
        if self.render_mode in ON_EVERY_STEP:
            self.render()

    def _leave(self, action: Any) -> None:
        if action is not None:
            raise IllegalActionError(f"the game is over, so {self.agent_selection} must step None, not {action!r}")
        # The game cannot go on with an empty seat, so a wrapper that ends it for one agent cuts it short for the rest.
        self.truncations = {each: flag or not self.terminations[each] for each, flag in self.truncations.items()}
        # PettingZoo empties these in place, and the user may have kept the last step's.
        self.rewards, self.terminations, self._infos = {**self.rewards}, {**self.terminations}, {**self.infos}
        self.agents = self.agents[:]
        self._was_dead_step(None)

    def _no_game(self) -> CastleError:
        self.match.require_game()
        return CastleError(GAME_OVER)
