"""Whole packs made from a seed, and the names of those packs and of their pools.

This is version 1, which is frozen: a name must give the same pack on every platform and in every release. So this
folder uses whole numbers only, has its own random stream, and takes no rule or estimate from the rest of the package.
A changed generator would stand beside this one, under the names `generated-v2:7` and `generated-small-v2:7`.
"""

from __future__ import annotations

import re

from castle_env.documents.words import quote, suggest
from castle_env.errors import CastleError
from castle_env.packs.generator.making import make_pack
from castle_env.packs.limits import MAX_POOL
from castle_env.packs.schema import Pack

MAX_SEED = 2**63 - 1
_FIRST_TEST_SEED = 1_000_000_000
POOLS = {
    "generated": {"train": range(1000), "test": range(_FIRST_TEST_SEED, _FIRST_TEST_SEED + 200)},
    "generated-small": {"train": range(1000), "test": range(_FIRST_TEST_SEED, _FIRST_TEST_SEED + 30)},
}
_SEEDS = re.compile(r"(\d{1,30})(?:\s*-\s*(\d{1,30}))?", re.ASCII)


def expand(name: str) -> list[str] | None:
    """The single packs behind a generated name, such as `generated:7`, `generated:0-199` or `generated-small:test`.

    Args:
        name: Any pack's or pool's name.

    Returns:
        Their names, in the order of their seeds. It is None for another kind of name.

    Raises:
        CastleError: If the name begins as a generated one does, but names no seeds.
    """
    family, colon, seeds = (part.strip() for part in name.lower().partition(":"))
    if not colon or family not in POOLS:
        return None
    return [f"{family}:{seed}" for seed in POOLS[family].get(seeds) or _seeds_in(seeds, family, quote(name))]


def _seeds_in(text: str, family: str, where: str) -> range:
    found = _SEEDS.fullmatch(text)
    if not found:
        raise CastleError(
            f"{where}: after the colon comes a seed such as 7, a range such as 0-199, train or test"
            + suggest(text, POOLS[family])
        )
    first = int(found[1])
    last = int(found[2] or first)
    if last < first:
        raise CastleError(f"{where}: a range begins with its lower seed, as in {family}:{last}-{first}")
    if last > MAX_SEED:
        raise CastleError(f"{where}: a seed is at most {MAX_SEED}")
    if last - first >= MAX_POOL:
        raise CastleError(f"{where}: {last - first + 1:,} packs is over the limit of {MAX_POOL:,} for a pool")
    return range(first, last + 1)


def generate(name: str) -> Pack | None:
    """The one pack that a generated name stands for, or None for another kind of name."""
    names = expand(name)
    if names is None:
        return None
    if len(names) > 1:
        raise CastleError(f"{name} is a pool of {len(names):,} packs, but one pack is needed here, such as {names[0]}")
    return make_pack(names[0])
