"""Which judge a benchmark gets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from castle_agents.evaluation.loading import built_in_name
from castle_agents.planning.judges import Judge, find_judge
from castle_agents.planning.solver import TooLargeError
from castle_agents.planning.solver.tasks import TASKS
from castle_env.documents.words import fold_keyword
from castle_env.games import Settings

# What is spent on solving a game when nobody asked for that: a few seconds' worth.
UNASKED_MEMORY = 64 * 2**20


def choose_judge(
    settings: Settings, pack: object, specs: Iterable[Any], name: str | None, regret: bool | None, memory: int
) -> tuple[Judge | None, Judge | None]:
    """The judge, and the solver if `optimal` plays. With nothing asked for, the solver judges where it comes cheap."""
    solver = None
    if any(built_in_name(spec) == "optimal" for spec in specs):
        solver = find_judge(settings, "solver", memory)
    if name is None and regret is False:
        return None, solver
    if solver and name in (None, "solver"):
        return solver, solver
    if name is not None or regret:
        return find_judge(settings, name, memory), solver
    if settings.party is None:
        return None, None
    is_task = isinstance(pack, str) and fold_keyword(pack) in map(fold_keyword, TASKS)
    try:
        return find_judge(settings, "solver", memory if is_task else UNASKED_MEMORY), None
    except TooLargeError:
        return None, None
