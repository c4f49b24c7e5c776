"""The packs that a game is drawn from. A single pack is a pool of one."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from castle_env.documents.words import quote
from castle_env.errors import CastleError
from castle_env.packs.encoding import PACK, EncodedPack, encode_pack
from castle_env.packs.generator import expand
from castle_env.packs.limits import MAX_POOL
from castle_env.packs.loading import PackSource, load_pack, pack_from_data
from castle_env.packs.memory import Keeper, address_type, point_at
from castle_env.packs.schema import Pack

# Compiled code finds each pack of a pool through one of these. A draw gives the first with a higher bound.
PLACE = np.dtype([("bound", "f8"), ("pack", address_type(PACK))], align=True)

_generated: WeakValueDictionary[str, EncodedPack] = WeakValueDictionary()  # so that pools which overlap share packs


class Pool(Keeper):
    """The packs from which each game draws one. It never changes, and its length is the number of packs.

    Attributes:
        name: What messages call it, such as `standard + generated:train`.
        chances: The probability that a game draws each pack.
        source: What `load_pool` takes to make it again: a generated name, a `Pack`, or a list of those.
        is_drawn: Whether it was given as a list or a pool's name, and not as one pack.
    """

    def __init__(
        self, encoded: Sequence[EncodedPack], name: str, source: Any, chances: NDArray[np.float64] | None = None
    ) -> None:
        """Not for users, who get one from `load_pool`. Only a pool that `is_drawn` is given `chances`."""
        super().__init__()
        self.encoded = tuple(encoded)
        self.name = name
        self.source = source
        self.is_drawn = chances is not None
        self.chances = np.ones(1) if chances is None else chances

    def __len__(self) -> int:
        return len(self.encoded)

    def __repr__(self) -> str:
        return f"<pool {self.name!r} of {len(self)} pack{'s' * (len(self) > 1)}>"

    def __eq__(self, other: object) -> bool:
        return self.digest == other.digest if isinstance(other, Pool) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.digest)

    def __reduce__(self) -> tuple[Any, ...]:
        return load_pool, (self.source,)

    @cached_property
    def packs(self) -> tuple[Pack, ...]:
        """The packs, in the order given. `info["pack"]` is a place among them."""
        return tuple(each.pack for each in self.encoded)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The name of each pack."""
        return tuple(pack.name for pack in self.packs)

    @cached_property
    def effects(self) -> frozenset[str]:
        """Those of the items in any of the packs."""
        return frozenset(item.effect for pack in self.packs for item in pack.items)

    @cached_property
    def digest(self) -> str:
        """Equal for pools with the same packs and chances."""
        contents = b"".join(each.digest for each in self.encoded)
        return hashlib.sha256(contents + self.chances.astype("<f8").tobytes()).hexdigest()

    @cached_property
    def places(self) -> Any:
        """A PLACE for each pack. They are good for as long as the pool is kept."""
        places = np.zeros(len(self), PLACE)
        places["bound"] = self.chances.cumsum()
        point_at(places["pack"], [each.record for each in self.encoded])
        return places

    @cached_property
    def _singles(self) -> list[Pool]:
        return [_pool_of_one(each) for each in self.encoded]

    def alone(self, number: int) -> Pool:
        """One of the packs, as a pool of its own."""
        return self._singles[number]

    @contextmanager
    def naming(self, number: int) -> Iterator[None]:
        """Among several packs, an error from inside this says which of them it is about."""
        try:
            yield
        except CastleError as error:
            if len(self) == 1:
                raise
            raise CastleError(f"the pack {quote(self.names[number])} of {self.name}: {error}") from None


PoolEntry = PackSource | dict[str, Any] | Pool
PoolSource = PoolEntry | Sequence[PoolEntry]


def load_pool(source: PoolSource) -> Pool:
    """Read and check the packs that games are to be drawn from.

    Args:
        source: A pack as for `load_pack`, a pool's name such as `generated:0-199`, or a list of those. A game draws
            one entry of a list with equal chance, and then one pack of that entry.

    Returns:
        The pool. Pools in one process share the packs that they have in common.

    Raises:
        CastleError: If a pack is missing or has mistakes, or if there are more than 5,000.
    """
    if not isinstance(source, list | tuple):
        return _load_entry(source)
    if not source:
        raise CastleError("a list of packs needs at least one")
    if any(isinstance(each.source if isinstance(each, Pool) else each, list | tuple) for each in source):
        raise CastleError("a list of packs cannot hold another list")
    _check_size(sum(len(each if isinstance(each, Pool) else _names_behind(each) or [each]) for each in source))
    entries = [_load_entry(each) for each in source]
    return Pool(
        [encoded for entry in entries for encoded in entry.encoded],
        " + ".join(entry.name for entry in entries),
        [entry.source for entry in entries],
        np.concatenate([entry.chances for entry in entries]) / len(entries),
    )


def _load_entry(source: Any) -> Pool:
    if isinstance(source, Pool):
        return source
    if not (names := _names_behind(source)):
        pack = pack_from_data(source, "pack") if isinstance(source, dict) else load_pack(source)
        return _pool_of_one(encode_pack(pack))
    if len(names) == 1 and "-" not in source.partition(":")[2]:  # a range of one is still a pool
        return _pool_of_one(_generate(names[0]), names[0])
    return _generate_pool(source)


def _names_behind(source: Any) -> list[str] | None:
    return expand(source) if isinstance(source, str) else None


def _check_size(packs: int) -> None:
    if packs > MAX_POOL:
        raise CastleError(f"a pool holds at most {MAX_POOL:,} packs, and this one would have {packs:,}")


def _pool_of_one(encoded: EncodedPack, generated_name: str | None = None) -> Pool:
    return Pool([encoded], encoded.pack.name, generated_name or encoded.pack)


def _generate(name: str) -> EncodedPack:
    return _generated.get(name) or _generated.setdefault(name, encode_pack(load_pack(name)))


@lru_cache(maxsize=4)
def _generate_pool(name: str) -> Pool:
    encoded = [_generate(each) for each in expand(name) or ()]
    return Pool(encoded, name, name, np.full(len(encoded), 1 / len(encoded)))
