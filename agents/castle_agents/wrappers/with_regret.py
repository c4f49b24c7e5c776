"""A reward without luck, for every form of env: minus the win probability that each decision gave up."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any, Self

import gymnasium
import numpy as np
from gymnasium.vector import VectorEnv, VectorWrapper
from numpy.typing import ArrayLike
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from castle_agents.planning.judges import Judge
from castle_agents.wrappers.step_prices import Pricer, Prices
from castle_agents.wrappers.teammates import WithTeammates
from castle_env.envs.many_games import with_masks
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.envs.text import TextEnv, refuse_text
from castle_env.errors import CastleError
from castle_env.games import PASS, Batch

Info = dict[str, Any]


class WithRegret:
    """Wrap any env of either game, and pay minus the win probability that each step's decision gave up.

    The result is an env of the same form, whose rewards lie from -1 to 0. Its infos gain three keys. `action_costs` is
    for the decision that is now asked, with NaN where an action is illegal. `regret_share` is each seat's part of the
    last step's cost. `game_reward` is what the env itself paid.

    Args:
        env: Any of the envs, or a `WithTeammates`.
        judge: `"solver"` or `"expert"`. By default it is the solver where the game fits it.

    Raises:
        CastleError: If `env` is not one of this package's.
        TooLargeError: If the solver is named, and the game is too large for it.
    """

    env: Any

    def __new__(cls, env: Any = None, judge: str | Judge | None = None) -> Any:
        if cls is not WithRegret:
            return super().__new__(cls)
        if isinstance(env, TextEnv):
            return env.with_inner(lambda inner: WithRegret(inner, judge))
        refuse_text(env, "WithRegret")
        if isinstance(env, WithTeammates):  # the teammates' steps are priced too, so this goes inside
            seat = object.__new__(type(env))
            vars(seat).update(vars(env), env=WithRegret(env.env, judge))
            return seat
        return super().__new__(_form_for(env))

    def __init__(self, env: Any, judge: str | Judge | None = None) -> None:
        super().__init__(env)  # type: ignore[call-arg]
        self._pricer = Pricer(env.unwrapped.batch.settings, judge)

    @property
    def judge(self) -> Judge:
        """Who prices the decisions. Its `name` is `solver` or `expert`, and other wrappers may share it."""
        return self._pricer.judge

    def _prices(self) -> Prices:
        return self._pricer.prices(self.env.unwrapped.batch)

    def _prices_if_dealt(self) -> Any:
        """Before a step. Where no game has been dealt, the env's own step is about to say so."""
        return self._prices() if self.env.unwrapped.batch.games["size"].all() else None


def _form_for(env: Any) -> Any:
    bare = getattr(env, "unwrapped", None)
    if isinstance(bare, WithTeammates):
        raise CastleError("WithRegret goes directly round WithTeammates, or round the AEC env inside it")
    forms: dict[type, Any] = {AECEnv: _Aec, ParallelEnv: _Parallel, gymnasium.Env: _Gymnasium}
    forms[VectorEnv] = _EverySeat if isinstance(bare, DarkCastleMultiAgentEnv) else _Vector
    for kind, form in forms.items():
        if isinstance(env, kind) and isinstance(getattr(bare, "batch", None), Batch):
            return form
    advice = "; wrap each env before it is batched by another library" if isinstance(env, VectorEnv) else ""
    raise CastleError(f"WithRegret takes one of the Dark Castle envs, not {type(env).__name__}{advice}")


def _reward(cost: Any) -> Any:
    return 0.0 - cost  # unlike a minus sign, this gives no negative zero


class _OneGame(WithRegret):
    def clone(self, seed: int | None = None) -> Self:
        """As the env's `clone`. The clone pays regret too, and shares the judge."""
        match = self.env.unwrapped.match
        match.require_game()
        twin = copy.deepcopy(self)
        twin.env.unwrapped.match.fork(match, seed)
        return twin


class _Aec(_OneGame, BaseWrapper):
    """Pays for a simultaneous step once its last answer is in, so that no reward gives an answer away.

    Like the reward that `last()` gives, an agent's share and game reward are those since it last acted.
    """

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self.env.reset(seed=seed, options=options)
        self._regrets, self._shares, self._game_rewards = np.zeros((3, len(self.env.possible_agents)))
        self._inform()

    def step(self, action: Any) -> None:
        env = self.env
        prices = self._prices_if_dealt()
        actions_before = env.unwrapped.batch.actions_taken[0]
        seat = env.unwrapped.match.seat
        env.step(action)
        if env.unwrapped.batch.actions_taken[0] == actions_before:  # an agent left, or an inner wrapper refused
            return
        regret = prices.of_answer([action])[1]
        self._regrets[seat] = self._shares[seat] = self._game_rewards[seat] = 0
        self._regrets += regret.team[0]
        self._shares += regret.shares[0]
        for seat, agent in enumerate(env.possible_agents):
            self._game_rewards[seat] += env.rewards[agent]
            env.rewards[agent] = _reward(float(regret.team[0]))
            env._cumulative_rewards[agent] = _reward(float(self._regrets[seat]))
        self._inform()

    def _inform(self) -> None:
        costs = self._prices().by_seat[0]
        for seat, agent in enumerate(self.env.possible_agents):
            earned = {"regret_share": float(self._shares[seat]), "game_reward": float(self._game_rewards[seat])}
            self.env.infos[agent].update(earned, action_costs=costs[seat].copy())


class _Parallel(_OneGame, BaseParallelWrapper):
    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        observations, infos = self.env.reset(seed=seed, options=options)
        for info, costs in zip(map(infos.get, self.env.possible_agents), self._prices().by_seat[0], strict=True):
            info["action_costs"] = costs.copy()
            if "is_success" in info:  # which a reset leaves out where SuperSuit would write it over the last step's
                info.update(regret_share=0.0, game_reward=0.0)
        return observations, infos

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Info]:
        agents = self.env.possible_agents
        prices = self._prices_if_dealt()
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        regret = prices.of_step([[int(actions.get(agent, PASS)) for agent in agents]])
        for agent, share, costs in zip(agents, regret.shares[0], self._prices().by_seat[0], strict=True):
            infos[agent].update(action_costs=costs.copy(), regret_share=float(share), game_reward=rewards[agent])
        return observations, dict.fromkeys(agents, _reward(float(regret.team[0]))), terminations, truncations, infos


class _PassesOn(WithRegret):
    """Gymnasium's wrappers hide an env's own members, such as `action_masks` and `state`."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "env":
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return getattr(self.env if hasattr(self.env, name) else self.env.unwrapped, name)


class _Gymnasium(_OneGame, _PassesOn, gymnasium.Wrapper, gymnasium.utils.RecordConstructorArgs):
    """Pays for each seat's answer at once: the reward is minus that action's entry in the last `action_costs`."""

    def __init__(self, env: Any, judge: str | Judge | None = None) -> None:
        super().__init__(env, judge)
        gymnasium.utils.RecordConstructorArgs.__init__(self, judge=self.judge.name)  # for `gymnasium.make(env.spec)`

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        prices = self._prices()
        info.update(regret_share=np.zeros(prices.answers.shape[1]), game_reward=0.0)
        return observation, info | {"action_costs": prices.of_next_seat[0].copy()}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        prices = self._prices_if_dealt()
        observation, reward, terminated, truncated, info = self.env.step(action)
        cost, regret = prices.of_answer([int(action)])
        info.update(regret_share=regret.shares[0], game_reward=reward)
        info["action_costs"] = self._prices().of_next_seat[0].copy()
        return observation, _reward(float(cost[0])), terminated, truncated, info


class _ManyGames(_PassesOn, VectorWrapper):
    def reset(self, *, seed: Any = None, options: dict[str, Any] | None = None) -> tuple[Any, Info]:
        observations, info = self.env.reset(seed=seed, options=options)
        shares = np.zeros(self._prices().answers.shape)
        return observations, self._informed(info, shares, np.zeros(self.num_envs))

    def _informed(self, info: Info, shares: Any, game_rewards: Any) -> Info:
        earned = {"regret_share": shares, "game_reward": game_rewards}
        if "final_info" in info:
            info["final_info"] |= with_masks(copy.deepcopy(earned), info["_final_info"])
        return info | with_masks({"action_costs": self._action_costs().copy(), **earned}, np.ones(self.num_envs, bool))

    def _action_costs(self) -> Any:
        raise NotImplementedError


class _Vector(_ManyGames):
    """As `_Gymnasium`, for a batch. A game that is not stepped, or only dealt again, costs nothing."""

    def step(self, actions: ArrayLike, where: ArrayLike | None = None) -> tuple[Any, Any, Any, Any, Info]:
        prices = self._prices_if_dealt()
        going = ~self.env.unwrapped.batch.finished
        stepped = self.env.step(actions) if where is None else self.env.step(actions, where)
        observations, rewards, terminated, truncated, info = stepped
        counts = going if where is None else going & np.asarray(where)
        costs, regret = prices.of_answer(actions)
        info = self._informed(info, regret.where(counts).shares, rewards)
        return observations, _reward(costs * counts), terminated, truncated, info

    def _action_costs(self) -> Any:
        return self._prices().of_next_seat


class _EverySeat(_ManyGames):
    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, Info]:
        prices = self._prices_if_dealt()
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        regret = prices.of_step(actions)
        return observations, _reward(regret.team), terminated, truncated, self._informed(info, regret.shares, rewards)

    def _action_costs(self) -> Any:
        return self._prices().by_seat
