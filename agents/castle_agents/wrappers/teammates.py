"""One seat beside given partners: how they are seated, and either game as a single-agent Gymnasium env."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Literal, get_args

import gymnasium
import numpy as np
from numpy.typing import NDArray
from pettingzoo import AECEnv

from castle_agents.networks.weights_file import BEST_WEIGHTS
from castle_agents.teams.loading import NETWORKS, network_folder
from castle_agents.teams.names import PolicyName, read_name
from castle_agents.teams.partners import Partner, partners_in
from castle_agents.teams.seating import Pool, drawn
from castle_agents.teams.team import Team
from castle_agents.user_code import trusting
from castle_env.arguments import one_of, whole_number
from castle_env.envs.aec import DarkCastleEnv
from castle_env.errors import CastleError
from castle_env.games import Batch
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


def held_out_partners(policies: Sequence[Any]) -> list[str]:
    """The partners of the test set that are among these policies, under whichever name."""
    names = [each for name in map(read_name, policies) for each in name.pool() or [name]]
    return list(dict.fromkeys(partner.spec for name in names for partner in _test_partners_in(name)))


def _test_partners_in(name: PolicyName) -> list[Partner]:
    if name.built_in == "heuristic" and name.ending == "silent":
        return [partner for partner in partners_in("test") if partner.silent and not partner.file]
    file = (network_folder(name.built_in, PRIVATE) if name.built_in in NETWORKS else name.path or Path()).resolve()
    files = file, file / BEST_WEIGHTS
    return [partner for partner in partners_in("test") if partner is name.partner or partner.file in files]


class OneSeat(ABC):
    """A learner's seat beside teammates, in the games of `batch`. A subclass plays the actions and deals the games."""

    batch: Any

    @abstractmethod
    def _advance(self, rows: NDArray[np.intp], actions: Any) -> None:
        """Take an action for the seat that is asked next in each of these games."""

    @abstractmethod
    def _deal_next(self, where: NDArray[np.bool_]) -> None:
        """Start the next game in the marked rows."""

    def _in_play(self) -> NDArray[np.bool_]:
        """The games in which teammates may go on."""
        return ~self.batch.finished

    def _seat_teammates(
        self, policies: Sequence[Any], seat: Seat, draw: Draw, seed: int = 0, stand_in: str | None = "random"
    ) -> None:
        """The team need never be asked for the learner's seat, so the cheapest policy stands in there."""
        settings = self.batch.settings
        if settings.is_private and (held_out := held_out_partners(policies)):
            warnings.warn(
                f"these teammates include the test set's {', '.join(held_out)}, so a score from `--partners test` "
                "would not be held out; train beside partners/train",
                stacklevel=1,
            )
        self._seat = seat
        team = seated(policies, draw, settings.sizes[-1], seat, stand_in)
        self._team = Team(team, seed, settings=settings, version=self.batch.version)

    def _seats(self) -> NDArray[np.int64]:
        return learners_seats(self.batch, self._seat)

    def _begin(self, dealt: NDArray[np.bool_]) -> None:
        """Play new games up to the learner's first decision. One that ends before it is passed over."""
        for _ in range(MAX_GAMES_UNASKED):
            self._team.reset(dealt)
            self._let_teammates_play()
            dealt = ~self._in_play()
            if not dealt.any():
                return
            self._deal_next(dealt)
        raise CastleError(f"the learner's seat, {self._seat}, had no decision in {MAX_GAMES_UNASKED} games")

    def _play(self, actions: Any) -> None:
        """Take the learner's action in each game, and play on until it is asked again or the game is over."""
        self._team.watch(self.batch)
        self._answer(np.arange(len(self.batch)), actions)

    def _answer(self, rows: NDArray[np.intp], actions: Any) -> None:
        before = self.batch.select(np.arange(len(self.batch)))
        self._advance(rows, actions)  # first, since it may refuse them
        self._team.witness(before, rows, actions)
        self._let_teammates_play()

    def _let_teammates_play(self) -> None:
        seats = self._seats()
        while len(rows := np.flatnonzero(self._in_play() & (self.batch.seats != seats))):
            self._advance(rows, self._team.act(self.batch, rows))


class WithTeammates(OneSeat, gymnasium.Env[Any, Any]):
    """One seat beside given partners, as a Gymnasium env.

    A step lasts until that seat is asked again, and earns all that happens meanwhile.
    """

    def __init__(
        self, env: Any, teammates: Any, *, seat: Seat = 0, draw: Draw = "none", trust: str | Iterable[str] = ()
    ) -> None:
        """Seat the teammates.

        Args:
            env: An AEC env of either game.
            teammates: One or a list. Each is a spec as for `load`, a policy object or a folder of runs. In the private
                game, an object that fills several seats is copied for each, so later changes to it reach only one.
            seat: The learner's seat, from 0. With `"any"`, each game draws it.
            draw: `"none"` fills the other seats with the list in order. `"team"` draws one policy for them all in each
                game, and `"each"` draws one for each seat.
            trust: The module:name of a network of the user's own, which a run may then import.

        Raises:
            CastleError: For another form of env, for teammates that do not fit its seats or its game, or for
                an object that would play several private seats and cannot be copied.
        """
        if not (isinstance(env, AECEnv) and isinstance(env.unwrapped, DarkCastleEnv)):
            raise CastleError(f"WithTeammates takes an AEC env, such as dark_castle_v1.env(), not {type(env).__name__}")
        policies = list(teammates) if isinstance(teammates, list | tuple) else [teammates]
        size = env.max_num_agents
        one_of("draw", draw, get_args(Draw))
        if not policies or (draw == "none" and len(policies) >= size):
            raise CastleError(f"{len(policies)} teammates for {size - 1} other seats; to draw among them, set `draw`")
        self.env = env
        self._agent = env.possible_agents[0]
        self._reward = 0.0
        seat = "any" if isinstance(seat, str) and seat == "any" else whole_number("seat", seat, 0, size - 1)
        with trusting(trust):
            self._seat_teammates(policies, seat, draw)
        space = env.observation_space(self._agent)
        self.observation_space = space["observation"] if isinstance(space, gymnasium.spaces.Dict) else space
        self.action_space = env.action_space(self._agent)
        self.metadata = dict(env.metadata)
        self.render_mode = env.unwrapped.render_mode

    @property
    def batch(self) -> Any:
        return self.env.unwrapped.batch

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Any, dict[str, Any]]:
        """A game that ends before this seat's first decision is passed over."""
        self.env.reset(seed=seed, options=options)
        super().reset(seed=None if seed is None else int(seed))
        self._take_seat()
        self._begin(np.ones(1, bool))
        return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._reward = 0.0
        self._play([action])
        observation, info = self._show()
        return observation, self._reward, *self._endings(), info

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

    def _advance(self, rows: NDArray[np.intp], actions: Any) -> None:
        self.env.step(actions[0])
        self._reward += float(self.env.rewards[self._agent])

    def _deal_next(self, where: NDArray[np.bool_]) -> None:
        self.env.reset()
        self._take_seat()

    def _in_play(self) -> NDArray[np.bool_]:
        return np.array([not any(self._endings())])  # a wrapper may end a game that the batch would go on with

    def _take_seat(self) -> None:
        self._agent = self.env.possible_agents[self._seats()[0]]

    def _endings(self) -> tuple[bool, bool]:
        return self.env.terminations[self._agent], self.env.truncations[self._agent]

    def _show(self) -> tuple[Any, dict[str, Any]]:
        seen = self.env.observe(self._agent)
        info = dict(self.env.infos[self._agent])
        if isinstance(seen, dict):
            return seen["observation"], info | {"action_mask": seen["action_mask"]}
        return seen, info
