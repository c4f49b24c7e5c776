"""What a pack may hold. Rules that need a whole card or a whole pack are in `checks`."""

from __future__ import annotations

import unicodedata
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_serializer,
)

from castle_env.documents import Integer, Keyword, Model, Problems, Several, Switch, ValueOrMapping, check
from castle_env.documents.syntax import is_null
from castle_env.documents.words import fold_keyword, fold_name
from castle_env.packs import checks, codes, limits
from castle_env.packs.codes import DIE_SIDES, TRAITS, Face, Need, Trait, effects_taking

Who = Literal["you", "all", "others", "chosen", "roller", "bystanders"]
Fighters = Literal[Who, "champion"]
if TYPE_CHECKING:
    Effect = str
else:
    Effect = Literal[tuple(effect.word for effect in codes.Effect)]

FORMAT = 1
_STANDARD_HEALTH = {1: 18, 2: 18, 3: 14, 4: 12}
_WITH_TRAIT = effects_taking("trait")
_WITH_AMOUNT = effects_taking("amount")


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


def _out_of_its_list(need: Any) -> Any:
    """A test's `need` is a list, and people will type a tally's alike."""
    return need[0] if isinstance(need, list | tuple) and len(need) == 1 else need


def _each_size_once(health: Any, read: ValidatorFunctionWrapHandler) -> Any:
    by_size = read(health)
    if len(by_size) < len(health):
        raise ValueError("a party size is repeated; keep one")
    return by_size


Name = Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH), AfterValidator(_tidy_name)]
Text = Annotated[str, Field(max_length=limits.MAX_TEXT_LENGTH), AfterValidator(_compose_accents)]
Amount = Annotated[Integer, Field(ge=1, le=limits.MAX_AMOUNT)]
Steps = Annotated[Several["Step"], Field(max_length=limits.MAX_LIST_STEPS)]

if TYPE_CHECKING:
    Health = dict[int, int]  # what it always is, once read
else:
    _PartySize = Annotated[Integer, Field(ge=1, le=limits.MAX_PLAYERS)]
    _BySize = Annotated[dict[_PartySize, Amount], WrapValidator(_each_size_once)]
    Health = Annotated[ValueOrMapping[Amount, _BySize], AfterValidator(_health_table)]


class Character(Model):
    """Someone who can be in the party."""

    name: Name
    die: Several[Keyword[Face]] = Field(json_schema_extra={"minItems": DIE_SIDES, "maxItems": DIE_SIDES})
    """The six faces."""

    @check
    def _six_faces(self) -> Problems:
        if len(self.die) != DIE_SIDES:
            yield "die", f"a die has exactly {DIE_SIDES} faces, not {len(self.die)}"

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
    effect: Keyword[Effect]
    text: Text = ""
    copies: Integer = Field(default=1, ge=1, le=limits.MAX_ITEMS)
    hands: Integer = Field(default=1, ge=1, le=2)
    trait: Keyword[Trait] | None = None
    """For `strike` and `second_chance`."""
    amount: Amount = 1
    """For `heal`, `armour` and `mend`."""

    @check
    def _trait_fits_effect(self) -> Problems:
        if self.effect in _WITH_TRAIT and self.trait is None:
            yield "", f"the effect {self.effect} needs a trait ({', '.join(TRAITS)})"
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

    dice: Several[Keyword[Trait]] = ()
    """The dice printed on the card."""
    per_player: Integer = Field(default=0, ge=0)
    """How many more are rolled for each prisoner in the party."""
    attack: Amount
    """The health that each unshielded fighter loses in a round."""
    who: Keyword[Fighters] = "all"
    """With `champion`, one prisoner fights each round: YOU first, and then whoever the team picks."""
    loot: Integer = Field(default=1, ge=0, le=limits.MAX_DRAW)
    """How many items are drawn afterwards."""
    rest: Switch = True
    """Whether a prisoner may sit a round out."""
    shields: Switch = True
    """Whether doubles shield."""
    target: Keyword[Literal["all", "weakest"]] = "all"
    """Which of a round's attackers the enemy strikes."""
    revive: Keyword[Trait] | None = None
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

    who: Keyword[Who] = "you"
    amount: Amount


class Discard(Model):
    """Each of `who` gives up an item."""

    who: Keyword[Who] = "you"
    random: Switch = False
    """Whether chance picks the item."""
    penalty: Amount | None = None
    """The blow to one who holds nothing."""


class Test(Model):
    """Each of `who` rolls for something in `need`."""

    who: Keyword[Who] = "you"
    need: Several[Keyword[Need]] = Field(min_length=1)
    """Any one of these passes. A trait counts single or double; `double` is any double."""
    attempts: Integer = Field(default=1, ge=1, le=limits.MAX_ATTEMPTS)
    success: Steps = ()
    failure: Steps = ()


class Tally(Model):
    """All of `who` roll together, and add up one trait over their attempts."""

    who: Keyword[Who] = "all"
    need: Annotated[Keyword[Trait], BeforeValidator(_out_of_its_list)]
    count: Integer = Field(default=0, ge=0)
    """The target, before `per_player`."""
    per_player: Integer = Field(default=0, ge=0)
    """How much each prisoner in the party adds to the target."""
    attempts: Integer = Field(default=1, ge=1, le=limits.MAX_ATTEMPTS)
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
    pay: Switch = False
    """Whether someone must give up an item first."""
    steps: Steps = ()


class Step(Model):
    """Exactly one of the fields is set."""

    model_config = ConfigDict(json_schema_extra={"minProperties": 1, "maxProperties": 1})

    fight: Fight | None = None
    damage: HealthChange | None = None
    heal: HealthChange | None = None
    draw: Annotated[Integer, Field(ge=1, le=limits.MAX_DRAW)] | None = None
    """How many items are drawn."""
    discard: Discard | None = None
    test: Test | None = None
    tally: Tally | None = None
    choice: Annotated[Several[Option], Field(min_length=1, max_length=limits.MAX_OPTIONS)] | None = None

    @classmethod
    def in_full(cls, data: Any) -> Any:
        """`discard` is the one step that needs no keys, so `- discard` and `- discard:` are whole steps."""
        key, value = next(iter(data.items())) if isinstance(data, dict) and len(data) == 1 else (data, None)
        return {key: {}} if is_null(value) and isinstance(key, str) and fold_keyword(key) == "discard" else data

    @check
    def _one_kind(self) -> Problems:
        kinds = vars(self)
        given = [kind for kind, action in kinds.items() if action is not None]
        if not given:
            yield "", f"an instruction needs one of these, with its value indented below it: {', '.join(kinds)}"
        if len(given) > 1:
            yield "", f"{' and '.join(given)} are in one instruction; begin each with its own '- '"

    @check
    def _free_option(self) -> Problems:
        if self.choice and all(option.pay for option in self.choice):
            yield "choice", "no option is free, so a party without items would be stuck; remove 'pay' from one"


class Card(Model):
    """A start card, a chapter or a boss."""

    name: Name
    text: Text = ""
    copies: Integer = Field(default=1, ge=1, le=limits.MAX_CHAPTERS)
    steps: Steps = ()

    _steps = check(checks.steps_are_in_their_places)


class Castle(Model):
    """How a game is set up."""

    chapters: Integer = Field(default=15, ge=0, le=limits.MAX_DEALT)
    """How many are dealt."""
    shuffle: Switch = True
    """False deals them in the order listed."""
    health: Health = _STANDARD_HEALTH
    """Each prisoner's health: one number, or one for each party size."""
    party: Several[Name] = Field(default=(), max_length=limits.MAX_PLAYERS)
    """The characters who play, in seat order, when the user asks for no party and no party size."""


class Pack(Model):
    """A whole box of cards."""

    format: Annotated[Integer, AfterValidator(_known_format), WithJsonSchema({"const": FORMAT})]
    name: Name
    castle: Castle = Castle()
    characters: Several[Character] = Field(default=(), max_length=limits.MAX_CHARACTERS)
    """More characters, beside the standard six."""
    items: Several[Item] = ()
    start: Card | None = None
    """The card that is turned first."""
    chapters: Several[Card] = ()
    bosses: Several[Card] = Field(min_length=1)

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
