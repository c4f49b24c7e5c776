"""The config of an imitation run. Imports no torch."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import Field

from castle_agents.algorithms.common.config import ENCODED_POLICY, MAX_ENVS, MAX_ROLLOUT, gives_layers
from castle_agents.algorithms.common.teammates import TeammatesConfig
from castle_agents.networks.architecture import Architecture
from castle_agents.runs.config import Given, several_party_sizes
from castle_agents.runs.schedule import Schedule, Scheduled, Share, value_at, within
from castle_env.documents import Integer, Keyword, Model, Number, Problems, check

MAX_EXAMPLES = 2**22


class Imitation(Model):
    """The learner plays, a judge prices every legal action, and the network minimises its expected cost."""

    judge: Keyword[Literal["auto", "solver", "expert"]] = "auto"
    """`auto` is the solver where that takes seconds, and otherwise the expert."""
    num_envs: Integer = Field(default=1024, ge=1, le=MAX_ENVS)
    rollout_steps: Integer = Field(default=8, ge=1, le=MAX_ROLLOUT)
    explore: Share = 0.3
    """The share of actions that are sampled from the policy. The rest are its likeliest."""
    label_confident: Annotated[Number, Field(gt=0, le=1)] = 0.25
    """The share of decisions that are labelled where the network is sure. Those stand in for the rest."""
    buffer_size: Integer = Field(default=400_000, ge=1, le=MAX_EXAMPLES)
    """How many of the latest examples are kept."""
    reuse: Number = Field(default=3.0, gt=0, le=1000)
    """How often an example is learnt from, on average."""
    batch_size: Integer = Field(default=1024, ge=1, le=65_536)
    optimizer: Keyword[Literal["adam", "soap"]] = "soap"
    learning_rate: Annotated[Scheduled, within(0, 1)] = Schedule(start=8e-3, end=0, after=0.1)
    entropy: Annotated[Scheduled, within(0, 1)] = Schedule(start=3e-3, end=3e-4, shape="geometric")
    """The weight of the policy's entropy, in win probability."""
    cross_entropy: Annotated[Scheduled, within(0, 100)] = Schedule(start=1.0, end=0.3)
    """The weight of a pull towards the judge's choice, which keeps the gradient alive where the policy is wrong."""
    copy_symbols: Number = Field(default=0.003, ge=0, le=1)
    """Beside teammates, the weight of a pull towards the symbol that a teammate would show in the learner's place."""
    guess_health: Number = Field(default=0.003, ge=0, le=1)
    """Beside teammates, the weight of the error in guessing their health, which teaches the network to listen."""
    max_grad_norm: Number = Field(default=1.0, gt=0, le=1e6)

    @check
    def _rollout_fits_in_memory(self) -> Problems:
        if (size := self.num_envs * self.rollout_steps) > MAX_ROLLOUT:
            yield "rollout_steps", f"num_envs x rollout_steps is {size:,}, over the limit of {MAX_ROLLOUT:,}"


class ImitationConfig(TeammatesConfig):
    """A run that imitates a judge."""

    imitation: Imitation

    costs_memory = "imitation.buffer_size, imitation.num_envs, imitation.batch_size or the widths under `network`"
    causes_divergence = "imitation.learning_rate, or the number of layers under `network`"

    @classmethod
    def recipe(cls, given: Given) -> dict[str, Any]:
        network: dict[str, Any] = {} if gives_layers(given) else ENCODED_POLICY
        if not given.is_private:
            return {"steps": 1_500_000, "threads": 2, "network": network}
        if not (given.has("teammates") or given.says("game.signals", "0")):
            network = network | {"speaker": [64]}
        # The judge's choice hangs on what a seat cannot see, so only the expected cost is left at the end.
        imitation = {"cross_entropy": {"start": 0.5, "end": 0, "until": 0.7}}
        return {"steps": 2_000_000, "threads": 2, "network": network, "imitation": imitation}

    @property
    def architecture(self) -> Architecture:
        """The judge knows the values, so the network has no value head."""
        return self.network.architecture(self.version, value_input=None)

    def scheduled(self, steps_done: int) -> dict[str, float]:
        """Each schedule's value, under the name that the logs give it."""
        settings = {
            "learning_rate": self.imitation.learning_rate,
            "entropy_weight": self.imitation.entropy,
            "cross_entropy_weight": self.imitation.cross_entropy,
        }
        return {name: value_at(setting, steps_done / self.steps) for name, setting in settings.items()}

    @check
    def _network_suits_imitation(self) -> Problems:
        if self.teammates:
            if self.network.speaker is not None:
                yield (
                    "network.speaker",
                    "it hears no symbols, so it cannot learn its teammates' code; set it to null",
                )
            return
        if self.network.memory:
            cause = "a whole team learns from single decisions, so it cannot train a memory"
            mend = "give one seat `teammates`, or add the memory in a PPO run with `start_from`"
            yield "network.memory", f"{cause}; {mend}"
        if self.symbols and self.network.speaker is None:
            cause = "symbols are learnt through a head of their own"
            yield "network.speaker", f"{cause}; give its widths, such as [64], or set `game.signals: 0`"

    @check
    def _teammates_play_one_game(self) -> Problems:
        if self.teammates:
            yield from several_party_sizes(self.game, "imitation beside teammates")
