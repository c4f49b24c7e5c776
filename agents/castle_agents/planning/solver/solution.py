"""A solved game, and the exact value of each action in it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from castle_agents.advice import option
from castle_agents.planning.solver.budget import DEFAULT_MEMORY, Budget, TooLargeError, parse_memory
from castle_agents.planning.solver.graph import ROOT, Graph
from castle_agents.planning.solver.keys import EMPTY
from castle_agents.planning.solver.kinds import KINDS, PHASES_OF_KIND
from castle_agents.planning.solver.values import evaluate
from castle_agents.planning.step_values import seat_values_by
from castle_agents.progress import Progress
from castle_env.arguments import one_of
from castle_env.engine.state import DECISION_PHASES, Phase
from castle_env.envs.common import NOT_RESET
from castle_env.errors import CastleError
from castle_env.games import Batch, Health, Positions, Settings
from castle_env.packs.loading import PackSource


class Solution:
    """The best play of one pack by one party.

    Attributes:
        win_probability: The chance of winning with the best play.
        states: How many decisions and chance events the game has.
        characters: The party, in seat order.
    """

    win_probability: float
    states: int
    characters: list[str]

    def __init__(self, settings: Settings, memory: int, progress: bool) -> None:
        if settings.party is None:
            raise CastleError(f"the pack {settings.pack.name!r} names no party, so give the characters to solve it for")
        budget = Budget(settings, memory)
        budget.check_sample()
        first = Batch(settings, 1)
        first.deal(0, 0, 0)
        self.characters = settings.arguments()["characters"]
        self._pack, self._progress = settings.pack, progress
        self._graph = graph = Graph(settings.encoded, first.games)
        with Progress("Exploring", int(first.games["length"][0]), shown=progress) as bar:

            def allow(more_bytes: int) -> None:
                budget.check_graph(graph, more_bytes)
                bar.update(graph.deepest, f"{len(graph):,} states")

            graph.explore(allow)
        self._values = self._evaluate("Valuing", ())
        self.states = len(graph) - ROOT
        self.win_probability = float(self._values[ROOT])
        self.nbytes = graph.nbytes + self._values.nbytes

    def action_values(self, env: Any, seat: int | None = None) -> NDArray[np.float64]:
        """Say what each action is worth, if a team that sees everything plays its best from there.

        Args:
            env: Any of the envs, with the pack, party, health and chapters that were solved.
            seat: In a simultaneous step of the private game, another of the seats that answer. The answers that are in
                are held fixed, and the seats that have yet to answer are taken to answer as well as they can.

        Returns:
            The win probability after each action of the seat that is asked, with NaN for an illegal one. A vector env
            gives a row for each game.

        Raises:
            CastleError: If the env's position is not in the solved game.
        """
        batch = getattr(getattr(env, "unwrapped", None), "batch", None)
        if not isinstance(batch, Batch):
            raise CastleError(f"action_values takes a Dark Castle env, not {type(env).__name__}")
        if not batch.games["size"].all():
            raise CastleError(NOT_RESET)
        values = seat_values_by(self.batch_values, batch, seat)
        return values if hasattr(env.unwrapped, "num_envs") else values[0]

    def batch_values(self, batch: Batch | Positions) -> NDArray[np.float64]:
        masks, phases = batch.masks(), batch.games["phase"]
        live = phases < Phase.WON
        nodes = self._nodes(batch.settings, batch.games[live])
        values = np.where(masks, (phases == Phase.WON)[:, None], np.nan)
        rows, actions = masks[live].nonzero()
        edges = self._graph.starts[nodes[rows]] + np.arange(len(rows)) - np.searchsorted(rows, rows)
        values[live.nonzero()[0][rows], actions] = self._values[self._graph.edges[edges]]
        return values

    def position_values(self, positions: Positions) -> NDArray[np.float64]:
        """The win probability of each position, with the best play from it."""
        values, live = positions.won.astype(float), ~positions.is_over
        values[live] = self._values[self._nodes(positions.settings, positions.games[live])]
        return values

    def values_of_any_play(self, positions: Positions) -> NDArray[np.float64]:
        """The win probability of each position in which no decision can matter any more, and NaN for the others."""
        values, live = positions.won.astype(float), np.flatnonzero(~positions.is_over)
        values[live] = self._values_of_any_play[self._nodes(positions.settings, positions[live].games)]
        return values

    @cached_property
    def _values_of_any_play(self) -> NDArray[np.float64]:
        # Random play tries everything, so it does as well as the best only where no action costs anything.
        return np.where(self._evaluate("Valuing random play", DECISION_PHASES) == self._values, self._values, np.nan)

    def _nodes(self, settings: Settings, games: Any) -> NDArray[np.int64]:
        if settings.pack != self._pack:
            raise CastleError(f"this solution is for another pack than the env's {settings.pack.name!r}")
        nodes = self._graph.find(games)
        if (nodes == EMPTY).any():
            party = ", ".join(self.characters)
            raise CastleError(
                "this position is not in the solved game: "
                f"reset the env with the same party ({party}), health and chapters"
            )
        return nodes

    def win_probability_at_random(self, *kinds: str) -> float:
        """Measure how much some kinds of decision matter.

        Args:
            *kinds: Any of `"resting"`, `"giving"`, `"using"`, `"choosing"` and `"turning"`.

        Returns:
            The best win probability when those kinds are picked evenly among the legal actions. With all five, it is
            that of random play.
        """
        phases = [phase for kind in kinds for phase in PHASES_OF_KIND[one_of("a kind of decision", kind, KINDS)]]
        return float(self._evaluate(f"Valuing with {', '.join(kinds)} at random", phases)[ROOT])

    def _evaluate(self, stage: str, at_random: Sequence[Phase]) -> NDArray[np.float64]:
        nodes = len(self._graph)
        with Progress(stage, nodes, shown=self._progress) as bar:
            return evaluate(self._graph, at_random, lambda finished: bar.update(finished, f"{nodes:,} states"))


def solve(
    pack: PackSource,
    characters: str | Sequence[str] | None = None,
    *,
    health: Health = None,
    chapters: int | None = None,
    memory: int | str = DEFAULT_MEMORY,
    progress: bool = False,
) -> Solution:
    """Find the exact best play of a small pack.

    Args:
        pack: A bundled pack's name, a YAML file or a loaded pack.
        characters: The party, in seat order. The default is the pack's own.
        health: The starting health, in place of the pack's.
        chapters: How many chapters are dealt, in place of the pack's.
        memory: The budget, in bytes or as text such as `4GiB`.
        progress: Whether to show a progress bar on stderr.

    Returns:
        The solution.

    Raises:
        TooLargeError: If the game needs more than `memory`. The message lists what to shrink.
        CastleError: For bad input, or if neither the pack nor `characters` names a party.
    """
    settings = Settings(pack=pack, characters=characters, health=health, chapters=chapters)
    try:
        return Solution(settings, parse_memory(memory), progress)
    except TooLargeError as error:
        advice = f"{option('health')} and {option('chapters')} shrink the game, and {option('memory')} allows more."
        raise TooLargeError(f"{error}\n{advice}") from None
