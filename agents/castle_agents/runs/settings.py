"""The sections of a training config, with their limits."""

from __future__ import annotations

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from castle_agents.runs.schedule import Schedule, Share, within
from castle_env.documents import Model, Problems, check
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT, MAX_PLAYERS

MAX_STEPS = 10**12
MAX_ENVS = 65_536
MAX_ROLLOUT = 2**21  # decisions; their observations take about 2 GB
MAX_WIDTH = 2048
MAX_LAYERS = 8
MAX_RUNNERS = 1024
MAX_PORT = 65_535

Seed = Annotated[int, Field(ge=0, lt=2**32)]
PartySize = Annotated[int, Field(ge=1, le=MAX_PLAYERS)]
Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_WIDTH)], ...], Field(max_length=MAX_LAYERS)]


class Game(Model):
    """The game that is trained for and evaluated on."""

    pack: str = "standard"
    num_players: Annotated[tuple[PartySize, ...], Field(min_length=1, max_length=MAX_PLAYERS)] | None = None
    characters: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_PLAYERS)] | None = None
    health: Annotated[int, Field(ge=1, le=MAX_AMOUNT)] | None = None
    chapters: Annotated[int, Field(ge=0, le=MAX_DEALT)] | None = None

    @property
    def party_sizes(self) -> tuple[int, ...]:
        return (len(self.characters),) if self.characters else tuple(sorted(set(self.num_players or [2])))

    @property
    def party(self) -> dict[str, Any]:
        """The argument that gives a Gymnasium env this party."""
        return {"characters": list(self.characters)} if self.characters else {"num_players": list(self.party_sizes)}

    @check
    def _party_is_given_once(self) -> Problems:
        if self.characters and self.num_players and set(self.num_players) != {len(self.characters)}:
            yield "num_players", f"`characters` makes a party of {len(self.characters)}; set num_players to null"


class SeatEncoder(Model):
    """The widths of a first stage that reads every seat with the same weights."""

    table: int = Field(default=128, ge=1, le=MAX_WIDTH)
    seat: int = Field(default=64, ge=1, le=MAX_WIDTH)


class Network(Model):
    """The widths of the hidden layers: the shared ones feed both the policy's and the value's."""

    seat_encoder: SeatEncoder | None = None
    shared: Widths = ()
    policy: Widths = (128, 128)
    value: Widths = (128, 128)
    activation: Literal["relu", "tanh"] = "relu"


class PPO(Model):
    num_envs: int = Field(default=512, ge=1, le=MAX_ENVS)
    rollout_steps: int = Field(default=64, ge=1, le=MAX_ROLLOUT)
    batch_size: int = Field(default=2048, ge=2, le=65_536)
    epochs: int = Field(default=2, ge=1, le=100)
    keep: float = Field(default=1.0, ge=0.01, le=1)
    """The share of a rollout that an epoch learns from. The decisions that teach most are likeliest to be in it."""
    optimizer: Literal["adam", "soap"] = "adam"
    learning_rate: Annotated[float | Schedule, within(0, 1)] = 1e-3
    entropy: Annotated[float | Schedule, within(0, 10)] = 0.01
    clip: Annotated[float | Schedule, within(0, 1)] = 0.2
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    value_lambda: Share | None = None
    """The lambda of the value's targets, where it is to differ from that of the advantages."""
    value_weight: float = Field(default=0.5, ge=0, le=1000)
    max_grad_norm: float = Field(default=0.5, gt=0, le=1e6)
    target_kl: Annotated[float, Field(gt=0, le=1000)] | None = None

    @property
    def rollout_size(self) -> int:
        return self.num_envs * self.rollout_steps

    @check
    def _rollout_fits_in_memory(self) -> Problems:
        if self.rollout_size > MAX_ROLLOUT:
            yield (
                "rollout_steps",
                f"num_envs x rollout_steps is {self.rollout_size:,}, over the limit of {MAX_ROLLOUT:,}",
            )


class Curriculum(Model):
    """Easier games for training. Evaluation never uses them."""

    extra_health: Annotated[float | Schedule, within(-MAX_AMOUNT, MAX_AMOUNT)] = 0
    chapters: Annotated[float | Schedule, within(0, MAX_DEALT)] | None = None


class Variation(Model):
    """A share of the envs plays altered copies of the pack, so that the policy has to read the cards."""

    share: Share = 0.0
    packs: int = Field(default=2, ge=1, le=64)
    nudge: Share = 0.3
    invent: Share = 0.0
    """The chance that a card or an item gives way to one made at random."""
    renew_every: int = Field(default=8, ge=1, le=MAX_STEPS)


class Teammates(Model):
    """Train one seat only. The policies fill the other seats in order, and start over if there are too few."""

    policies: Annotated[tuple[str, ...], Field(min_length=1, max_length=MAX_PLAYERS - 1)]
    seat: int = Field(default=0, ge=0, lt=MAX_PLAYERS)

    def by_seat(self, party_size: int, learner: Any) -> list[Any]:
        team = [self.policies[index % len(self.policies)] for index in range(party_size - 1)]
        return [*team[: self.seat], learner, *team[self.seat :]]


def _names_code(text: str) -> str:
    if not re.fullmatch(r"[\w.]+:\w+", text):
        raise ValueError(f"{text!r} must have the form module:name")
    return text


class Env(Model):
    """What plays the games: the compiled batch, or PettingZoo AEC envs inside the user's `module:name` wrappers."""

    kind: Literal["vector", "pettingzoo"] = "vector"
    wrappers: Annotated[tuple[Annotated[str, AfterValidator(_names_code)], ...], Field(max_length=16)] = ()

    @check
    def _wrappers_have_an_env(self) -> Problems:
        if self.wrappers and self.kind != "pettingzoo":
            yield "wrappers", "wrappers need `kind: pettingzoo`"


def _names_cluster(text: str) -> str:
    found = re.fullmatch(r"auto|([\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text, re.ASCII)
    if not found or int(found[2] or 0) > MAX_PORT:
        raise ValueError(f"{text!r} must be auto, or a Ray head's HOST:PORT")
    return text


class RLlib(Model):
    """Train with Ray RLlib."""

    policies: Literal["shared", "per_seat"] = "shared"
    runners: int = Field(default=1, ge=1, le=MAX_RUNNERS)
    """Processes that play the games. Each takes one CPU and an even share of `ppo.num_envs`."""
    address: Annotated[str, AfterValidator(_names_cluster)] | None = None
    """The cluster to join. Without one, a local Ray is started."""


class Evaluation(Model):
    every: int = Field(default=1_000_000, ge=1, le=MAX_STEPS)
    episodes: int = Field(default=2000, ge=1, le=1_000_000)
    seed: Seed = 0
