"""The config sections that several algorithms share, with their limits."""

from __future__ import annotations

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field

from castle_agents.policies.user_code import NamedCode
from castle_agents.runs.config import MAX_STEPS, Locate, RunConfig, changed, too_many_chapters
from castle_agents.runs.schedule import Schedule, Share, ends_of, value_at, within
from castle_env.documents import Model, Problems, check
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT
from castle_env.packs.schema import Pack

MAX_ENVS = 65_536
MAX_ROLLOUT = 2**21  # decisions; their observations take about 2 GB
MAX_WIDTH = 2048
MAX_LAYERS = 8

Widths = Annotated[tuple[Annotated[int, Field(ge=1, le=MAX_WIDTH)], ...], Field(max_length=MAX_LAYERS)]


class SeatEncoder(Model):
    """The widths of a first stage that reads every seat with the same weights."""

    table: int = Field(default=128, ge=1, le=MAX_WIDTH)
    seat: int = Field(default=64, ge=1, le=MAX_WIDTH)


class Network(Model):
    """The widths of the hidden layers: the shared ones feed both the policy's and the value's."""

    module: NamedCode | None = None
    """A torch module of your own, as the first stage."""
    seat_encoder: SeatEncoder | None = None
    shared: Widths = ()
    policy: Widths = (128, 128)
    value: Widths = (128, 128)
    activation: Literal["relu", "tanh"] = "relu"

    @check
    def _has_one_first_stage(self) -> Problems:
        if self.module and self.seat_encoder:
            yield "module", "it takes the place of `seat_encoder`; set that to null"


class PPO(Model):
    """What every implementation of PPO takes."""

    num_envs: int = Field(default=512, ge=1, le=MAX_ENVS)
    rollout_steps: int = Field(default=64, ge=1, le=MAX_ROLLOUT)
    batch_size: int = Field(default=2048, ge=2, le=65_536)
    epochs: int = Field(default=2, ge=1, le=100)
    learning_rate: Annotated[float | Schedule, within(0, 1)] = 1e-3
    entropy: Annotated[float | Schedule, within(0, 10)] = 0.01
    clip: Annotated[float | Schedule, within(0, 1)] = 0.2
    gamma: Share = 1.0
    gae_lambda: Share = 0.9
    value_weight: float = Field(default=0.5, ge=0, le=1000)
    max_grad_norm: float = Field(default=0.5, gt=0, le=1e6)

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


class OwnPPO(PPO):
    """With the settings that both of our own trainers add."""

    optimizer: Literal["adam", "soap"] = "adam"
    value_lambda: Share | None = None
    """The lambda of the value's targets, where it is to differ from that of the advantages."""


class Curriculum(Model):
    """Easier games for training. Evaluation never uses them."""

    extra_health: Annotated[float | Schedule, within(-MAX_AMOUNT, MAX_AMOUNT)] = 0
    chapters: Annotated[float | Schedule, within(0, MAX_DEALT)] | None = None


class Difficulty(NamedTuple):
    health: dict[int, int]
    chapters: int


class Variation(Model):
    """A share of the envs plays altered copies of the pack, so that the policy has to read the cards."""

    share: Share = 0.0
    packs: int = Field(default=2, ge=1, le=64)
    nudge: Share = 0.3
    invent: Share = 0.0
    """The chance that a card or an item gives way to one made at random."""
    renew_every: int = Field(default=8, ge=1, le=MAX_STEPS)


class ActorCriticConfig(RunConfig):
    """A run in which some PPO trains the built-in network."""

    network: Network = Network()
    start_from: str | None = None
    """A run's folder or a weights file to take the first weights from."""
    ppo: PPO = PPO()
    progress_reward: Annotated[float | Schedule, within(0, 100)] = 1.0
    """What clearing the whole castle earns, card by card, on top of 1 for the escape."""

    costs_memory = "ppo.num_envs, ppo.rollout_steps, ppo.batch_size or the widths under `network`"
    causes_divergence = "ppo.learning_rate, or the number of layers under `network`"

    @property
    def own_code(self) -> list[str]:
        return super().own_code + ([self.network.module.name] if self.network.module else [])

    def scheduled(self, steps_done: int) -> dict[str, float]:
        """Each schedule's value, under the name that the logs give it."""
        settings = {
            "learning_rate": self.ppo.learning_rate,
            "entropy_weight": self.ppo.entropy,
            "clip": self.ppo.clip,
            "progress_weight": self.progress_reward,
        }
        return {name: value_at(setting, steps_done / self.steps) for name, setting in settings.items()}

    def with_paths(self, locate: Locate) -> Self:
        return changed(self, start_from=str(locate(self.start_from, "start_from"))) if self.start_from else self


class OwnPPOConfig(ActorCriticConfig):
    """A run in which one of our own trainers plays a batched env."""

    curriculum: Curriculum = Curriculum()

    def difficulty(self, pack: Pack, done: float) -> Difficulty:
        """That of the games which are dealt once this share of the run is over."""
        game, curriculum = self.game, self.curriculum
        extra = round(value_at(curriculum.extra_health, done))
        health = {n: min(max((game.health or full) + extra, 1), MAX_AMOUNT) for n, full in pack.castle.health.items()}
        if curriculum.chapters is not None:
            return Difficulty(health, round(value_at(curriculum.chapters, done)))
        return Difficulty(health, pack.castle.chapters if game.chapters is None else game.chapters)

    def problems_with_pack(self, pack: Pack) -> Problems:
        yield from super().problems_with_pack(pack)
        yield from too_many_chapters("curriculum.chapters", max(ends_of(self.curriculum.chapters or 0)), pack)
