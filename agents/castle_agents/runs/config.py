"""What every training config holds. An algorithm's config adds its own keys to `RunConfig`."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationError

from castle_agents.networks.network_policy import NetworkPolicy
from castle_agents.user_code import Code, code_within
from castle_env.documents import Integer, Keyword, Model, Number, Problems, Several, Switch, check
from castle_env.documents.model import is_none
from castle_env.documents.syntax import entry
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError
from castle_env.games.settings import Settings, checked_signals, default_players
from castle_env.packs.limits import MAX_AMOUNT, MAX_DEALT, MAX_PLAYERS
from castle_env.packs.loading import find_characters
from castle_env.packs.pools import Pool, PoolSource, load_pool
from castle_env.packs.schema import Pack
from castle_env.versions import GAMES, EnvVersion, find_version, versions_for

FORMAT = 2
MAX_STEPS = 10**12
_FEW_CARDS = 20  # chapters and bosses

Seed = Annotated[Integer, Field(ge=0, lt=2**32)]
PartySize = Annotated[Integer, Field(ge=1, le=MAX_PLAYERS)]
Locate = Callable[[str, str], Path]
"""Makes absolute the path that a dotted key holds: `locate(path, key)`."""
_Section = TypeVar("_Section", bound=Model)


def _pack_names(value: Any) -> Any:
    """A path may hold a comma, so only brackets make a list."""
    names = value if isinstance(value, list | tuple) else [value]
    if not names or not all(isinstance(name, str) and not is_none(name) for name in names):
        raise ValueError("give a pack's name or path, a pool such as generated:train, or a list of those")
    return str(names[0]) if len(names) == 1 else tuple(map(str, names))


PackNames = Annotated[str | tuple[str, ...], BeforeValidator(_pack_names)]


def listed(names: PackNames | None) -> tuple[str, ...]:
    """The entries of a config's `pack`."""
    return (names,) if isinstance(names, str) else names or ()


def renamed(names: Any, rename: Callable[[str], str]) -> Any:
    """A config's `pack`, with another name for each entry."""
    return rename(names) if isinstance(names, str) else names and tuple(map(rename, names))


def changed(section: _Section, **values: object) -> _Section:
    """A copy with other values, which are not checked."""
    return section.model_copy(update=values)


def flattened(section: dict[str, Any], place: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in section.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{place}{key}.")
        elif value is not None:
            yield f"{place}{key}", json.dumps(value, default=str) if isinstance(value, list) else value


def _full_name(version: str) -> str:
    """From a version's name, the end of it such as `v1`, or a game's name."""
    known = [each for game in GAMES.values() for each in versions_for(game.turns)]
    names = {name: each for each in known for name in (each.name, each.name.removeprefix("dark_castle_"))} | GAMES
    spelled = {fold_keyword(name): each for name, each in names.items()}
    return (spelled.get(fold_keyword(version)) or find_version(version)).name


def _current_format(number: int) -> int:
    """Each format only adds keys to the one before."""
    if not 1 <= number <= FORMAT:
        raise ValueError(f"this version reads configs up to format {FORMAT}, not {number}")
    return FORMAT


class GameConfig(Model):
    """The game that is trained for and evaluated on."""

    version: Annotated[str, AfterValidator(_full_name)] = GAMES["open"].name
    """An env version's name, such as `dark_castle_v1`. `open` and `private` are each game's latest."""
    pack: PackNames = "standard"
    """A pack, a pool such as `generated:train`, or a list. Each game draws an entry, and then one of its packs."""
    num_players: Annotated[Several[PartySize], Field(min_length=1, max_length=MAX_PLAYERS)] | None = None
    characters: Annotated[Several[str], Field(min_length=1, max_length=MAX_PLAYERS)] | None = None
    health: Annotated[Integer, Field(ge=1, le=MAX_AMOUNT)] | None = None
    chapters: Annotated[Integer, Field(ge=0, le=MAX_DEALT)] | None = None
    signals: Integer | None = None

    @property
    def pool(self) -> Pool:
        return load_pool(self.pack)

    @property
    def party_sizes(self) -> tuple[int, ...]:
        sizes = self.num_players or [default_players(find_version(self.version).turns)]
        return (len(self.characters),) if self.characters else tuple(sorted(set(sizes)))

    @property
    def party(self) -> dict[str, Any]:
        """The argument that gives a Gymnasium env this party."""
        return {"characters": list(self.characters)} if self.characters else {"num_players": list(self.party_sizes)}

    def arguments(self, pack: PoolSource, size: int | tuple[int, ...] | None = None) -> dict[str, Any]:
        """What an env takes to play this game with these party sizes, or else with all of its own."""
        return dict(self, pack=pack, num_players=size or list(self.party_sizes))

    def settings(self, pack: PoolSource, size: int | tuple[int, ...] | None = None) -> Settings:
        """The same game apart from the version that shows it."""
        arguments = self.arguments(pack, size)
        return Settings(find_version(arguments.pop("version")).turns, **arguments)

    @check
    def _signals_fit_the_game(self) -> Problems:
        try:
            checked_signals(find_version(self.version).turns, self.signals)
        except CastleError as error:
            yield "signals", str(error)

    @check
    def _party_is_given_once(self) -> Problems:
        if self.characters and self.num_players and set(self.num_players) != {len(self.characters)}:
            yield "num_players", f"`characters` makes a party of {len(self.characters)}; set num_players to null"


class Evaluation(Model):
    every: Integer = Field(default=1_000_000, ge=1, le=MAX_STEPS)
    early: Integer = Field(default=0, ge=0, le=20)
    """How many more evaluations come before the first of those: at half of `every`, at a quarter, and so on."""
    episodes: Integer = Field(default=2000, ge=1, le=1_000_000)
    seed: Seed = 0
    pack: PackNames | None = None
    """Other packs to evaluate on than those that are trained on."""
    judge: Keyword[Literal["auto", "none", "solver", "expert"]] = "auto"
    """Who takes the luck out of the win rate. `auto` is the solver where that takes seconds, and otherwise none."""
    keep: Keyword[Literal["best", "last"]] = "best"
    """Which evaluation's weights go into best.safetensors, and so stand for the run."""

    @property
    def early_steps(self) -> list[int]:
        return [self.every >> halvings for halvings in range(self.early, 0, -1)]

    def is_due(self, before: int, after: int) -> bool:
        """Whether an update from one count of steps to the other is followed by an evaluation."""
        return after // self.every > before // self.every or any(before < step <= after for step in self.early_steps)


class Given:
    """What a user typed in a config, before it is checked. What is wrong with it is reported later."""

    def __init__(self, data: Any, first_network: NetworkPolicy | None = None, pack: PackNames = "standard") -> None:
        self._data = data
        self._pack = pack  # the game's, with absolute paths
        self.first_network = first_network  # what `start_from` names

    def has(self, key: str) -> bool:
        """Whether a dotted key has a value."""
        return not is_none(entry(self._data, key))

    def switches_off(self, key: str) -> bool:
        """Whether a dotted key is there, and null."""
        return entry(self._data, key) is not None and not self.has(key)

    def says(self, key: str, word: str) -> bool:
        """Whether a dotted key has this keyword."""
        return fold_keyword(str(entry(self._data, key))) == fold_keyword(word)

    def count(self, key: str) -> int:
        """The whole number under a dotted key, or 0."""
        with suppress(ValidationError):
            return TypeAdapter(Integer).validate_python(entry(self._data, key))
        return 0

    @cached_property
    def game(self) -> GameConfig | None:
        with suppress(ValidationError):
            return GameConfig.model_validate(entry(self._data, "game") or {})
        return None

    @property
    def has_few_cards(self) -> bool:
        """Whether the game has one pack, with about as few cards as a solved task has."""
        with suppress(CastleError):
            pack, *others = load_pool(self._pack).packs
            return not others and len(pack.chapters) + len(pack.bosses) <= _FEW_CARDS
        return False

    @property
    def is_private(self) -> bool:
        with suppress(CastleError):
            return find_version(_full_name(str(entry(self._data, "game.version")))).is_private
        return False


class RunConfig(Model):
    """One training run.

    A field's own default is plain, and is what a run that was stored without the key had. So it never changes.
    """

    format: Annotated[Integer, AfterValidator(_current_format)] = FORMAT
    task: str | None = None
    """A task of the suite. Its game, steps, teammates and evaluation replace those of the configs that this extends."""
    seed: Seed = 0
    steps: Integer = Field(default=10_000_000, ge=1, le=MAX_STEPS)
    """How many steps of the game to learn from, however many seats answer in each."""
    steps_are_decisions: Switch = False
    """A learner that is asked one seat at a time counts its own decisions instead, as some stored runs do."""
    game: GameConfig = GameConfig()
    evaluation: Evaluation = Evaluation()
    callbacks: Annotated[Several[Code], Field(max_length=16)] = ()
    checkpoint_seconds: Number = Field(default=60.0, ge=0, le=1e6)
    device: str = "cpu"
    """Passed to torch."""
    threads: Integer = Field(default=1, ge=1, le=256)
    precision: Keyword[Literal["auto", "float32", "bfloat16"]] = "auto"
    """`auto` takes bfloat16 on a CPU that has instructions for it."""

    # These say how a run is carried out, not what it is, so they may change when it resumes.
    may_change: ClassVar[tuple[str, ...]] = ("device", "threads", "precision", "checkpoint_seconds", "callbacks")
    # What a message tells the user to lower.
    costs_memory: ClassVar[str]
    causes_divergence: ClassVar[str]

    @classmethod
    def recipe(cls, given: Given) -> dict[str, Any]:
        """The best settings known for this algorithm, to suit what is given. They hold wherever a config is silent."""
        return {}

    @property
    def version(self) -> EnvVersion:
        return find_version(self.game.version)

    @property
    def symbols(self) -> int:
        """How many symbols the seats can choose from."""
        return checked_signals(self.version.turns, self.game.signals)

    @property
    def evaluation_game(self) -> GameConfig:
        """The game that evaluations play: the one that is trained on, with `evaluation.pack` if there is one."""
        return changed(self.game, pack=self.evaluation.pack or self.game.pack)

    @property
    def imported_code(self) -> list[str]:
        """Each `module:name` that training imports. A stored run may do so only on the user's word."""
        return [code.name for code in code_within(self)]

    @property
    def uses_global_generators(self) -> bool:
        """Whether training runs code that may draw from `random`, or from NumPy's or torch's global generator."""
        return bool(set(self.imported_code) - {callback.name for callback in self.callbacks})

    def flat(self) -> dict[str, Any]:
        """Every setting by its dotted key, as trackers take them: a list is JSON, and what is null is left out."""
        return dict(flattened(self.model_dump(mode="json")))

    def team(self, size: int, learner: Any) -> list[Any]:
        """The policy in each seat of an evaluation."""
        return [learner] * size

    def with_paths(self, locate: Locate) -> Self:
        """A copy in which the algorithm's own paths are absolute."""
        return self

    def problems_with_paths(self, locate: Locate) -> Problems:
        """The algorithm's own paths that lead nowhere."""
        yield from ()

    def problems_with_packs(self) -> Problems:
        """Why a pack cannot be read, or else the settings that it cannot meet."""
        for key, names in {"game.pack": self.game.pack, "evaluation.pack": self.evaluation.pack}.items():
            try:
                packs = load_pool(names).packs if names else ()
            except CastleError as error:
                yield from ((key, line.strip()) for line in str(error).splitlines())
                continue
            problems_with = type(self).problems_with_pack if key == "game.pack" else RunConfig.problems_with_pack
            if unfit := next((pack for pack in packs if any(problems_with(self, pack))), None):
                which = f" (in the pack {unfit.name!r})" if len(packs) > 1 else ""
                for place, cause in problems_with(self, unfit):
                    yield place if key == "game.pack" else key, cause + which

    def problems_with_pack(self, pack: Pack) -> Problems:
        """The settings that this pack cannot meet."""
        try:
            if self.game.characters:
                find_characters(pack, self.game.characters)
        except CastleError as error:
            yield "game.characters", str(error)
        try:
            self.version.check_pack(pack)
        except CastleError as error:
            yield "game.version", str(error)
        yield from too_many_chapters("game.chapters", self.game.chapters or 0, pack)


def too_many_chapters(key: str, dealt: float, pack: Pack) -> Problems:
    if round(dealt) > (count := sum(card.copies for card in pack.chapters)):
        yield key, f"{dealt:g} chapters are dealt, but the pack has only {count}"


def several_party_sizes(game: GameConfig, run: str) -> Problems:
    if len(game.party_sizes) > 1:
        yield "game.num_players", f"{run} has a fixed set of agents, so it takes one party size"
