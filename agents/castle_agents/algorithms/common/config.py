"""The config sections that several algorithms share, with their limits."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import Field

from castle_agents.networks.architecture import Architecture, ValueInput
from castle_agents.networks.layers import LAYER_NORM
from castle_agents.networks.seat_encoder import EncoderWidths
from castle_agents.runs.config import GameConfig, Given, Locate, RunConfig, changed, too_many_chapters
from castle_agents.runs.schedule import Scheduled, Share, ends_of, value_at, within
from castle_agents.teams.loading import NETWORKS, network_folder
from castle_agents.teams.names import read_name
from castle_agents.user_code import Code
from castle_env.documents import Integer, Keyword, Model, Number, Problems, Several, Switch, check
from castle_env.games import Settings
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT
from castle_env.packs.schema import Pack
from castle_env.versions import EnvVersion, find_version

MAX_ENVS = 65_536
MAX_ROLLOUT = 2**21  # decisions; their observations take about 2 GB
MAX_WIDTH = 2048
MAX_LAYERS = 8
MAX_LOSSES = 16
_TAKEN_LABELS = "policy", "value", "entropy", "progress"  # the logs have a loss or a weight by each of these names

Widths = Annotated[Several[Annotated[Integer, Field(ge=1, le=MAX_WIDTH)]], Field(max_length=MAX_LAYERS)]
ProgressReward = Annotated[Scheduled, within(0, 100)]
"""What clearing the whole castle earns, card by card, on top of 1 for the escape."""

# How both PPOs' usual recipes learn from a rollout.
PPO_UPDATE = {
    "epochs": 1,
    "optimizer": "soap",
    "learning_rate": {"start": 8e-3, "end": 0},
    "entropy": {"start": 0.03, "end": 0.003, "shape": "geometric"},
}
# In the private game. A team loses much more by too little exploration than by too much.
STATE_CRITIC_UPDATE = {
    "batch_size": 4096,
    "entropy": {"start": 0.045, "end": 0.003, "shape": "geometric"},
    "gae_lambda": 0.5,
    "value_lambda": 0.8,
    "value_weight": 5,
}
# Cleared cards show the way at first, and in the end only the escape counts.
FADING_PROGRESS = {"start": 2, "end": 0, "until": 0.6}
ENCODED_POLICY = {"seat_encoder": {"table": 96, "seat": 48}, "policy": []}


class SeatEncoder(Model):
    """The widths of a first stage that reads every seat with the same weights."""

    table: Integer = Field(default=128, ge=1, le=MAX_WIDTH)
    seat: Integer = Field(default=64, ge=1, le=MAX_WIDTH)


class Network(Model):
    """A first stage, shared layers, a memory, and the heads. Each list gives the widths of hidden layers."""

    module: Code | None = None
    """A torch module of your own, as the first stage."""
    seat_encoder: SeatEncoder | None = None
    shared: Widths = ()
    memory: Annotated[Integer, Field(ge=1, le=MAX_WIDTH)] | None = None
    """The size of a GRU after the shared layers. Without any, it follows the seat encoder or the first layer."""
    policy: Widths = (128, 128)
    speaker: Widths | None = None
    """In the private game, a separate head that picks a seat's symbol without hearing any."""
    value: Widths = (128, 128)
    activation: Keyword[Literal["relu", "tanh"]] = "relu"
    layer_norm: Switch = False
    """Each hidden layer's outputs are normalised before the activation."""

    def architecture(self, version: EnvVersion, value_input: ValueInput | None = "features") -> Architecture:
        """This network for an env version. With a `value_input` of None it has no value head."""
        shared, policy, encoder = self.shared, self.policy, self.seat_encoder
        if self.memory and not (shared or encoder):
            shared, policy = policy[:1], policy[1:]
        return Architecture(
            version=version,
            activation=LAYER_NORM + self.activation if self.layer_norm else self.activation,
            module=self.module,
            seat_encoder=EncoderWidths(encoder.table, encoder.seat) if encoder else None,
            shared=shared,
            memory=self.memory or 0,
            policy=policy,
            speaker=self.speaker,
            value=self.value if value_input else (),
            value_input=value_input,
        )

    @check
    def _memory_follows_a_layer(self) -> Problems:
        if self.memory and not (self.module or self.seat_encoder or self.shared or self.policy):
            yield "memory", "it reads a hidden layer, and there is none; give `shared` or `policy` one"

    @check
    def _has_one_first_stage(self) -> Problems:
        if self.module and self.seat_encoder:
            yield "module", "it takes the place of `seat_encoder`; set that to null"


class Rollouts(Model):
    """The keys of every algorithm that plays a rollout, and then learns from it in minibatches."""

    num_envs: Integer = Field(default=512, ge=1, le=MAX_ENVS)
    rollout_steps: Integer = Field(default=64, ge=1, le=MAX_ROLLOUT)
    batch_size: Integer = Field(default=2048, ge=2, le=65_536)
    epochs: Integer = Field(default=2, ge=1, le=100)
    learning_rate: Annotated[Scheduled, within(0, 1)] = 1e-3
    gamma: Share = 1.0
    max_grad_norm: Number = Field(default=0.5, gt=0, le=1e6)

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


class Hyperparameters(Rollouts):
    """The `ppo` section, as far as every implementation of PPO takes it."""

    entropy: Annotated[Scheduled, within(0, 10)] = 0.01
    clip: Annotated[Scheduled, within(0, 1)] = 0.2
    gae_lambda: Share = 0.9
    value_weight: Number = Field(default=0.5, ge=0, le=1000)


class BatchedHyperparameters(Hyperparameters):
    """The `ppo` section, with what both trainers on the batched envs add to it."""

    keep: Number = Field(default=1.0, ge=0.01, le=1)
    """The share of a rollout that an epoch learns from. The decisions that teach most are likeliest to be in it."""
    optimizer: Keyword[Literal["adam", "soap"]] = "adam"
    value_lambda: Share | None = None
    """The lambda of the value's targets, where it is to differ from that of the advantages."""


class ExtraLoss(Code):
    """A loss of your own, which is added to PPO's."""

    weight: Annotated[Scheduled, within(0, 1000)] = 1.0


class Curriculum(Model):
    """Easier games for training. Evaluation never uses them."""

    extra_health: Annotated[Scheduled, within(-MAX_AMOUNT, MAX_AMOUNT)] = 0
    chapters: Annotated[Scheduled, within(0, MAX_DEALT)] | None = None


class Difficulty(NamedTuple):
    """Where a curriculum stands. None is each pack's own value."""

    health: int | None
    extra_health: int
    chapters: int | None

    def apply_to(self, settings: Settings) -> None:
        for number, pack in enumerate(settings.pool.packs):
            health = {
                size: min(max((self.health or full) + self.extra_health, 1), MAX_AMOUNT)
                for size, full in pack.castle.health.items()
            }
            settings.of_pack(number).set_difficulty(health=health, chapters=self.chapters)


def gives_layers(given: Given) -> bool:
    """Whether a config lays out the policy's layers itself. It then gets just those, and none of its recipe's."""
    has_layers = any(given.has(f"network.{key}") for key in ("module", "seat_encoder", "shared", "policy"))
    return has_layers or given.switches_off("network.seat_encoder")


def built_in_weights(start_from: str, game: GameConfig) -> Path | None:
    """The folder of the built-in network that `start_from` names for this game, if it names one."""
    name = read_name(start_from).built_in
    turns = find_version(game.version).turns
    return network_folder(name, turns, silent=game.signals == 0) if name in NETWORKS else None


def rollout_shape(given: Given, num_envs: int, rollout_steps: int, section: str = "ppo") -> dict[str, int]:
    """A recipe's rollout. Where a config gives one of its two sides, the other keeps its size."""
    size = num_envs * rollout_steps
    if (envs := given.count(f"{section}.num_envs")) > 0:
        return {"rollout_steps": max(size // envs, rollout_steps)}
    if (steps := given.count(f"{section}.rollout_steps")) > 0:
        return {"num_envs": min(max(size // steps, 1), num_envs)}
    return {"num_envs": num_envs, "rollout_steps": rollout_steps}


def paid_in_regret(recipe: dict[str, Any], given: Given) -> dict[str, Any]:
    """A PPO recipe, changed for `reward: regret` if that is given."""
    if not given.says("reward", "regret"):
        return recipe
    # The judge has looked ahead already. A symbol still needs credit for the decision after it.
    horizon = {"gamma": 0.6, "gae_lambda": 0.5} if given.is_private else {"gamma": 0}
    ppo = recipe["ppo"] | horizon | {"value_lambda": None, "value_weight": 1, "batch_size": 1024}
    # Clearing a card is mostly luck, so paying for it would bring back what regret takes out.
    return recipe | {"steps": 3_000_000, "ppo": ppo, "progress_reward": 0}


class NetworkRunConfig(RunConfig):
    """A run in which any algorithm trains the built-in network."""

    network: Network = Network()
    start_from: str | None = None
    """A run's folder, a weights file or a built-in network's name, to take the first weights from."""

    @property
    def first_weights(self) -> str | None:
        """The path that `start_from` stands for."""
        return self.start_from and str(built_in_weights(self.start_from, self.game) or self.start_from)

    def with_paths(self, locate: Locate) -> Self:
        if not self.start_from:
            return self
        name = read_name(self.start_from).built_in
        return changed(self, start_from=name if name in NETWORKS else str(locate(self.start_from, "start_from")))

    @check
    def _speaker_has_signals(self) -> Problems:
        if self.network.speaker is not None and not self.version.is_private:
            yield "network.speaker", "it picks signals, which belong to the private game"


class ActorCriticConfig(NetworkRunConfig):
    """A run in which some PPO trains the built-in network."""

    ppo: Hyperparameters = Hyperparameters()
    progress_reward: ProgressReward = 1.0

    costs_memory = "ppo.num_envs, ppo.rollout_steps, ppo.batch_size or the widths under `network`"
    causes_divergence = "ppo.learning_rate, or the number of layers under `network`"

    @property
    def architecture(self) -> Architecture:
        return self.network.architecture(self.version)

    def scheduled(self, steps_done: int) -> dict[str, float]:
        """Each schedule's value, under the name that the logs give it."""
        settings = {
            "learning_rate": self.ppo.learning_rate,
            "entropy_weight": self.ppo.entropy,
            "clip": self.ppo.clip,
            "progress_weight": self.progress_reward,
        }
        return {name: value_at(setting, steps_done / self.steps) for name, setting in settings.items()}


class BatchedRunConfig(ActorCriticConfig):
    """A run with either of the PPO trainers that play a batched env."""

    ppo: BatchedHyperparameters = BatchedHyperparameters()
    reward: Keyword[Literal["win", "regret"]] = "win"
    """`regret` pays minus the win probability that each decision gave up, in place of 1 for the escape."""
    judge: Keyword[Literal["auto", "solver", "expert"]] = "auto"
    """Who prices that regret. `auto` is the solver where it takes seconds, and otherwise the expert."""
    losses: Annotated[dict[str, ExtraLoss], Field(max_length=MAX_LOSSES)] = Field(default_factory=dict)
    """Your own losses, each under a label that names it in the logs."""
    curriculum: Curriculum = Curriculum()

    @check
    def _memory_meets_whole_games(self) -> Problems:
        if self.architecture.memory and self.ppo.keep < 1:
            yield "ppo.keep", "a network with memory learns from each game's decisions in order; set it to 1"

    @check
    def _judge_has_work(self) -> Problems:
        if self.judge != "auto" and self.reward != "regret":
            yield "judge", "it prices the reward; add `reward: regret`, or use `evaluation.judge` for evaluations"

    @check
    def _judge_knows_the_game(self) -> Problems:
        if self.reward == "regret" and self.curriculum != Curriculum():
            yield "curriculum", "with `reward: regret`, the judge would have to learn each difficulty anew; remove it"

    @check
    def _losses_can_be_logged(self) -> Problems:
        for label in self.losses:
            if not label.isidentifier():
                yield ("losses", label), "a label is made of letters, digits and underscores, as in `partner_health`"
            elif label in _TAKEN_LABELS:
                yield ("losses", label), "PPO's own figures have this label; choose another"

    def scheduled(self, steps_done: int) -> dict[str, float]:
        done = steps_done / self.steps
        weights = {f"{label}_weight": value_at(loss.weight, done) for label, loss in self.losses.items()}
        return super().scheduled(steps_done) | weights

    def difficulty(self, done: float) -> Difficulty | None:
        """That of the games which are dealt once this share of the run is over, if there is a curriculum."""
        curriculum = self.curriculum
        if curriculum == Curriculum():
            return None
        chapters = self.game.chapters if curriculum.chapters is None else round(value_at(curriculum.chapters, done))
        return Difficulty(self.game.health, round(value_at(curriculum.extra_health, done)), chapters)

    def problems_with_pack(self, pack: Pack) -> Problems:
        yield from super().problems_with_pack(pack)
        yield from too_many_chapters("curriculum.chapters", max(ends_of(self.curriculum.chapters or 0)), pack)
