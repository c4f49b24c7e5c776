"""A training config, and how one is found and checked. Imports no torch, and none of the code that a config names."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field

from castle_agents.evaluation.loading import BUILT_IN, built_in_name, names_code, path_of
from castle_agents.runs.schedule import Schedule, ends_of, within
from castle_agents.runs.settings import (
    MAX_STEPS,
    PPO,
    Curriculum,
    Env,
    Evaluation,
    Game,
    Network,
    RLlib,
    Seed,
    Teammates,
    Variation,
)
from castle_agents.trainers.rllib.limits import problems_with_rllib
from castle_agents.trainers.variation import common_traits
from castle_env.documents import Model, Problems, check, load_document
from castle_env.documents.words import fold_keyword, quote, suggest_or_list
from castle_env.errors import CastleError
from castle_env.packs.codes import TRAITS
from castle_env.packs.loading import bundled_packs, find_characters, load_pack

_Section = TypeVar("_Section", bound=Model)


class Config(Model):
    """One training run."""

    format: Literal[1]
    seed: Seed = 0
    steps: int = Field(default=10_000_000, ge=1, le=MAX_STEPS)
    """How many decisions to learn from."""
    game: Game = Game()
    network: Network = Network()
    start_from: str | None = None
    """A run's folder or a weights file to take the first weights from."""
    ppo: PPO = PPO()
    progress_reward: Annotated[float | Schedule, within(0, 100)] = 1.0
    """What clearing the whole castle earns, card by card, on top of 1 for the escape."""
    curriculum: Curriculum = Curriculum()
    variation: Variation = Variation()
    teammates: Teammates | None = None
    env: Env = Env()
    rllib: RLlib | None = None
    evaluation: Evaluation = Evaluation()
    checkpoint_seconds: float = Field(default=60.0, ge=0, le=1e6)
    device: str = "cpu"
    """Passed to torch."""
    threads: int = Field(default=1, ge=1, le=256)
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """`auto` takes bfloat16 on a CPU that has instructions for it."""

    @check
    def _learner_has_a_seat(self) -> Problems:
        smallest = min(self.game.party_sizes)
        if self.teammates and self.teammates.seat >= smallest:
            yield "teammates.seat", f"a party of {smallest} has no seat {self.teammates.seat}; seats count from 0"

    @check
    def _teammates_have_seats(self) -> Problems:
        others = max(self.game.party_sizes) - 1
        if self.teammates and len(self.teammates.policies) > others:
            yield "teammates.policies", f"names {len(self.teammates.policies)}, but the party has {others} other seats"

    @check
    def _teammates_play_the_batch(self) -> Problems:
        if self.teammates and self.env.kind != "vector":
            yield "teammates", "teammates need `env: {kind: vector}`"

    @check
    def _rllib_honours_every_key(self) -> Problems:
        if self.rllib:
            yield from problems_with_rllib(self, self.rllib.runners)


def changed(section: _Section, **values: object) -> _Section:
    """A copy with other values, which are not checked."""
    return section.model_copy(update=values)


def bundled_configs() -> dict[str, Path]:
    """The configs that can be given by name. A wheel has them inside the package, a checkout at its top."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "configs" if (package / "configs").is_dir() else package.parents[1] / "configs"
    return {path.relative_to(folder).with_suffix("").as_posix(): path for path in sorted(folder.rglob("*.yaml"))}


def load_config(
    name_or_path: str | os.PathLike[str], overrides: Iterable[str] = (), *, check_files: bool = True
) -> Config:
    """A checked config. Its paths come back absolute: from the file's folder, or the current one for overrides."""
    path, overrides = _find(name_or_path), list(overrides)
    overridden = {tuple(fold_keyword(key) for key in each.partition("=")[0].split(".")[:2]) for each in overrides}

    def located(value: str, *keys: str) -> Path:
        place = tuple(map(fold_keyword, keys))
        folder = Path() if overridden & {place[:1], place} else path.parent
        return Path(os.path.abspath(folder / os.path.expanduser(value)))  # noqa: PTH100, PTH111 (these never raise)

    def pack_of(game: Game) -> str:
        return (
            game.pack
            if fold_keyword(game.pack) in map(fold_keyword, bundled_packs())
            else str(located(game.pack, "game", "pack"))
        )

    def teammate(spec: str) -> str:
        saved = not built_in_name(spec) and path_of(located(spec, "teammates", "policies"))
        return str(saved or spec)

    def problems_with_teammates(teammates: Teammates) -> Problems:
        for spec in map(teammate, teammates.policies):
            if not (built_in_name(spec) or path_of(spec) or names_code(spec)):
                yield "teammates.policies", f"there is no policy or run {quote(spec)}{suggest_or_list(spec, BUILT_IN)}"

    # As a check, a fault is reported with its line, beside all the others.
    class ConfigWithFiles(Config):
        @check
        def _fits_its_pack(self) -> Problems:
            return _problems_with_pack(self, pack_of(self.game))

        @check
        def _teammates_exist(self) -> Problems:
            if self.teammates:
                yield from problems_with_teammates(self.teammates)

    config = load_document(path, ConfigWithFiles if check_files else Config, overrides)
    unseated = check_files and not (config.game.characters or config.game.num_players)
    if unseated and (party := load_pack(pack_of(config.game)).castle.party):
        # Read again with the pack's own party, so that every check that depends on the party sees it.
        config = load_document(
            path, ConfigWithFiles, [*overrides, f"game.characters={json.dumps(party, ensure_ascii=False)}"]
        )
    values: dict[str, Any] = dict(config, game=changed(config.game, pack=pack_of(config.game)))
    if config.start_from:
        values["start_from"] = str(located(config.start_from, "start_from"))
    if config.teammates:
        values["teammates"] = changed(config.teammates, policies=tuple(map(teammate, config.teammates.policies)))
    return Config.model_construct(**values)


def _find(name_or_path: str | os.PathLike[str]) -> Path:
    bundled, name = bundled_configs(), os.fspath(name_or_path)
    if name in bundled:
        return bundled[name]
    path = Path(os.path.expanduser(name))  # noqa: PTH111
    if not os.path.lexists(path):
        raise CastleError(f"{name}: no such file or bundled config{suggest_or_list(path.stem, bundled)}")
    return path


def _problems_with_pack(config: Config, source: str) -> Problems:
    try:
        pack = load_pack(source)
    except CastleError as error:
        yield from (("game.pack", line.strip()) for line in str(error).splitlines())
        return
    try:
        if config.game.characters:
            find_characters(pack, config.game.characters)
    except CastleError as error:
        yield "game.characters", str(error)
    if config.variation.invent and (lacking := [trait for trait in TRAITS if trait not in common_traits(pack)]):
        yield "variation.invent", f"invented fights can have any trait, but a die in the pack never shows {lacking[0]}"
    count = sum(card.copies for card in pack.chapters)
    for place, dealt in (("game.chapters", config.game.chapters), ("curriculum.chapters", config.curriculum.chapters)):
        if dealt is not None and round(most := max(ends_of(dealt))) > count:
            yield place, f"{most:g} chapters are dealt, but the pack has only {count}"
