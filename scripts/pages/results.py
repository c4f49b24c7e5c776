"""Makes docs/results.md, its plots and the README's headline table from the files in results/. Plays no game."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from matplotlib.figure import Figure

from castle_agents.benchmark import figures, plots, tables
from castle_agents.benchmark.figures import adjusted_cell, points_cell, win_cell
from castle_agents.benchmark.protocol import pack_digest
from castle_agents.benchmark.report import Figures, Report, Row, load_report, name_of, runs_by_name
from castle_agents.planning.solver.tasks import TASKS
from castle_agents.reports.drawing import save_figure
from castle_agents.reports.tables import Cell, Table, markdown_table, markdown_text
from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.packs.loading import bundled_packs, load_pack
from scripts.pages.parts import with_parts

_SAME_GAMES = ("signals", "pack_digest", "players", "characters", "health", "chapters", "seed", "baseline")
_JUDGED = "standard-expert"
_PLANS, _TAUGHT, _REWARDED = "Plans, and sees everything", "Taught by the judge", "Learned from the game's reward"
_GROUPS = _PLANS, _TAUGHT, _REWARDED, (_SCRIPTED := "Scripted")
_UNMARKED: Any = {"sees_everything": False, "taught_by": None}  # the group says it
_ON_THE_LADDER = ("heuristic", "random")  # whose win rates on the tasks stand in docs/solved-tasks.md
_INTRODUCTION = """# Results

These are the win rates of [the built-in policies](benchmarking.md#policies) in the open game, for you to compare
your own with. [The private game](private.md#baselines) has results of its own.

Brackets hold 95% intervals. A point is one percentage point. All policies play the same games, so each difference is
taken game by game. The row `ppo` is `castle train ppo` from scratch, with several seeds that are pooled by their
[interquartile mean](glossary.md#iqm) (IQM). Its intervals are too narrow: they come from a bootstrap over three
seeds, and not from [the benchmark's method](benchmark-output.md#intervals-over-seeds). Compare a policy only with
others [of its kind](reporting.md#say-what-the-agent-knew)."""
_BEST_KNOWN = """`expert` is the best play known. It is not a proven optimum, and [its page](expert.md) has the
evidence for how near it comes.

In these tables the expert is also the [judge](glossary.md#judge). It subtracts the luck of the dice from each
result, which gives the same win rates with narrower intervals. Those rates are unbiased whatever its errors are."""
_JUDGES_FIGURES = """The next table covers all party sizes. [Regret](glossary.md#regret) is the points that a policy
gives up in a game, as the expert estimates them. It misses any mistake that the expert would make too. "Fewer games"
says how many times as many games a plain win rate would need, for an interval as narrow as the luck-adjusted one."""
_CURVES = """A curve covers every party size that its run trained on. For `configs/ppo.yaml` that includes a lone
prisoner, who almost never escapes, so the curve lies below the win rates above. The minutes depend on
[the processor](training.md#how-long-a-run-takes)."""
_SURVIVAL = "The plot shows the share of games that clear each number of cards. The table names the deadliest cards."
_HABITS = """The table counts a team's decisions, rests, gifts and uses of items in an average game, over all party
sizes. In brackets is the share of its chances to do so that it took."""
_UNSEEN = """The pack `unseen` is kept out of all training and tuning. So it shows how well a policy plays cards that
it has never met."""
_TRICKS = """The pack `undercroft` has [tallies](rules.md#tallies) and [enemies' tricks](rules.md#tricks), which the
standard pack lacks. No network here met its cards in training. Only `apprentice` met such rules at all, on invented
cards."""
_MIXED = """In each team, one policy takes the first seat and another takes the rest. Each team played {games:,}
games, and no 95% interval reaches further than {reach:.1f} points from its win rate."""
_TASKS = """On [the solved tasks](solved-tasks.md), regret is exact. It is how many points a policy's win rate lies
below the best possible one. Here `ppo` is `castle train task`, trained on each task by itself. Each policy played
{games} games. That page has each task's optimum, and the win rates of `heuristic` and `random`."""
_REMAKING = """## Making this page again

```sh
castle train ppo --seeds 0,1,2 --out runs/ppo
castle train task --set game.pack=TASK --out runs/tasks/TASK    # for each solved task
python scripts/pages/run_benchmarks.py    # writes results/; with `--without ppo` it needs no training
python scripts/pages/results.py           # writes this page from results/
```

Each file in `results/` holds its command, and also has the figures for each party and each run.{machines}

To add a row, save a benchmark as `results/PACK-NAME.json` before the last step. The pack is `standard`, `unseen` or
`undercroft`.

```sh
castle benchmark mine=my_agent:make heuristic --players 2,3,4 --episodes 20000 --json > results/standard-mine.json
```"""
# What the README says of each policy. Any other row there is described by its group.
_DESCRIPTIONS = {
    "expert": "Plans, and sees everything; the best play known",
    "search": "Tries out each action, and sees everything",
    "apprentice": "A network that imitates the expert",
    "pretrained": "A network from a long run of PPO",
    "ppo": "`castle train ppo` from scratch",
    "heuristic": "Rules of thumb",
    "random": "Any legal action",
}
_ADJUSTED_ROW = """The expert's row is [luck-adjusted](docs/glossary.md#luck-adjusted): the luck of the dice is
subtracted, so it needs fewer games for a narrow interval."""


def read_reports(folder: Path) -> dict[str, Report]:
    reports = {}
    for path in sorted(folder.glob("*.json"), key=lambda path: path.stem):
        report = load_report(path)
        if report["pack"] in bundled_packs() and report["pack_digest"] != pack_digest(load_pack(report["pack"])):
            print(f"warning: {path}: the pack {report['pack']} has changed since it was played", file=sys.stderr)
        reports[path.stem] = report
    return reports


def merged(reports: dict[str, Report], name: str) -> Report | None:
    """NAME.json with the rows of each NAME-*.json, best first."""
    parts = {stem: report for stem, report in reports.items() if stem == name or stem.startswith(f"{name}-")}
    if not parts:
        return None
    first = next(iter(parts))
    policies: dict[str, Row] = {}
    for stem, report in parts.items():
        for key in _SAME_GAMES:
            if report.get(key) != (wanted := parts[first].get(key)):
                raise CastleError(f"{stem}.json: its {key} is {report.get(key)}, but {first}.json has {wanted}")
        policies = {policy["name"]: policy for policy in report["policies"]} | policies
    return parts[first] | {"policies": sorted(policies.values(), key=lambda policy: -policy["win_rate"])}


def group_of(policy: Row) -> str:
    """One of _GROUPS."""
    if policy["sees_everything"]:
        return _PLANS
    is_scripted = policy["spec"].partition(":")[0] in ("heuristic", "random")
    return _TAUGHT if policy["taught_by"] else _SCRIPTED if is_scripted else _REWARDED


def by_size_table(report: Report, title: str, cell: Callable[[Figures], str], *, skip_baseline: bool = False) -> Table:
    """A row for each policy, in groups by where its play comes from."""
    policies = [policy for policy in report["policies"] if policy["difference"] or not skip_baseline]
    rows = [
        [name_of(policy | _UNMARKED), group_of(policy), *map(cell, sizes), f"{sizes[0]['episodes']:,}"]
        for policy in sorted(policies, key=lambda policy: _GROUPS.index(group_of(policy)))
        for sizes in [policy["by_size"]]
    ]
    return Table(title, ["Policy", "Kind", *size_columns(report)], rows, name_columns=2)


def size_columns(report: Report) -> list[str]:
    return [*(f"{size} prisoners" for size in report["players"]), "Games for each"]


def expert_in(report: Report) -> Row:
    found = [policy for policy in report["policies"] if policy["spec"].partition(":")[0] == "expert"]
    if not found or report["judge"] != "expert" or not found[0]["regret"]:
        raise CastleError(f"{_JUDGED}.json: must come from `castle benchmark expert ... --judge expert`, with regret")
    return found[0]


def headline(report: Report, judged: Report | None) -> str:
    """The README's table, which has to explain itself."""

    def row(policy: Row, rates: list[Any]) -> list[str]:
        name, seeds = policy["name"], len(policy["runs"])
        what = _DESCRIPTIONS.get(name, group_of(policy))
        what += f"; {'mean' if seeds < 4 else 'interquartile mean'} of {seeds} seeds" * (seeds > 1)
        shown = f"`{name}`" if name in _DESCRIPTIONS else markdown_text(name)
        return [shown, what, *map(win_cell, rates), f"{policy['by_size'][0]['episodes']:,}"]

    rows, note = [row(policy, policy["by_size"]) for policy in report["policies"]], ""
    if judged and judged["players"] == report["players"]:
        best, note = expert_in(judged), _ADJUSTED_ROW
        rows.insert(0, row(best, [size["luck_adjusted"] for size in best["by_size"]]))
    table = markdown_table(["Policy", "What it is", *size_columns(report)], rows, name_columns=2)
    return f"These are win rates on the standard pack, with 95% intervals in brackets.\n\n{table}\n{note}"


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
        gains = f"The points by which each policy beats {report['baseline']}, on the same games:"
        self.add(
            by_size_table(report, "The win rates:", win_cell),
            by_size_table(report, gains, lambda size: points_cell(size["difference"]), skip_baseline=True),
        )
        self.plot(name, "Win rates with intervals", plots.win_rates(report))

    def add_best_known(self, report: Report) -> None:
        best = expert_in(report)
        rows: list[Any] = report["policies"]
        policies = sorted(rows, key=lambda policy: -policy["luck_adjusted"]["win_rate"])
        columns: dict[str, Callable[[Any], Cell]] = {
            "Policy": name_of,
            f"Luck-adjusted points over {report['baseline']}": figures.adjusted_difference_cell,
            "Estimated regret": figures.regret_cell,
            "Fewer games": lambda policy: figures.fewer_games_cell(policy, policy["luck_adjusted"]),
        }
        self.add(
            "## The best play known",
            _BEST_KNOWN,
            by_size_table(report | {"policies": policies}, "", adjusted_cell),
            f"With the luck left in, `expert` won {win_cell(best)} of its {best['episodes']:,} games.",
            _JUDGES_FIGURES,
            Table("", list(columns), [[cell(policy) for cell in columns.values()] for policy in policies]),
        )
        bars = [(policy["name"], policy) for policy in policies if policy is not best]
        if bars:
            self.plot("expert", "Regret by kind of decision", plots.regret(bars, tables.regret_quality(report)))

    def add_play(self, report: Report) -> None:
        if curves := curves_in([report]):
            self.add("## Training", f"{training_time(curves)} {_CURVES}")
            self.plot("learning-curves", "Learning curves", plots.learning_curves(report["policies"]))
        self.add("## Where games are lost", _SURVIVAL)
        self.plot("survival", "Survival by depth", plots.survival(report))
        habits = tables.figure_table(report, "habits", "")
        self.add(replace(tables.losses_table(report), title=""), "## How they play", _HABITS)
        self.add(Table("", habits.columns, habits.rows[-len(report["policies"]) :]))

    def add_cross_play(self, report: Report) -> None:
        cells = [cell for cross in report["cross_play"] for row in cross["matrix"] for cell in row]
        reach = max(max(cell["ci_high"] - cell["win_rate"], cell["win_rate"] - cell["ci_low"]) for cell in cells)
        self.add("## Mixed teams", _MIXED.format(games=report["episodes"], reach=100 * reach))
        self.plot("cross-play", "Cross-play heat map", plots.cross_play(report))

    def add_tasks(self, tasks: dict[str, Report]) -> None:
        found: dict[tuple[str, str], Any] = {
            (task, policy["name"]): policy for task, report in tasks.items() for policy in report["policies"]
        }
        names = list(dict.fromkeys(name for _, name in found))
        columns: list[Any] = [(name, "win rate", win_cell) for name in names if name not in _ON_THE_LADDER]
        columns += [(name, "regret", figures.regret_cell) for name in names]
        rows: list[list[Cell]] = [
            [task, *(cell(found[task, name]) if (task, name) in found else None for name, _, cell in columns)]
            for task in tasks
        ]
        means = {name: fmean(p["regret"]["value"] for (_, own), p in found.items() if own == name) for name in names}
        rows.append(["Mean", *(f"{100 * means[name]:.2f}" if kind == "regret" else None for name, kind, _ in columns)])
        games = " or ".join(sorted({f"{report['episodes']:,}" for report in tasks.values()}))
        self.add("## Solved tasks", _TASKS.format(games=games))
        self.add(Table("", ["Task", *(f"{kind.capitalize()} of {name}" for name, kind, _ in columns)], rows))
        if curves := curves_in(tasks.values()):
            self.add(training_time(curves))
        # Random play gives up so much that it would flatten every other bar.
        if bars := [(f"{task}: {name}", policy) for (task, name), policy in found.items() if name != "random"]:
            self.plot("regret", "Regret by kind of decision", plots.regret(bars))


def curves_in(reports: Iterable[Report]) -> list[dict[str, list[float]]]:
    return [run["curve"] for report in reports for run in runs_by_name(report).values() if run["curve"]]


def training_time(curves: list[dict[str, list[float]]]) -> str:
    def span(column: str, unit: float, style: str) -> str:
        ends = [curve[column][-1] / unit for curve in curves]
        return " to ".join(dict.fromkeys(f"{end:{style}}" for end in (min(ends), max(ends))))

    return f"Each run took {span('steps', 1, ',.0f')} steps and {span('seconds', 60, '.1f')} minutes."


def make_page(reports: dict[str, Report], standard: Report, judged: Report | None) -> Page:
    page = Page()
    page.add("## The standard pack")
    page.add_win_rates("standard", standard)
    if judged:
        page.add_best_known(judged)
    page.add_play(standard)
    if unseen := merged(reports, "unseen"):
        page.add("## Unseen cards", _UNSEEN)
        page.add_win_rates("unseen", unseen)
    if tricks := merged(reports, "undercroft"):
        page.add("## Unseen mechanics", _TRICKS)
        page.add_win_rates("undercroft", tricks)
    if cross := reports.get("cross-play"):
        page.add_cross_play(cross)
    if tasks := {task: report for task in TASKS if (report := merged(reports, f"task-{task}"))}:
        page.add_tasks(tasks)
    machines = "; ".join(sorted({str(report.get("machine")) for report in reports.values() if "machine" in report}))
    page.add(_REMAKING.format(machines=machines and f" They were made on {markdown_text(machines)}."))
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
