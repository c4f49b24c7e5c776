"""One seat beside given partners: how they are seated, and either game as a single-agent Gymnasium env."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from castle_agents.evaluation.team import Pool, Team
from castle_agents.policies.user_code import trusting
from castle_env.arguments import one_of, whole_number
from castle_env.envs.aec import DarkCastleEnv
from castle_env.errors import CastleError

Draw = Literal["none", "team", "each"]
MAX_GAMES_UNASKED = 1000


def seated(policies: Sequence[Any], draw: Draw, size: int, seat: int, learner: Any) -> list[Any]:
    """What a `Team` takes: the learner in its seat, and in each other seat a teammate or a pool to draw one from."""
    others = range(size - 1)
    if draw == "none":
        team = [policies[place % len(policies)] for place in others]
    else:
        team = [Pool(tuple(policies), place * (draw == "each")) for place in others]
    return [*team[:seat], learner, *team[seat:]]


class WithTeammates(gymnasium.Env[Any, Any]):
    """One seat beside given partners, as a Gymnasium env.

    A step lasts until that seat is asked again, and earns all that happens meanwhile.
    """

    def __init__(
        self, env: Any, teammates: Any, *, seat: int = 0, draw: Draw = "none", trust: str | Iterable[str] = ()
    ) -> None:
        """Seat the teammates.

        Args:
            env: An AEC env of either game.
            teammates: One or a list. Each is a spec as for `load`, a policy object or a folder of runs.
            seat: The learner's seat, from 0.
            draw: `"none"` fills the other seats with the list in order. `"team"` draws one policy for them all in each
                game, and `"each"` draws one for each seat.
            trust: The module:name of a network of the user's own, which a run may then import.

        Raises:
            CastleError: For another form of env, or teammates that do not fit its seats or its game.
        """
        if not (isinstance(env, AECEnv) and isinstance(env.unwrapped, DarkCastleEnv)):
            raise CastleError(f"WithTeammates takes an AEC env, such as dark_castle_v0.env(), not {type(env).__name__}")
        policies, size = list(teammates) if isinstance(teammates, list | tuple) else [teammates], env.max_num_agents
        one_of("draw", draw, get_args(Draw))
        if not policies or (draw == "none" and len(policies) >= size):
            raise CastleError(f"{len(policies)} teammates for {size - 1} other seats; to draw among them, set `draw`")
        self.env, self._agent = env, env.possible_agents[whole_number("seat", seat, 0, size - 1)]
        # The team is never asked for the learner's seat, so any policy can stand there.
        with trusting(trust):
            self._team = Team(seated(policies, draw, size, seat, "random"), settings=self.batch.settings, live=True)
        space = env.observation_space(self._agent)
        self.observation_space = space["observation"] if isinstance(space, gymnasium.spaces.Dict) else space
        self.action_space = env.action_space(self._agent)
        self.metadata, self.render_mode = dict(env.metadata), env.unwrapped.render_mode

    @property
    def batch(self) -> Any:
        return self.env.unwrapped.batch

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """A game that ends before this seat's first decision is passed over."""
        self.env.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        for _ in range(MAX_GAMES_UNASKED):
            self._team.reset([True])
            self._let_teammates_play()
            if not any(self._endings()):
                return self._show()
            self.env.reset()
        raise CastleError(f"{self._agent} had no decision in {MAX_GAMES_UNASKED} games")

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._team.watch(self.batch)
        before = self.batch.select([0])
        self.env.step(action)
        self._team.witness(before, [0], [action])
        reward = float(self.env.rewards[self._agent]) + self._let_teammates_play()
        observation, info = self._show()
        return observation, reward, *self._endings(), info

    def action_masks(self) -> NDArray[np.bool_]:
        """The seat's legal actions as bools, under the name that sb3-contrib looks for."""
        return self._show()[1]["action_mask"].astype(bool)

    def prompt(self, *, history: bool = False) -> Any:
        """This seat's decision in words, as the AEC env's `prompt` gives it."""
        return self.env.unwrapped.prompt(self._agent, history=history)

    def render(self) -> Any:
        return self.env.render()

    def close(self) -> None:
        self.env.close()

    def _let_teammates_play(self) -> float:
        reward = 0.0
        while self.env.agent_selection != self._agent and not any(self._endings()):
            self.env.step(int(self._team.act(self.batch, [0])[0]))
            reward += float(self.env.rewards[self._agent])
        return reward

    def _endings(self) -> tuple[bool, bool]:
        return self.env.terminations[self._agent], self.env.truncations[self._agent]

    def _show(self) -> tuple[Any, dict[str, Any]]:
        seen, info = self.env.observe(self._agent), dict(self.env.infos[self._agent])
        return (
            (seen["observation"], info | {"action_mask": seen["action_mask"]})
            if isinstance(seen, dict)
            else (seen, info)
        )
