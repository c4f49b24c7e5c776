"""Which judge a benchmark gets."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from castle_agents.evaluation.loading import built_in_name
from castle_agents.planning.judges import Judge, cheap_judge, find_judge
from castle_agents.planning.solver.tasks import TASKS
from castle_env.documents.words import fold_keyword
from castle_env.games import Settings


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
    is_task = isinstance(pack, str) and fold_keyword(pack) in map(fold_keyword, TASKS)
    return (cheap_judge(settings, memory) if is_task else cheap_judge(settings)), None
