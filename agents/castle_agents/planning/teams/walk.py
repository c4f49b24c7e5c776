"""Follows a private team through every game that it can play, and gives its exact win probability.

Once the team's answers are fixed, the game is a Markov chain. A state of it is a position, the latest signals, and the
news that each seat has yet to act on. For a team with memory, it is also the whole history that led there. The
walk ends where no decision can matter any more, since every team has the solver's win probability from there.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from castle_agents.planning.solver.budget import TooLargeError
from castle_agents.planning.solver.graph import ROOT
from castle_agents.planning.solver.solution import Solution
from castle_agents.planning.solver.values import evaluate
from castle_agents.planning.teams.moves import Numbers, after_answers, after_chance, after_symbols
from castle_env.engine.state import DECISION_PHASES
from castle_env.games import Batch, Phase, Settings
from castle_env.versions.layout import Layout
from castle_env.versions.private_v0.layout import PARTY_NEWS, SEAT_NEWS

MOST_STATES = 2_000_000
MOST_HISTORIES = 60_000  # each is kept whole, to be shown to the team again
_ROWS_AT_ONCE = 4096
# An observation shows each count only up to these, so counting further would tell apart what no seat can.
_MOST_NEWS = {
    name: (layout.highs * layout.units).astype(np.int16)
    for name, layout in (("seats", Layout(SEAT_NEWS)), ("party", Layout(PARTY_NEWS)))
}

# Takes some games at each of their steps so far, or only at the latest if it has no memory. Gives each seat's answer to
# the latest, with PASS for a seat that is not asked.
Answering = Callable[[Sequence[Batch]], Numbers]


@dataclass(frozen=True)
class Chain:
    """The states that a team can reach, laid out as the solver's graph. A state's edges are equally likely."""

    starts: NDArray[np.int64]
    edges: NDArray[np.int32]
    ends: dict[int, float]  # the win probability of each node at which the walk ends

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def states(self) -> int:
        return len(self) - ROOT - len(self.ends)

    @cached_property
    def phases(self) -> NDArray[np.int8]:
        """The team's choices are made, so every state counts as a chance event."""
        return np.full(len(self), Phase.DRAW_CARD, np.int8)

    def win_probability(self) -> float:
        return float(evaluate(self, (), lambda _: None, self.ends)[ROOT])


def walk(settings: Settings, solution: Solution, answering: Answering, *, has_memory: bool) -> Chain:
    """Every state that a team can reach in a private game whose open game has this solution.

    Raises:
        TooLargeError: If there are more than MOST_STATES, or, with memory, more than MOST_HISTORIES steps.
    """
    return _Walk(settings, solution, answering, has_memory).finish()


def digests(rows: NDArray[Any]) -> list[bytes]:
    """A key for each row of an array. At 128 bits, no two rows of any walk share one by chance."""
    return [blake2b(row, digest_size=16).digest() for row in np.ascontiguousarray(rows).view(np.uint8)]


class _States(NamedTuple):
    """Some states of the chain, a row for each."""

    episodes: Any
    nodes: Numbers
    earlier: Numbers  # the row of each one's step before, among the steps of that round

    def select(self, rows: Any) -> _States:
        return _States(np.take(self.episodes, rows), self.nodes[rows], self.earlier[rows])


class _Walk:
    """Goes round by round: the team answers all new steps, and then chance is followed up to the next ones."""

    def __init__(self, settings: Settings, solution: Solution, answering: Answering, has_memory: bool) -> None:
        self._solution = solution
        self._settings, self._answering, self._has_memory = settings, answering, has_memory
        self._nodes: dict[bytes | float, int] = {}  # by a state's digest, or by the win probability at an end
        self._parents: list[Numbers] = []
        self._children: list[Numbers] = []
        self._rounds: list[_States] = []  # without memory, only the latest
        self._new_steps: list[_States] = []
        self._new_events: list[_States] = []

    def finish(self) -> Chain:
        first = Batch(self._settings, 1)
        first.deal(0, 0, 0)
        self._note(first, np.zeros(1, np.int64), np.full(1, np.nan))
        while self._new_steps:
            steps = _joined(self._new_steps)
            self._rounds, self._new_steps = [*(self._rounds if self._has_memory else ()), steps], []
            for rows in _in_parts(len(steps.nodes)):
                self._answer(rows)
                self._follow_chance()
        parents, children = np.concatenate(self._parents), np.concatenate(self._children)
        counts = np.bincount(parents, minlength=ROOT + len(self._nodes))
        edges = children[np.argsort(parents, kind="stable")].astype(np.int32)
        ends = {node: key for key, node in self._nodes.items() if isinstance(key, float)}
        return Chain(np.append(0, counts.cumsum()), edges, ends)

    def _answer(self, rows: Numbers) -> None:
        """Have the team answer these steps of the latest round."""
        history, places = [], rows
        for steps in reversed(self._rounds):
            history.append(Batch(self._settings, np.take(steps.episodes, places)))
            places = steps.earlier[places]
        batch, nodes, answers = history[0], self._rounds[-1].nodes[rows], self._answering(history[::-1])
        is_signalling = batch.episodes["private"]["signalling"]
        if len(own := np.flatnonzero(is_signalling)):
            self._link(nodes[own], after_symbols(batch.select(own), answers[own]), rows[own])
        if len(own := np.flatnonzero(~is_signalling)):
            parents, children = after_answers(batch.select(own), answers[own])
            self._link(nodes[own[parents]], children, rows[own[parents]])

    def _follow_chance(self) -> None:
        while self._new_events:
            events, self._new_events = _joined(self._new_events), []
            for part in map(events.select, _in_parts(len(events.nodes))):
                parents, children = after_chance(Batch(self._settings, part.episodes))
                self._link(part.nodes[parents], children, part.earlier[parents])

    def _link(self, parents: Numbers, children: Batch, earlier: Numbers) -> None:
        self._parents.append(parents)
        self._children.append(self._note(children, earlier, self._solution.values_of_any_play(children.positions())))

    def _note(self, batch: Batch, earlier: Numbers, end_values: NDArray[np.float64]) -> Numbers:
        """The node of each game. Those that are new wait for their turn, unless they have an end value."""
        known, first_new, goes_on = self._nodes, ROOT + len(self._nodes), np.isnan(end_values)
        nodes, states = np.empty(len(batch), np.int64), digests(self._identities(batch, earlier)[goes_on])
        for own, keys in ((goes_on, states), (~goes_on, end_values[~goes_on].tolist())):
            nodes[own] = [known.setdefault(key, ROOT + len(known)) for key in keys]
        found, rows = np.unique(nodes, return_index=True)
        rows = rows[(found >= first_new) & goes_on[rows]]
        is_step = np.isin(batch.games["phase"][rows], DECISION_PHASES)
        for waiting, own in ((self._new_steps, rows[is_step]), (self._new_events, rows[~is_step])):
            if len(own):
                waiting.append(_States(batch.episodes, nodes, earlier).select(own))
        self._check_size()
        return nodes

    def _identities(self, batch: Batch, earlier: Numbers) -> NDArray[np.uint8]:
        """All that tells one state from another, as a row of bytes. The rest of an episode follows from it."""
        private, size = batch.episodes["private"], self._settings.sizes[0]
        news = private["news"][:, :size]
        return _as_bytes(
            batch.positions().games,
            private["signalling"],
            private["signals"],
            np.minimum(news["seats"][:, :, :size], _MOST_NEWS["seats"]).astype(np.int8),
            np.minimum(news["party"], _MOST_NEWS["party"]).astype(np.int8),
            *((batch.episodes["steps"], earlier) if self._has_memory else ()),
        )

    def _check_size(self) -> None:
        if len(self._nodes) > MOST_STATES:
            raise TooLargeError(f"the team can reach more than {MOST_STATES:,} states")
        if self._has_memory and sum(len(each.nodes) for each in (*self._rounds, *self._new_steps)) > MOST_HISTORIES:
            raise TooLargeError(f"the team has memory, and can meet more than {MOST_HISTORIES:,} histories")


def _as_bytes(*parts: NDArray[Any]) -> NDArray[np.uint8]:
    """The bytes of each part's rows, side by side."""
    return np.hstack([np.ascontiguousarray(part).view(np.uint8).reshape(len(part), -1) for part in parts])


def _joined(parts: list[_States]) -> _States:
    # As plain bytes, since NumPy joins records a field at a time.
    episodes = np.concatenate([part.episodes.view(np.uint8) for part in parts]).view(parts[0].episodes.dtype)
    return _States(episodes, *(np.concatenate(field) for field in list(zip(*parts, strict=True))[1:]))


def _in_parts(count: int) -> Iterator[Numbers]:
    return (np.arange(first, min(first + _ROWS_AT_ONCE, count)) for first in range(0, count, _ROWS_AT_ONCE))
