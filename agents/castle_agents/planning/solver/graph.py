"""Every position that a game can reach, and the moves between them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver import keys as keying
from castle_agents.planning.solver.keys import EMPTY, GAME_WORDS, RAW_GAME, Array, copy_words, find_slot, home_slot
from castle_env.compiler.decorators import kernel, takes
from castle_env.engine.bits import count, lowest, without_lowest
from castle_env.engine.events import LOG
from castle_env.engine.rules import chance_ways, legal_actions, make_move
from castle_env.engine.state import Phase, is_decision, is_over
from castle_env.packs.encoding import WORD_BITS, EncodedPack
from castle_env.packs.limits import MAX_CHAPTERS

LOSS, WIN, ROOT = range(3)
MOST_MOVES = MAX_CHAPTERS
MOST_NODES = 2**31 - 2 * MOST_MOVES
_NODES_PER_CALL = 200_000
_GROWTH = 1.2

_WORK = np.dtype(
    [
        ("nodes", "i8"),
        ("expanded", "i8"),
        ("deepest", "i8"),
        ("parent", RAW_GAME),
        ("child", RAW_GAME),
        ("child_keys", "i8", (MOST_MOVES, GAME_WORDS)),
        ("homes", "i8", MOST_MOVES),
        ("log", LOG),
    ],
    align=True,
)


@kernel
@takes(1, "the solver")
def _expand(
    works: Array, codecs: Array, packs: Array, slots: Array, keys: Array, phases: Array, starts: Array, edges: Array
) -> None:
    """Give nodes their edges, breadth first, until a turn's work is done or an array needs to grow."""
    work, codec, pack, width = works[0], codecs[0], packs[0], keys.shape[1]
    parent, child = work.parent, work.child
    room = min(len(keys), len(slots) // 2) - MOST_MOVES
    for _ in range(_NODES_PER_CALL):
        node = work.expanded
        if node == work.nodes or work.nodes > room or starts[node] + MOST_MOVES > len(edges):
            return
        keying.unpack(codec, keys[node], parent.words)
        phases[node] = parent.game.phase
        work.deepest = max(work.deepest, parent.game.cleared)
        legal = legal_actions(parent.game, pack) if is_decision(parent.game) else 0
        moves = count(legal) if legal else chance_ways(parent.game, pack)
        for number in range(moves):
            copy_words(parent.words, child.words, GAME_WORDS)
            make_move(child.game, pack, work.log, lowest(legal) if legal else number)
            legal = without_lowest(legal)
            if is_over(child.game):
                edges[starts[node] + number] = WIN if child.game.phase == Phase.WON else LOSS
                work.homes[number] = -1
            else:
                key = work.child_keys[number]
                copy_words(keys[node], key, width)
                keying.rekey(codec, parent.words, child.words, key)
                work.homes[number] = home_slot(slots, key, width)
        if codec.bits_used > width * WORD_BITS:
            return
        # Looked up apart from the moves, so that the processor can wait for several cache misses at once.
        for number in range(moves):
            if work.homes[number] >= 0:
                slot = find_slot(slots, keys, work.child_keys[number], work.homes[number])
                if slots[slot] == EMPTY:
                    slots[slot] = work.nodes
                    copy_words(work.child_keys[number], keys[work.nodes], width)
                    work.nodes += 1
                edges[starts[node] + number] = slots[slot]
        starts[node + 1] = starts[node] + moves
        work.expanded += 1


class Graph:
    """A node's edges are `edges[starts[node] : starts[node + 1]]`, in the order of its actions or chance outcomes."""

    def __init__(self, encoded: EncodedPack, first_game: NDArray[Any]) -> None:
        self._encoded = encoded
        self._work: Any = np.zeros(1, _WORK)
        self._codec: Any = np.zeros(1, keying.CODEC)
        self._codec["first"] = raw_games(first_game)["words"]
        self._work["nodes"], self._work["expanded"] = ROOT + 1, ROOT
        self._keys = np.zeros((4 * MOST_MOVES, 1), np.int64)
        self.phases = np.zeros(len(self._keys), np.int8)
        self.starts = np.zeros(len(self._keys) + 1, np.int64)
        self.edges = np.zeros(4 * MOST_MOVES, np.int32)
        self._rehash(8 * MOST_MOVES)

    def __len__(self) -> int:
        return int(self._work["nodes"][0])

    @property
    def deepest(self) -> int:
        """The most cards cleared in any position so far."""
        return int(self._work["deepest"][0])

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in (self._keys, self._slots, self.phases, self.starts, self.edges))

    def explore(self, allow: Callable[[int], None]) -> None:
        """Find every position. `allow` is called now and then with the bytes about to be added, and may raise."""
        while (expanded := int(self._work["expanded"][0])) < len(self):
            self._make_room(int(self.starts[expanded]), allow)
            arrays = self._slots, self._keys, self.phases, self.starts, self.edges
            _expand(self._work, self._codec, self._encoded.record, *arrays)
        allow(0)

    def find(self, games: NDArray[Any]) -> NDArray[np.int64]:
        """Each game's node, or EMPTY for a position that cannot be reached."""
        nodes = np.empty(len(games), np.int64)
        # On a copy of the codec, since a foreign position would hand out new bits.
        keying.find_nodes(
            self._codec.copy(), self._slots, self._keys, raw_games(games), np.empty(GAME_WORDS, np.int64), nodes
        )
        return nodes

    def _make_room(self, edges_used: int, allow: Callable[[int], None]) -> None:
        allow(0)
        if len(self) + MOST_MOVES > len(self._keys):
            rows = int(len(self._keys) * _GROWTH) + MOST_MOVES
            for array in (self._keys, self.phases, self.starts):
                _grow(array, rows + (array is self.starts), allow)
        if edges_used + MOST_MOVES > len(self.edges):
            _grow(self.edges, int(len(self.edges) * _GROWTH) + MOST_MOVES, allow)
        width = -(-int(self._codec["bits_used"][0]) // WORD_BITS)
        if width > self._keys.shape[1]:
            allow(len(self._keys) * width * self._keys.itemsize)
            self._keys = np.pad(self._keys, [(0, 0), (0, width - self._keys.shape[1])])
            self._work["child_keys"] = 0
            self._rehash(len(self._slots))
        if len(self) + MOST_MOVES > len(self._slots) // 2:
            allow(self._slots.nbytes)
            self._rehash(2 * len(self._slots))

    def _rehash(self, size: int) -> None:
        self._slots = np.zeros(size, np.int32)  # untouched pages, so the old table is freed before this one fills
        keying.fill_slots(self._slots, self._keys, ROOT, len(self))


def _grow(array: NDArray[Any], rows: int, allow: Callable[[int], None]) -> None:
    allow((rows - len(array)) * array.strides[0])
    array.resize((rows, *array.shape[1:]), refcheck=False)  # in place, so that it is never held twice


def raw_games(games: NDArray[Any]) -> NDArray[Any]:
    raw = np.zeros(len(games), RAW_GAME)
    raw["game"] = games
    return raw
