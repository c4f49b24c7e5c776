"""`castle check`."""

from __future__ import annotations

import os
from typing import Annotated

import typer

from castle_env.plain_text import printable


def check(
    source: Annotated[
        str, typer.Argument(metavar="PACK_OR_CONFIG", help="A YAML file, or the name of a pack, a pool or a config.")
    ],
) -> None:
    """Report every problem in a card pack or a training config."""
    summary = _check_config(source) if _is_config(source) else _check_pack(source)
    typer.echo(printable(f"{source}: {summary}"))


def _is_config(source: str) -> bool:
    """A file is whichever it shares more keys with, misspelt, misplaced and other libraries' ones included."""
    from castle_agents.experiments.config_files import bundled_configs, listed_configs
    from castle_agents.experiments.config_keys import known_names
    from castle_env.documents.syntax import parse_yaml
    from castle_env.documents.text import read_text
    from castle_env.documents.words import closest, fold_keyword, suggest, suggest_or_list
    from castle_env.errors import CastleError
    from castle_env.packs.generator import expand
    from castle_env.packs.loading import bundled_packs
    from castle_env.packs.schema import Pack

    if expand(source):
        return False
    packs, configs = bundled_packs(), list(bundled_configs())
    if source in packs + configs:
        return source not in packs
    if not os.path.exists(os.path.expanduser(source)):  # noqa: PTH110, PTH111 (these never raise)
        if fold_keyword(source) in map(fold_keyword, packs):
            return False
        hint = suggest(source, packs + configs) or suggest_or_list(source, [*packs, *listed_configs()])
        raise CastleError(f"{source}: no such file, bundled pack or config{hint}")
    root = parse_yaml(read_text(source), source)
    of_pack = Pack.model_fields.keys()
    votes = 0
    for key, value in list(root.items())[:50] if isinstance(root, dict) else []:
        meant = closest(key, of_pack | known_names())
        inner = list(value)[:50] if isinstance(value, dict) and key not in of_pack else []
        # RL Zoo keeps its keys under the env's name, which looks like a slip for `castle`.
        if any(fold_keyword(name) in known_names() for name in inner):
            votes += 1
        elif meant and meant != "format":
            votes += -1 if meant in of_pack else 1
    return votes > 0


def _check_config(source: str) -> str:
    from castle_agents.algorithms.registry import algorithm_of
    from castle_agents.experiments.config import load_config
    from castle_agents.runs.evaluation import describe_games

    config = load_config(source)
    typer.echo("\n".join(map(printable, describe_games(config))))
    return f"a valid training config: {config.steps:,} steps of {algorithm_of(config).run}"


def _check_pack(source: str) -> str:
    from castle_env.packs.pools import load_pool

    pool = load_pool(source)
    if len(pool) > 1:
        return f"a valid pool of {len(pool):,} packs"
    (pack,) = pool.packs
    chapters, bosses, items = (sum(card.copies for card in deck) for deck in (pack.chapters, pack.bosses, pack.items))
    return (
        f"a valid pack, {pack.name!r}: chapters {chapters} ({pack.castle.chapters} dealt), bosses {bosses}, "
        f"items {items}, characters {len(pack.cast)}"
    )
