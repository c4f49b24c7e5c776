"""What a pack may hold."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, field_validator

Trait = Literal["might", "cunning", "wisdom"]
Need = Literal["might", "cunning", "wisdom", "double"]
Face = Literal["might", "cunning", "wisdom", "double might", "double cunning", "double wisdom"]
Who = Literal["you", "all", "others", "chosen", "roller"]
Effect = Literal[
    "heal", "ward", "strike", "reroll", "transmute", "armour", "extra_die", "echo", "second_chance", "mend"
]


class Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Character(Model):
    name: str
    die: tuple[Face, ...]


def _standard(name: str, best: str, second: str, worst: str) -> Character:
    die = [best, best, f"double {best}", second, f"double {second}", worst]
    return Character.model_validate({"name": name, "die": die})


STANDARD_CHARACTERS = (
    _standard("Abbot", "wisdom", "might", "cunning"),
    _standard("Cook", "might", "cunning", "wisdom"),
    _standard("Miller", "cunning", "might", "wisdom"),
    _standard("Smith", "might", "wisdom", "cunning"),
    _standard("Tailor", "cunning", "wisdom", "might"),
    _standard("Tanner", "wisdom", "cunning", "might"),
)


class Item(Model):
    name: str
    effect: Effect
    text: str = ""
    copies: int = 1
    hands: int = 1
    trait: Trait | None = None
    amount: int = 1


class Fight(Model):
    dice: tuple[Trait, ...] = ()
    per_player: int = 0
    attack: int
    who: Who = "all"
    loot: int = 1
    rest: bool = True
    shields: bool = True


class HealthChange(Model):
    who: Who = "you"
    amount: int


class Discard(Model):
    who: Who = "you"


class Test(Model):
    who: Who = "you"
    need: tuple[Need, ...]
    attempts: int = 1
    success: tuple[Step, ...] = ()
    failure: tuple[Step, ...] = ()


class Option(Model):
    label: str
    pay: bool = False
    steps: tuple[Step, ...] = ()


class Step(Model):
    """Exactly one of the fields is set."""

    fight: Fight | None = None
    damage: HealthChange | None = None
    heal: HealthChange | None = None
    draw: int | None = None
    discard: Discard | None = None
    test: Test | None = None
    choice: tuple[Option, ...] | None = None


class Card(Model):
    name: str
    text: str = ""
    copies: int = 1
    steps: tuple[Step, ...] = ()


class Castle(Model):
    chapters: int = 15
    shuffle: bool = True
    health: dict[int, int] = {1: 18, 2: 18, 3: 14, 4: 12}

    @field_validator("health", mode="before")
    @classmethod
    def _one_number_for_all(cls, value: Any) -> Any:
        return value if isinstance(value, dict) else dict.fromkeys((1, 2, 3, 4), value)


class Pack(Model):
    format: int
    name: str
    castle: Castle = Castle()
    characters: tuple[Character, ...] = ()
    items: tuple[Item, ...] = ()
    start: Card | None = None
    chapters: tuple[Card, ...] = ()
    bosses: tuple[Card, ...]

    @property
    def cast(self) -> tuple[Character, ...]:
        """Everyone who can be in a party: the standard six, then the pack's own."""
        return STANDARD_CHARACTERS + self.characters
