"""One seat beside given partners: how they are seated, and either game as a single-agent Gymnasium env."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from castle_agents.networks.weights_file import BEST_WEIGHTS
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.teams.loading import (
    NETWORKS,
    built_in_name,
    network_folder,
    partner_named,
    path_of,
    pool_in,
    split_ending,
)
from castle_agents.teams.partners import Partner, partners_in
from castle_agents.teams.seating import Pool, drawn
from castle_agents.teams.team import Team
from castle_agents.user_code import trusting
from castle_env.arguments import one_of, whole_number
from castle_env.envs.aec import DarkCastleEnv
from castle_env.errors import CastleError
from castle_env.games import Batch, Settings
from castle_env.turns import PRIVATE

Draw = Literal["none", "team", "each"]
Seat = int | Literal["any"]
MAX_GAMES_UNASKED = 1000
_SEAT_SALT = 0x5EA7  # sets the draw of the learner's seat apart from those of its teammates


def seated(policies: Sequence[Any], draw: Draw, size: int, seat: Seat, learner: Any = None) -> list[Any]:
    """What a `Team` takes: the learner in its seat, and in each other seat a teammate or a pool to draw one from.

    Without a `learner`, its seat goes to the first teammate, who can then be asked what it would do there.
    """
    if seat == "any":
        by_learners_seat = [seated(policies, draw, size, each, learner) for each in range(size)]
        return [Pool(tuple(map(_as_pool, entries)), _SEAT_SALT) for entries in zip(*by_learners_seat, strict=True)]
    others = range(max(size - 1, 1))
    if draw == "none":
        team = [policies[place % len(policies)] for place in others]
    else:
        team = [Pool(tuple(policies), place * (draw == "each")) for place in others]
    return [*team[:seat], team[0] if learner is None else learner, *team[seat:]][:size]


def _as_pool(entry: Any) -> Pool:
    """A pool takes in all that a folder of runs holds, so each needs one of its own to count as one choice."""
    return entry if isinstance(entry, Pool) else Pool((entry,))


def learners_seats(batch: Batch, seat: Seat) -> NDArray[np.int64]:
    """Where the learner sits in each game."""
    return drawn(batch, _SEAT_SALT, batch.settings.sizes[-1]) if seat == "any" else np.full(len(batch), seat)


def warn_of_test_partners(policies: Sequence[Any], settings: Settings) -> None:
    """Warn if a learner is to train beside any team of the test set, under whichever name."""
    specs = [each for given in policies for each in pool_in(given) or [given]] if settings.is_private else []
    if held_out := list(dict.fromkeys(partner.spec for spec in specs for partner in _test_partners_in(spec))):
        warnings.warn(
            f"these teammates include the test set's {', '.join(held_out)}, so a score from `--partners test` would "
            "not be held out; train beside partners/train",
            stacklevel=1,
        )


def _test_partners_in(given: Any) -> list[Partner]:
    spec = given.name if isinstance(given, LoadedPolicy) else given
    if not isinstance(spec, str | os.PathLike):
        return []
    base, ending = split_ending(spec)
    name, path = built_in_name(base), path_of(base)
    if name == "heuristic" and (ending or "").lower() == "silent":
        return [partner for partner in partners_in("test") if partner.silent and not partner.file]
    file = (network_folder(name, PRIVATE) if name in NETWORKS else path or Path()).resolve()
    files = file, file / BEST_WEIGHTS
    return [partner for partner in partners_in("test") if partner is partner_named(base) or partner.file in files]


class WithTeammates(gymnasium.Env[Any, Any]):
    """One seat beside given partners, as a Gymnasium env.

    A step lasts until that seat is asked again, and earns all that happens meanwhile.
    """

    def __init__(
        self, env: Any, teammates: Any, *, seat: Seat = 0, draw: Draw = "none", trust: str | Iterable[str] = ()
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
        self.env = env
        self._seat: Seat = "any" if isinstance(seat, str) and seat == "any" else whole_number("seat", seat, 0, size - 1)
        self._agent = env.possible_agents[0 if self._seat == "any" else self._seat]
        warn_of_test_partners(policies, self.batch.settings)
        # The team is never asked for the learner's seat, so any policy can stand there.
        with trusting(trust):
            seats = seated(policies, draw, size, self._seat, "random")
            self._team = Team(seats, settings=self.batch.settings, live=True)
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
            self._agent = self.env.possible_agents[learners_seats(self.batch, self._seat)[0]]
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
        """This seat's decision in words, for a language model.

        Args:
            history: Whether it also tells the game so far, as this seat saw it.

        Returns:
            A `Prompt`.
        """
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
