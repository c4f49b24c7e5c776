"""Proves with the solver that an observation is enough for the best play.

It visits every position that a game can reach, groups the decisions that look alike, and counts the groups that have
no best action in common. Only the observation is compared: the mask is not allowed to help.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

from castle_agents.planning.solver import Solver
from castle_agents.planning.solver.tasks import TASKS
from castle_env.games import ObservedBatch, Positions, Settings
from castle_env.versions import EnvVersion, find_version

_ROUNDING = 1e-9
_ROWS_AT_ONCE = 20_000


class Aliasing(NamedTuple):
    """How well a version tells one game's decisions apart."""

    decisions: int
    observations: int  # distinct ones
    ambiguous: int  # observations whose positions have no best action in common


def reachable_decisions(version: EnvVersion, settings: Settings) -> Iterator[Positions]:
    """Every decision of a game with a fixed party, once each and in parts."""
    first = ObservedBatch(version, settings, 1)
    first.deal(0, 0, 0)
    waiting, seen = [first.positions()], set[int]()
    while waiting:
        positions = waiting.pop()
        yield positions[positions.seats >= 0]
        children = positions.expand().children
        keys, rows = np.unique(_hashes(children.games), return_index=True)
        new = rows[[key not in seen for key in keys.tolist()]]
        seen.update(keys.tolist())
        waiting += [children[new[start : start + _ROWS_AT_ONCE]] for start in range(0, len(new), _ROWS_AT_ONCE)]


def aliasing(version: EnvVersion, settings: Settings, memory: str = "4GiB") -> Aliasing:
    """Solve a game with a fixed party, and compare its decisions. Raises TooLargeError if it does not fit."""
    solver, looks, best_sets = Solver(memory, progress=False), [], []
    for positions in reachable_decisions(version, settings):
        if len(positions):
            values = solver.action_values(positions)
            is_best = values >= np.nanmax(values, axis=1, keepdims=True) - _ROUNDING
            best_sets.append(is_best @ (1 << np.arange(is_best.shape[1])))
            looks.append(_hashes(positions.observations()))
    distinct, groups = np.unique(np.concatenate(looks), return_inverse=True)
    in_common = np.full(len(distinct), -1)
    np.bitwise_and.at(in_common, groups, np.concatenate(best_sets))
    return Aliasing(len(groups), len(distinct), int(np.count_nonzero(in_common == 0)))


def _hashes(rows: NDArray[Any]) -> NDArray[np.uint64]:
    """64 bits for each row, which is enough that no two of some millions meet by chance."""
    words = np.ascontiguousarray(rows).view(np.uint32).reshape(len(rows), rows.strides[0] // 4)
    factors = np.random.default_rng(0).integers(0, 2**64, words.shape[1], np.uint64) | np.uint64(1)
    return (words ^ words >> 15) @ factors


def main(
    packs: Annotated[list[str] | None, typer.Argument(help="Packs that name a party. By default, the tasks.")] = None,
    version: str = "dark_castle_v1",
) -> None:
    """Exit with status 1 if any observation is ambiguous."""
    ambiguous = 0
    for pack in packs or TASKS:
        found = aliasing(find_version(version), Settings(pack=pack))
        ambiguous += found.ambiguous
        print(f"{pack}:", ", ".join(f"{count:,} {name}" for name, count in found._asdict().items()))
    sys.exit(ambiguous > 0)


if __name__ == "__main__":
    typer.run(main)
