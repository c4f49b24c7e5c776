"""The win probability of every node of a graph.

Rounds that change nothing, and rests that undo damage, make cycles. Strongly connected components are found by
Pearce's form of Tarjan's search, which finishes each after all that it leads to; each is then swept until it settles.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver.graph import ROOT, WIN
from castle_agents.planning.solver.keys import Array
from castle_env.compiler.decorators import compiled, inlined, kernel
from castle_env.engine.bits import has
from castle_env.engine.state import DECISION_PHASES, Phase

# The error is at most this times the mean number of moves in a game, so under 1e-9 for games of up to 100,000 moves.
SETTLED = 1e-14
_UNSEEN, _FINISHED = 0, np.iinfo(np.int32).max
_MOVES_PER_CALL = 5_000_000

_FRAME = np.dtype([("node", "i4"), ("edge", "i2"), ("is_root", "?")], align=True)
_SEARCH = np.dtype([(name, "i8") for name in ("depth", "waiting", "visits", "finished", "best_phases")])
BYTES_PER_NODE = 8 + 4 + 4 + _FRAME.itemsize  # a value, a rank, and a place on each of the two stacks


class Nodes(Protocol):
    """What valuing reads of a `Graph`."""

    @property
    def phases(self) -> Array: ...
    @property
    def starts(self) -> Array: ...
    @property
    def edges(self) -> Array: ...
    def __len__(self) -> int: ...


@inlined
def _update(node: int, best_phases: int, phases: Array, starts: Array, edges: Array, values: Array) -> float:
    """Returns the change."""
    best = total = 0.0
    for edge in range(starts[node], starts[node + 1]):
        best, total = max(best, values[edges[edge]]), total + values[edges[edge]]
    value = best if has(best_phases, phases[node]) else total / (starts[node + 1] - starts[node])
    change, values[node] = abs(value - values[node]), value
    return change


@compiled
def _settle(nodes: Array, best_phases: int, phases: Array, starts: Array, edges: Array, values: Array) -> None:
    change = 1.0
    while change > SETTLED:
        change = 0.0
        for node in nodes:
            change = max(change, _update(node, best_phases, phases, starts, edges, values))


@kernel
def _search(
    searches: Array,
    path: Array,
    waiting: Array,
    ranks: Array,
    phases: Array,
    starts: Array,
    edges: Array,
    values: Array,
) -> None:
    search = searches[0]
    for _ in range(_MOVES_PER_CALL):
        if search.depth == 0:
            return
        frame = path[search.depth - 1]
        node = frame.node
        if starts[node] + frame.edge < starts[node + 1]:
            child = edges[starts[node] + frame.edge]
            if ranks[child] == _UNSEEN:
                search.visits += 1
                ranks[child] = search.visits
                deeper = path[search.depth]
                deeper.node, deeper.edge, deeper.is_root = child, 0, True
                search.depth += 1
            else:
                if ranks[child] < ranks[node]:
                    ranks[node], frame.is_root = ranks[child], False
                frame.edge += 1
            continue
        search.depth -= 1
        waiting[search.waiting] = node
        search.waiting += 1
        if frame.is_root:
            first = search.waiting
            while first > 0 and ranks[waiting[first - 1]] >= ranks[node]:
                first -= 1
            component = waiting[first : search.waiting]
            _settle(component, search.best_phases, phases, starts, edges, values)
            for member in component:
                ranks[member] = _FINISHED
            search.finished += len(component)
            search.waiting = first


def evaluate(
    graph: Nodes, at_random: Iterable[Phase], report: Callable[[int], None], known: Mapping[int, float] | None = None
) -> NDArray[np.float64]:
    """Values under the best play, except that the phases `at_random` pick evenly among their legal actions.

    `known` has the values of any nodes after the root that have no edges.
    """
    values = np.zeros(len(graph))
    values[WIN] = 1
    ranks = np.zeros(len(graph), np.int32)
    ranks[:ROOT], ranks[ROOT] = _FINISHED, 1
    if known:
        values[list(known)], ranks[list(known)] = list(known.values()), _FINISHED
    path, waiting = np.empty(len(graph), _FRAME), np.empty(len(graph), np.int32)
    path[0] = ROOT, 0, True
    search: Any = np.zeros(1, _SEARCH)
    search["depth"] = search["visits"] = 1
    search["best_phases"] = sum(1 << phase for phase in set(DECISION_PHASES) - set(at_random))
    while search["depth"][0]:
        _search(search, path, waiting, ranks, graph.phases, graph.starts, graph.edges, values)
        report(int(search["finished"][0]))
    return values
