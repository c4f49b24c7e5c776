"""Makes docs/results.md, its plots and the README's headline table from the files in results/. Plays no game."""

from __future__ import annotations

import argparse
import json
import sys
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from castle_agents.benchmark.protocol import FORMAT, Report, pack_digest
from castle_agents.planning.solver.kinds import KINDS
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.reports import plots, report_tables
from castle_agents.reports.drawing import save_figure
from castle_agents.reports.report_tables import difference_cell, kind_cells, name_of, regret_cell, win_cell
from castle_agents.reports.tables import Cell, Table, markdown_text
from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.packs.loading import bundled_packs, load_pack
from scripts.pages.parts import with_parts

_SAME_GAMES = ("env", "pack_digest", "players", "characters", "health", "chapters", "seed", "baseline")
_INTRODUCTION = """# Results

`python scripts/pages/results.py` makes this page from the files in [results/](../results), and
`python scripts/pages/run_benchmarks.py` makes those. Brackets hold 95% intervals. Policies play the same castles, so
differences are paired. [Benchmarking](benchmarking.md) explains the figures, and how to add a row."""
_CURVES = """A curve counts every party size that its run trained on. For `configs/ppo.yaml` that includes a lone
prisoner, who almost never escapes, so the curve lies below the tables. Minutes depend on
[the processor](training.md#how-long-a-run-takes)."""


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


def by_size_table(report: Report, title: str, cell: Any, *, skip_baseline: bool = False) -> Table:
    rows = [
        [name_of(policy), *map(cell, policy["by_size"]), f"{policy['by_size'][0]['episodes']:,}"]
        for policy in report["policies"]
        if policy["difference"] or not skip_baseline
    ]
    return Table(title, ["Policy", *(f"{size} prisoners" for size in report["players"]), "Games each"], rows)


def headline(report: Report) -> str:
    table = by_size_table(report, "", win_cell)
    rows = [
        [*row[:-1], difference_cell(policy), row[-1]]
        for row, policy in zip(table.rows, report["policies"], strict=True)
    ]
    columns = [*table.columns[:-1], f"Points over {report['baseline']}, all sizes", table.columns[-1]]
    return replace(table, columns=columns, rows=rows).markdown()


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

    def add_standard(self, report: Report) -> None:
        self.add("## The standard pack")
        self.add_win_rates("standard", report)
        if (training := training_table("Each run, on the games above", [report])).rows:
            self.add("## Training", _CURVES)
            self.plot("learning-curves", "Learning curves", plots.learning_curves(report))
            self.add(training)
        self.add("## Where games are lost")
        self.plot("survival", "Survival by depth", plots.survival(report))
        self.add(report_tables.losses_table(report), "## How they play", report_tables.habits_table(report))
        if (parties := report_tables.party_table(report)).rows:
            self.add("<details><summary>Win rate by party</summary>", replace(parties, title=""), "</details>")

    def add_tasks(self, tasks: dict[str, Report]) -> None:
        rows: list[list[Cell]] = [
            [
                task,
                name_of(policy),
                f"{report['optimum']:.1%}",
                win_cell(policy),
                regret_cell(policy),
                *kind_cells(policy),
            ]
            for task, report in tasks.items()
            for policy in report["policies"]
        ]
        games = " or ".join(sorted({f"{report['episodes']:,}" for report in tasks.values()}))
        title = f"Regret is the points of win probability given up in a game, over {games} games, by kind of decision."
        columns = ["Task", "Policy", "Optimum", "Win rate", "Regret", *map(str.capitalize, KINDS)]
        self.add("## Solved tasks", Table(title, columns, rows, name_columns=2), mean_regret_table(tasks))
        # Random play gives up so much that it would flatten every other bar.
        bars = [
            (f"{task}: {p['name']}", p) for task, r in tasks.items() for p in r["policies"] if p["spec"] != "random"
        ]
        if bars:
            self.plot("regret", "Regret by kind of decision", plots.regret(bars))
        if (training := training_table("The run behind each task's figures", list(tasks.values()))).rows:
            self.add(training)

    def add_commands(self, reports: dict[str, Report]) -> None:
        made = {stem: report for stem, report in reports.items() if "command" in report}
        if made:
            machines = "; ".join(sorted({report["machine"] for report in made.values()}))
            lines = [f"{report['command']}  # {stem}.json, {report['seconds']} s" for stem, report in made.items()]
            self.add("## Commands", f"Run on {markdown_text(machines)}.", "\n".join(f"    {line}" for line in lines))


def training_table(title: str, reports: list[Report]) -> Table:
    rows = [
        [
            report["pack"],
            run["name"],
            f"{run['curve']['steps'][-1]:,.0f}",
            f"{run['curve']['seconds'][-1] / 60:.1f}",
            win_cell(run),
            f"{run['episodes']:,}",
        ]
        for report in reports
        for policy in report["policies"]
        for run in policy["runs"]
        if run["curve"]
    ]
    return Table(title, ["Pack", "Run", "Steps", "Minutes", "Win rate", "Games"], rows, name_columns=2)


def mean_regret_table(tasks: dict[str, Report]) -> Table:
    regrets = defaultdict(list)
    for report in tasks.values():
        for policy in report["policies"]:
            regrets[policy["name"]].append(100 * policy["regret"]["value"])
    rows: list[list[Cell]] = [
        [name, len(each), f"{fmean(each):.2f}", f"{max(each):.2f}"] for name, each in regrets.items()
    ]
    return Table("Regret over the tasks", ["Policy", "Tasks", "Mean", "Largest"], rows)


def make_page(reports: dict[str, Report], standard: Report) -> Page:
    page = Page()
    page.add_standard(standard)
    if unseen := merged(reports, "unseen"):
        page.add("## Unseen cards", "The pack `unseen` is kept out of training and tuning.")
        page.add_win_rates("unseen", unseen)
    if cross := reports.get("cross-play"):
        page.add("## Mixed teams", f"Each team plays {cross['episodes']:,} games.")
        page.add(*map(report_tables.cross_table, cross["cross_play"]))
        page.plot("cross-play", "Cross-play heat map", plots.cross_play(cross))
    if tasks := {task: report for task in TASKS if (report := merged(reports, f"task-{task}"))}:
        page.add_tasks(tasks)
    page.add_commands(reports)
    return page


def update(root: Path, check: bool) -> None:
    reports = read_reports(root / "results")
    if not (standard := merged(reports, "standard")):
        raise CastleError(f"{root / 'results'}: holds no standard.json; scripts/pages/run_benchmarks.py makes it")
    page, readme = make_page(reports, standard), root / "README.md"
    front = with_parts(readme, {"results": headline(standard)})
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
