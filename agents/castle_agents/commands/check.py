"""`castle check`."""

from __future__ import annotations

import os
from typing import Annotated

import typer


def check(
    source: Annotated[
        str, typer.Argument(metavar="PACK_OR_CONFIG", help="A YAML file, or the name of a bundled pack or config.")
    ],
) -> None:
    """Report every problem in a card pack or a training config."""
    from castle_env.plain_text import printable

    summary = _check_config(source) if _is_config(source) else _check_pack(source)
    typer.echo(printable(f"{source}: {summary}"))


def _is_config(source: str) -> bool:
    """A file is whichever it shares more keys with, misspelt ones included."""
    from castle_agents.runs.config import Config, bundled_configs
    from castle_env.documents.nodes import Mapping
    from castle_env.documents.syntax import parse_yaml
    from castle_env.documents.text import read_text
    from castle_env.documents.words import closest, fold_keyword, suggest_or_list
    from castle_env.errors import CastleError
    from castle_env.packs.loading import bundled_packs
    from castle_env.packs.schema import Pack

    packs, configs = bundled_packs(), list(bundled_configs())
    if source in packs + configs:
        return source not in packs
    if not os.path.exists(os.path.expanduser(source)):  # noqa: PTH110, PTH111 (these never raise)
        if fold_keyword(source) in map(fold_keyword, packs):
            return False
        raise CastleError(f"{source}: no such file, bundled pack or config{suggest_or_list(source, packs + configs)}")
    root = parse_yaml(read_text(source), source)
    of_pack, of_config = Pack.model_fields.keys(), Config.model_fields.keys()
    entries = root.entries[:50] if isinstance(root, Mapping) else []
    meant = {closest(key.text, of_pack | of_config) for key, _ in entries}
    return len(meant & of_config) > len(meant & of_pack)


def _check_config(source: str) -> str:
    from castle_agents.runs.config import load_config

    config = load_config(source)
    return f"a valid training config: {config.steps:,} steps on the pack {config.game.pack}"


def _check_pack(source: str) -> str:
    from castle_env.packs.loading import load_pack

    pack = load_pack(source)
    chapters, bosses, items = (sum(card.copies for card in deck) for deck in (pack.chapters, pack.bosses, pack.items))
    return (
        f"a valid pack, {pack.name!r}: chapters {chapters} ({pack.castle.chapters} dealt), bosses {bosses}, "
        f"items {items}, characters {len(pack.cast)}"
    )
