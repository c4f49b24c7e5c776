"""Makes docs/results.md, its plots and the README's headline table from the files in results/. Plays no game."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from castle_agents.benchmark import plots, tables
from castle_agents.benchmark.protocol import FORMAT, pack_digest
from castle_agents.benchmark.tables import Figures, Report, adjusted_cell, difference_cell, name_of, win_cell
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.reports.drawing import save_figure
from castle_agents.reports.tables import Cell, Table, markdown_text
from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.packs.loading import bundled_packs, load_pack
from scripts.pages.parts import with_parts

_SAME_GAMES = ("env", "pack_digest", "players", "characters", "health", "chapters", "seed", "baseline")
_JUDGED = "standard-expert"
_PLANS, _TAUGHT, _REWARDED = "Plans, and sees everything", "Taught by the judge", "Learned from the game's reward"
_GROUPS = _PLANS, _TAUGHT, _REWARDED, (_SCRIPTED := "Scripted")
_UNMARKED = {"sees_everything": False, "taught_by": None}  # the group says it
_ON_THE_LADDER = ("heuristic", "random")  # whose win rates on the tasks stand in docs/solved-tasks.md
_INTRODUCTION = """# Results

`python scripts/pages/results.py` makes this page from the files in [results/](../results). Each holds its command, and
also the figures for each party and each run. Brackets hold 95% intervals. Policies play the same castles, so
differences are paired. [Benchmarking](benchmarking.md) explains the figures, and how to add a row."""
_BEST_KNOWN = """`expert` is the best play known. That is no proven optimum: [The expert](expert.md) has the evidence
for how near it is. Here it is also the judge. The luck-adjusted rates are unbiased whatever its errors, but regret is
its estimate, and misses any mistake that it would make too."""
_CURVES = """A curve counts every party size that its run trained on. For `configs/ppo.yaml` that includes a lone
prisoner, who almost never escapes, so the curve lies below the tables. Minutes depend on
[the processor](training.md#how-long-a-run-takes)."""
_TRICKS = """No network here met the cards of `undercroft` in training. Only `apprentice` met tallies and enemy tricks
at all, on invented cards."""
_TASKS = """Exact regret: the points of win probability given up in a game, over {games} games.
[Solved tasks](solved-tasks.md) has each optimum, and the win rates of `heuristic` and `random`."""


def read_reports(folder: Path) -> dict[str, Report]:
    reports = {}
    for path in sorted(folder.glob("*.json"), key=lambda path: path.stem):
        try:
            report = json.loads(path.read_bytes())
        except (OSError, ValueError) as error:
            raise CastleError(f"{path}: cannot be read as JSON: {error}") from None
        if not isinstance(report, dict) or "policies" not in report:
            continue  # another tool's figures
        if report.get("format") != FORMAT:
            raise CastleError(f"{path}: has format {report.get('format')}, and this version reads format {FORMAT}")
        if report["pack"] in bundled_packs() and report["pack_digest"] != pack_digest(load_pack(report["pack"])):
            print(f"warning: {path}: the pack {report['pack']} has changed since it was played", file=sys.stderr)
        reports[path.stem] = report
    return reports


def merged(reports: dict[str, Report], name: str) -> Report | None:
    """NAME.json with the rows of each NAME-*.json, best first."""
    parts = {stem: report for stem, report in reports.items() if stem == name or stem.startswith(f"{name}-")}
    if not parts:
        return None
    first, policies = next(iter(parts)), dict[str, Any]()
    for stem, report in parts.items():
        for key in _SAME_GAMES:
            if report[key] != parts[first][key]:
                raise CastleError(f"{stem}.json: its {key} is {report[key]}, but {first}.json has {parts[first][key]}")
        policies = {policy["name"]: policy for policy in report["policies"]} | policies
    return parts[first] | {"policies": sorted(policies.values(), key=lambda policy: -policy["win_rate"])}


def group_of(policy: Figures) -> str:
    """One of _GROUPS. A file from before rows were marked tells its planners by name."""
    built_in = policy["spec"].partition(":")[0]
    if policy.get("sees_everything") or built_in in ("expert", "search", "optimal"):
        return _PLANS
    return _TAUGHT if policy.get("taught_by") else _SCRIPTED if built_in in ("heuristic", "random") else _REWARDED


def by_size_table(report: Report, title: str, cell: Callable[[Figures], str], *, skip_baseline: bool = False) -> Table:
    """A row for each policy, in groups by where its play comes from."""
    policies = [policy for policy in report["policies"] if policy["difference"] or not skip_baseline]
    rows = [
        [name_of(policy | _UNMARKED), group_of(policy), *map(cell, sizes), f"{sizes[0]['episodes']:,}"]
        for policy in sorted(policies, key=lambda policy: _GROUPS.index(group_of(policy)))
        for sizes in [policy["by_size"]]
    ]
    return Table(title, ["Policy", "Kind", *(f"{size} prisoners" for size in report["players"]), "Games each"], rows)


def expert_in(report: Report) -> Figures:
    found = [policy for policy in report["policies"] if policy["spec"].partition(":")[0] == "expert"]
    if not found or report.get("judge") != "expert" or not found[0]["regret"]:
        raise CastleError(f"{_JUDGED}.json: must come from `castle benchmark expert ... --judge expert`, with regret")
    return found[0]


def headline(report: Report, judged: Report | None) -> str:
    table = by_size_table(report, "", win_cell)
    if judged and judged["players"] == report["players"]:
        best = expert_in(judged) | {"name": "expert (luck-adjusted)"}
        table = replace(
            table, rows=[*by_size_table(judged | {"policies": [best]}, "", adjusted_cell).rows, *table.rows]
        )
    return table.markdown()


@dataclass
class Page:
    parts: list[str] = field(default_factory=lambda: [_INTRODUCTION])
    figures: dict[str, Figure] = field(default_factory=dict)

    def add(self, *parts: str | Table) -> None:
        self.parts += [part if isinstance(part, str) else part.markdown().rstrip() for part in parts]

    def plot(self, name: str, description: str, figure: Figure) -> None:
        self.figures[f"images/results-{name}.png"] = figure
        self.add(f"![{description}](images/results-{name}.png)")

    def add_win_rates(self, name: str, report: Report) -> None:
        gains = f"Points of win rate over {report['baseline']}, on the same games"
        self.add(
            by_size_table(report, "Win rate", win_cell),
            by_size_table(report, gains, difference_cell, skip_baseline=True),
        )
        self.plot(name, "Win rates with intervals", plots.win_rates(report))

    def add_best_known(self, report: Report) -> None:
        best = expert_in(report)
        policies = sorted(report["policies"], key=lambda policy: -policy["luck_adjusted"]["win_rate"])
        columns: dict[str, Callable[[Figures], Cell]] = {
            "Policy": name_of,
            f"Luck-adjusted points over {report['baseline']}": tables.adjusted_difference_cell,
            "Estimated regret": tables.regret_cell,
            "Fewer games": lambda policy: tables.fewer_games_cell(policy, policy["luck_adjusted"]),
        }
        title = "Over all party sizes. Fewer games: what luck adjustment saves, for the same interval on the win rate"
        self.add(
            "## The best play known",
            _BEST_KNOWN,
            by_size_table(report | {"policies": policies}, "Luck-adjusted win rate", adjusted_cell),
            f"With the luck left in, `expert` won {win_cell(best)} of its {best['episodes']:,} games.",
            Table(title, list(columns), [[cell(policy) for cell in columns.values()] for policy in policies]),
        )
        bars = [(policy["name"], policy) for policy in policies if policy is not best]
        if bars:
            self.plot("expert", "Regret by kind of decision", plots.regret(bars, tables.regret_quality(report)))

    def add_play(self, report: Report) -> None:
        if runs := runs_with_curves([report]):
            self.add("## Training", f"{training_time(runs)} {_CURVES}")
            self.plot("learning-curves", "Learning curves", plots.learning_curves(report))
        self.add("## Where games are lost")
        self.plot("survival", "Survival by depth", plots.survival(report))
        habits = tables.habits_table(report)
        self.add(tables.losses_table(report), "## How they play")
        self.add(replace(habits, rows=habits.rows[-len(report["policies"]) :]))

    def add_cross_play(self, report: Report) -> None:
        cells = [cell for cross in report["cross_play"] for row in cross["matrix"] for cell in row]
        reach = max(max(cell["ci_high"] - cell["win_rate"], cell["win_rate"] - cell["ci_low"]) for cell in cells)
        games = (
            f"Each team plays {report['episodes']:,} games, and no interval reaches beyond {100 * reach:.1f} points."
        )
        self.add("## Mixed teams", games)
        self.plot("cross-play", "Cross-play heat map", plots.cross_play(report))

    def add_tasks(self, tasks: dict[str, Report]) -> None:
        found = {(task, policy["name"]): policy for task, report in tasks.items() for policy in report["policies"]}
        names = list(dict.fromkeys(name for _, name in found))
        columns = [(name, "win rate", win_cell) for name in names if name not in _ON_THE_LADDER]
        columns += [(name, "regret", tables.regret_cell) for name in names]
        rows: list[list[Cell]] = [
            [task, *(cell(found[task, name]) if (task, name) in found else None for name, _, cell in columns)]
            for task in tasks
        ]
        means = {name: fmean(p["regret"]["value"] for (_, own), p in found.items() if own == name) for name in names}
        rows.append(["Mean", *(f"{100 * means[name]:.2f}" if kind == "regret" else None for name, kind, _ in columns)])
        games = " or ".join(sorted({f"{report['episodes']:,}" for report in tasks.values()}))
        self.add("## Solved tasks", _TASKS.format(games=games))
        self.add(Table("", ["Task", *(f"{name}: {kind}" for name, kind, _ in columns)], rows))
        if runs := runs_with_curves(tasks.values()):
            self.add(training_time(runs))
        # Random play gives up so much that it would flatten every other bar.
        if bars := [(f"{task}: {name}", policy) for (task, name), policy in found.items() if name != "random"]:
            self.plot("regret", "Regret by kind of decision", plots.regret(bars))


def runs_with_curves(reports: Iterable[Report]) -> list[Figures]:
    return [run for report in reports for policy in report["policies"] for run in policy["runs"] if run["curve"]]


def training_time(runs: list[Figures]) -> str:
    def span(column: str, unit: float, style: str) -> str:
        ends = [run["curve"][column][-1] / unit for run in runs]
        return " to ".join(dict.fromkeys(f"{end:{style}}" for end in (min(ends), max(ends))))

    return f"Each run took {span('steps', 1, ',.0f')} steps and {span('seconds', 60, '.1f')} minutes."


def make_page(reports: dict[str, Report], standard: Report, judged: Report | None) -> Page:
    page = Page()
    if machines := sorted({report["machine"] for report in reports.values() if "machine" in report}):
        page.parts[0] += f" Run on {markdown_text('; '.join(machines))}."
    page.add("## The standard pack")
    page.add_win_rates("standard", standard)
    if judged:
        page.add_best_known(judged)
    page.add_play(standard)
    if unseen := merged(reports, "unseen"):
        page.add("## Unseen cards", "The pack `unseen` is kept out of training and tuning.")
        page.add_win_rates("unseen", unseen)
    if tricks := merged(reports, "undercroft"):
        page.add("## Unseen mechanics", _TRICKS)
        page.add_win_rates("undercroft", tricks)
    if cross := reports.get("cross-play"):
        page.add_cross_play(cross)
    if tasks := {task: report for task in TASKS if (report := merged(reports, f"task-{task}"))}:
        page.add_tasks(tasks)
    return page


def update(root: Path, check: bool) -> None:
    reports = read_reports(root / "results")
    judged = reports.pop(_JUDGED, None)
    if not (standard := merged(reports, "standard")):
        raise CastleError(f"{root / 'results'}: holds no standard.json; scripts/pages/run_benchmarks.py makes it")
    page, readme = make_page(reports, standard, judged), root / "README.md"
    front = with_parts(readme, {"results": headline(standard, judged)})
    for path, text in {root / "docs" / "results.md": "\n\n".join(page.parts) + "\n", readme: front}.items():
        if not check:
            (root / "docs" / "images").mkdir(parents=True, exist_ok=True)
            write_atomically(path, text.encode())
        elif not path.exists() or path.read_text(encoding="utf-8") != text:
            raise CastleError(f"{path}: does not match results/; run scripts/pages/results.py")
    if not check:
        for name, figure in page.figures.items():
            save_figure(figure, root / "docs" / name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--root", type=Path, default=Path(__file__).parents[2], help="the project's folder")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the text is out of date")
    options = parser.parse_args()
    try:
        update(options.root, options.check)
    except CastleError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
