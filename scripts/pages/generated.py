"""Measures how hard generated packs are, and rewrites the table in docs/generated.md.

Its seeds are in neither pool, so the generator was not calibrated on them.
"""

import time

import numpy as np

from castle_agents.evaluation.statistics import mean_of
from castle_agents.planning.playouts import play_out
from castle_agents.planning.search import SearchPolicy
from castle_agents.planning.solver import solve
from castle_agents.reports.tables import points
from castle_env.games import Batch, Settings
from castle_env.packs.pools import load_pool
from scripts.pages.parts import DOCS, rewrite, table

SEEDS, SMALL_SEEDS = range(2000, 2200), range(2000, 2060)
GAMES = 500
SEARCHED_GAMES, SEARCHED_SIZE = 2, 3
PAGE = DOCS / "generated.md"


def dealt(settings: Settings, games: int, seed: int) -> Batch:
    batch = Batch(settings, games)
    batch.deal(seed, 0, np.arange(games))
    return batch


def heuristic_wins(settings: Settings, seed: int) -> float:
    return float(play_out(dealt(settings, GAMES, seed)).mean())


def lead_of_search(settings: Settings, seed: int) -> float:
    batch = dealt(settings, SEARCHED_GAMES, seed)
    search = SearchPolicy()
    wins = 0
    while len(batch := batch.select(~batch.finished)):
        batch.advance(search.plan(batch))
        wins += batch.positions().won.sum()
    return float(wins / SEARCHED_GAMES - play_out(dealt(settings, SEARCHED_GAMES, seed)).mean())


def spread(rates: list[float]) -> list[str]:
    low, middle, high = np.percentile(rates, [5, 50, 95])
    within = np.mean((np.asarray(rates) >= 0.15) & (np.asarray(rates) <= 0.75))
    return [f"{middle:.0%}", f"{low:.0%} to {high:.0%}", f"{within:.1%}"]


def lead(by_pack: list[float]) -> str:
    return points(*mean_of(by_pack)[:3])


def main() -> None:
    rows = []
    packs = {seed: load_pool(f"generated:{seed}") for seed in SEEDS}
    for size in (1, 2, 3, 4):
        games = {seed: Settings(pack=pack, num_players=size) for seed, pack in packs.items()}
        rates = [heuristic_wins(settings, seed) for seed, settings in games.items()]
        leads = [lead_of_search(settings, seed) for seed, settings in games.items() if size == SEARCHED_SIZE]
        rows.append([f"`generated`, party of {size}", *spread(rates), f"`search`: {lead(leads)}" if leads else ""])
    rates, leads, seconds, states = [], [], [], []
    solve("guardroom", progress=False)  # so that no pack's time holds the loading of the solver
    for seed in SMALL_SEEDS:
        started = time.process_time()
        solution = solve(f"generated-small:{seed}", progress=False)
        seconds.append(time.process_time() - started)
        states.append(solution.states)
        rates.append(heuristic_wins(Settings(pack=f"generated-small:{seed}"), seed))
        leads.append(solution.win_probability - rates[-1])
    rows.append(["`generated-small`", *spread(rates), f"`optimal`: {lead(leads)}"])
    columns = "Packs", "Median", "Middle 90%", "Within 15% to 75%", "A planner's lead"
    note = (
        f"The heuristic played {GAMES} games of each of {len(SEEDS)} full packs and {len(SMALL_SEEDS)} small ones. "
        f"`search` played {SEARCHED_GAMES} of each.\nLeads are in points, with 95% intervals over packs. "
        f"The median small pack has {np.median(states):,.0f} states and took {np.median(seconds):.1f} s of\n"
        f"CPU to solve. The largest has {max(states):,}, and the slowest took {max(seconds):.1f} s."
    )
    rewrite(PAGE, {"difficulty": f"{table(columns, rows)}\n{note}"})


if __name__ == "__main__":
    main()
