"""What a pack may hold. Rules that need a whole card or a whole pack are in `checks`."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING, Annotated, Any, Literal, get_args

from pydantic import AfterValidator, ConfigDict, Field, SerializerFunctionWrapHandler, WithJsonSchema, model_serializer

from castle_env.documents import Model, Problems, check
from castle_env.documents.annotations import Shorthand
from castle_env.documents.nodes import Mapping, Node, Scalar, Sequence
from castle_env.documents.words import fold_keyword, fold_name
from castle_env.packs import checks, limits

Trait = Literal["might", "cunning", "wisdom"]
Need = Literal["might", "cunning", "wisdom", "double"]
Face = Literal["might", "cunning", "wisdom", "double might", "double cunning", "double wisdom"]
Who = Literal["you", "all", "others", "chosen", "roller", "bystanders"]
Fighters = Literal[Who, "champion"]
Effect = Literal[
    "heal", "ward", "strike", "reroll", "transmute", "armour", "extra_die", "echo", "second_chance", "mend"
]

FORMAT = 1
_STANDARD_HEALTH = {1: 18, 2: 18, 3: 14, 4: 12}
_DIE_FACES = 6
_WITH_TRAIT = ("strike", "second_chance")
_WITH_AMOUNT = ("heal", "armour", "mend")


def _compose_accents(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _tidy_name(name: str) -> str:
    if not fold_name(name):
        raise ValueError("must not be blank")
    return " ".join(_compose_accents(name).split())


def _known_format(version: int) -> int:
    if version != FORMAT:
        raise ValueError(f"this version reads packs of format {FORMAT}, not {version}")
    return version


def _health_table(given: int | dict[int, int]) -> dict[int, int]:
    return _STANDARD_HEALTH | given if isinstance(given, dict) else dict.fromkeys(_STANDARD_HEALTH, given)


def _bare_discard(node: Node) -> Node:
    """`discard` is the one step that needs no keys, so `- discard` and `- discard:` are whole steps."""
    key, value = node.entries[0] if isinstance(node, Mapping) and len(node.entries) == 1 else (node, Scalar("", None))
    if isinstance(key, Scalar) and fold_keyword(key.text) == "discard" and isinstance(value, Scalar) and value.null:
        return Mapping([(key, Mapping([], key.origin))], node.origin)
    return node


def _out_of_its_list(node: Node) -> Node:
    """A test's `need` is a list, and people will type a tally's alike."""
    return node.items[0] if isinstance(node, Sequence) and len(node.items) == 1 else node


Name = Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH), AfterValidator(_tidy_name)]
Text = Annotated[str, Field(max_length=limits.MAX_TEXT_LENGTH), AfterValidator(_compose_accents)]
Amount = Annotated[int, Field(ge=1, le=limits.MAX_AMOUNT)]
Steps = Annotated[tuple[Annotated["Step", Shorthand(_bare_discard)], ...], Field(max_length=limits.MAX_LIST_STEPS)]

if TYPE_CHECKING:
    Health = dict[int, int]  # what it always is, once read
else:
    _PartySize = Annotated[int, Field(ge=1, le=limits.MAX_PLAYERS)]
    Health = Annotated[Amount | dict[_PartySize, Amount], AfterValidator(_health_table)]


class Character(Model):
    """Someone who can be in the party."""

    name: Name
    die: tuple[Face, ...] = Field(json_schema_extra={"minItems": _DIE_FACES, "maxItems": _DIE_FACES})
    """The six faces."""

    @check
    def _six_faces(self) -> Problems:
        if len(self.die) != _DIE_FACES:
            yield "die", f"a die has exactly {_DIE_FACES} faces, not {len(self.die)}"

    @check
    def _can_be_listed(self) -> Problems:
        if "," in self.name:
            yield "name", "a character's name cannot hold a comma, since commas separate the names of a party"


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
    """A card of the item deck."""

    name: Name
    effect: Effect
    text: Text = ""
    copies: int = Field(default=1, ge=1, le=limits.MAX_ITEMS)
    hands: int = Field(default=1, ge=1, le=2)
    trait: Trait | None = None
    """For `strike` and `second_chance`."""
    amount: Amount = 1
    """For `heal`, `armour` and `mend`."""

    @check
    def _trait_fits_effect(self) -> Problems:
        if self.effect in _WITH_TRAIT and self.trait is None:
            yield "", f"the effect {self.effect} needs a trait ({', '.join(get_args(Trait))})"
        if self.effect not in _WITH_TRAIT and self.trait is not None:
            yield "trait", f"the effect {self.effect} takes no trait; only {' and '.join(_WITH_TRAIT)} do"

    @check
    def _amount_fits_effect(self) -> Problems:
        if self.effect not in _WITH_AMOUNT and "amount" in self.model_fields_set:
            yield "amount", f"the effect {self.effect} takes no amount; only {', '.join(_WITH_AMOUNT)} do"

    @model_serializer(mode="wrap")
    def _without_unused_amount(self, serialize: SerializerFunctionWrapHandler) -> Any:
        """Leaves out the default that the check above would refuse when it is read back."""
        return {key: value for key, value in serialize(self).items() if key != "amount" or self.effect in _WITH_AMOUNT}


class Fight(Model):
    """Rounds against a row of chapter dice, then loot."""

    dice: tuple[Trait, ...] = ()
    """The dice printed on the card."""
    per_player: int = Field(default=0, ge=0)
    """How many more are rolled for each prisoner in the party."""
    attack: Amount
    """The health that each unshielded fighter loses in a round."""
    who: Fighters = "all"
    """With `champion`, one prisoner fights each round: YOU first, and then whoever the team picks."""
    loot: int = Field(default=1, ge=0, le=limits.MAX_DRAW)
    """How many items are drawn afterwards."""
    rest: bool = True
    """Whether a prisoner may sit a round out."""
    shields: bool = True
    """Whether doubles shield."""
    target: Literal["all", "weakest"] = "all"
    """Which of a round's attackers the enemy strikes."""
    revive: Trait | None = None
    """Dice that fall are rolled, and each that shows this trait stands again."""

    @property
    def allows_rest(self) -> bool:
        return self.rest and self.who != "champion"

    @check
    def _number_of_dice(self) -> Problems:
        most = len(self.dice) + limits.MAX_PLAYERS * self.per_player
        if most == 0:
            yield "", "a fight needs at least one enemy die: give dice or per_player"
        if most > limits.MAX_ENEMY_DICE:
            yield "", f"{most} enemy dice with four prisoners is over the limit of {limits.MAX_ENEMY_DICE}"


class HealthChange(Model):
    """Health that each of `who` loses or gains."""

    who: Who = "you"
    amount: Amount


class Discard(Model):
    """Each of `who` gives up an item."""

    who: Who = "you"
    random: bool = False
    """Whether chance picks the item."""
    penalty: Amount | None = None
    """The blow to one who holds nothing."""


class Test(Model):
    """Each of `who` rolls for something in `need`."""

    who: Who = "you"
    need: tuple[Need, ...] = Field(min_length=1)
    """Any one of these passes. A trait counts single or double; `double` is any double."""
    attempts: int = Field(default=1, ge=1, le=limits.MAX_ATTEMPTS)
    success: Steps = ()
    failure: Steps = ()


class Tally(Model):
    """All of `who` roll together, and add up one trait over their attempts."""

    who: Who = "all"
    need: Annotated[Trait, Shorthand(_out_of_its_list)]
    count: int = Field(default=0, ge=0)
    """The target, before `per_player`."""
    per_player: int = Field(default=0, ge=0)
    """How much each prisoner in the party adds to the target."""
    attempts: int = Field(default=1, ge=1, le=limits.MAX_ATTEMPTS)
    shortfall: Steps = ()
    """After every attempt that leaves the total short, the last one included."""
    success: Steps = ()
    failure: Steps = ()

    @check
    def _target(self) -> Problems:
        most = self.count + limits.MAX_PLAYERS * self.per_player
        if most == 0:
            yield "", "a tally needs a target: give count or per_player"
        if most > limits.MAX_TALLY:
            yield "", f"a target of {most} with four prisoners is over the limit of {limits.MAX_TALLY}"


class Option(Model):
    """One way through a choice."""

    label: Name
    pay: bool = False
    """Whether someone must give up an item first."""
    steps: Steps = ()


class Step(Model):
    """Exactly one of the fields is set."""

    model_config = ConfigDict(json_schema_extra={"minProperties": 1, "maxProperties": 1})

    fight: Fight | None = None
    damage: HealthChange | None = None
    heal: HealthChange | None = None
    draw: Annotated[int, Field(ge=1, le=limits.MAX_DRAW)] | None = None
    """How many items are drawn."""
    discard: Discard | None = None
    test: Test | None = None
    tally: Tally | None = None
    choice: Annotated[tuple[Option, ...], Field(min_length=1, max_length=limits.MAX_OPTIONS)] | None = None

    @check
    def _one_kind(self) -> Problems:
        kinds = type(self).model_fields
        given = [kind for kind in kinds if getattr(self, kind) is not None]
        if not given:
            yield "", f"a step needs one of these, with its value indented below it: {', '.join(kinds)}"
        if len(given) > 1:
            yield "", f"{' and '.join(given)} are in one step; begin each with its own '- '"

    @check
    def _free_option(self) -> Problems:
        if self.choice and all(option.pay for option in self.choice):
            yield "choice", "no option is free, so a party without items would be stuck; remove 'pay' from one"


class Card(Model):
    """A start card, a chapter or a boss."""

    name: Name
    text: Text = ""
    copies: int = Field(default=1, ge=1, le=limits.MAX_CHAPTERS)
    steps: Steps = ()

    _rollers = check(checks.rollers_are_in_tests)
    _tallies = check(checks.tallies_are_apart)
    _nesting = check(checks.nesting_is_within_limit)


class Castle(Model):
    """How a game is set up."""

    chapters: int = Field(default=15, ge=0, le=limits.MAX_DEALT)
    """How many are dealt."""
    shuffle: bool = True
    """False deals them in the order listed."""
    health: Health = _STANDARD_HEALTH
    """Each prisoner's health: one number, or one for each party size."""
    party: tuple[Name, ...] = Field(default=(), max_length=limits.MAX_PLAYERS)
    """The characters who play, in seat order, when the user asks for no party and no party size."""


class Pack(Model):
    """A whole box of cards."""

    format: Annotated[int, AfterValidator(_known_format), WithJsonSchema({"const": FORMAT})]
    name: Name
    castle: Castle = Castle()
    characters: tuple[Character, ...] = Field(default=(), max_length=limits.MAX_CHARACTERS)
    """More characters, beside the standard six."""
    items: tuple[Item, ...] = ()
    start: Card | None = None
    """The card that is turned first."""
    chapters: tuple[Card, ...] = ()
    bosses: tuple[Card, ...] = Field(min_length=1)

    _decks = check(checks.decks_are_within_limits)
    _dealt = check(checks.enough_chapters)
    _start = check(checks.one_start_card)
    _steps = check(checks.steps_are_within_limit)
    _fights = check(checks.fights_can_end)

    @check
    def _names(self) -> Problems:
        return checks.names_are_unique(self, STANDARD_CHARACTERS)

    @check
    def _party(self) -> Problems:
        return checks.party_is_known(self, STANDARD_CHARACTERS)

    @property
    def cast(self) -> tuple[Character, ...]:
        """Everyone who can be in a party: the standard six, then the pack's own."""
        return STANDARD_CHARACTERS + self.characters
