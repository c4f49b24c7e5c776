"""Which judge a benchmark gets."""

from __future__ import annotations

from castle_agents.planning.judges import Judge, cheap_judge, find_judge
from castle_agents.planning.solver.tasks import TASKS
from castle_env.documents.words import fold_keyword
from castle_env.games import Settings


def choose_judge(
    settings: Settings, pack_name: str, solver: Judge | None, name: str | None, regret: bool | None, memory: int
) -> Judge | None:
    """The judge that `name` and `regret` ask for. With nothing asked for, the solver judges where it comes cheap.

    `solver` is the one that `optimal` plays by, if it plays.
    """
    if name is None and regret is False:
        return None
    if solver and name in (None, "solver"):
        return solver
    if name is not None or regret:
        return find_judge(settings, name, memory)
    is_task = fold_keyword(pack_name) in map(fold_keyword, TASKS)
    return cheap_judge(settings, memory) if is_task else cheap_judge(settings)
