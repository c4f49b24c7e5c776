"""Remakes the suite's references, which come with the package."""

from __future__ import annotations

import json
import sys
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from castle_agents import evaluate
from castle_agents.commands.side_by_side import JobsOption, RayOption, seeds_in, training
from castle_agents.experiments.config import load_config
from castle_agents.experiments.launch import train_plan
from castle_agents.experiments.plans import plan_runs
from castle_agents.experiments.precedent import differences, runs_under
from castle_agents.experiments.provenance import stored_run
from castle_agents.experiments.summary import summarize_run
from castle_agents.runs.record import package_commit
from castle_agents.suite.references import Reference, stored_results
from castle_agents.suite.tasks import all_tasks
from castle_env.errors import CastleError
from castle_env.files import write_atomically

_DECIMALS = 6


def every_reference() -> dict[str, Reference]:
    """By TASK/NAME."""
    return {f"{task.name}/{each.name}": each for task in all_tasks().values() for each in stored_results(task)}


def matching(pattern: str) -> list[Reference]:
    """A pattern without a slash names tasks."""
    whole = pattern if "/" in pattern else f"{pattern}/*"
    if found := [each for name, each in every_reference().items() if fnmatchcase(name, whole)]:
        return found
    raise CastleError(f"no reference matches {pattern!r}; `castle tasks` lists them")


def store(reference: Reference, policy: str | Path, threads: int, **facts: Any) -> None:
    """Play the task's test, and write the result with the `seed`, `commit` and `config` that made it."""
    report = evaluate(policy, task=reference.task.id, threads=threads, **reference.options).report
    (run,) = report["policies"][0]["runs"]
    result = {"task": reference.task.id, **facts, **run, "name": reference.name, "symbols": None}
    rounded = json.loads(json.dumps(result), parse_float=lambda text: round(float(text), _DECIMALS))
    file = reference.file(facts["seed"])
    file.parent.mkdir(parents=True, exist_ok=True)
    lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in rounded.items())
    write_atomically(file, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
    print(file, file=sys.__stdout__, flush=True)


def take_in(folder: Path, threads: int) -> None:
    """Store a finished run as the reference that has its task and its config."""
    run = stored_run(folder)
    made_by = run.config.task, run.record.bundled_config
    found = [each for each in every_reference().values() if each.config and (each.task.id, each.config) == made_by]
    if not found:
        raise CastleError(f"{folder}: no reference is the config {made_by[1]} on the task {made_by[0]}")
    (reference,) = found
    config = load_config(str(reference.config), [*reference.overrides, f"seed={run.config.seed}"])
    summary = summarize_run(folder)
    intended = reference.task.departures(config) if reference.steps else []
    faults = [each for each in reference.task.departures(run.config) if each not in intended]
    faults += differences(run.config, config).values()
    if not (summary and summary.is_finished):
        faults.append("it is unfinished")
    if faults:
        raise CastleError(f"{folder}: is not the reference {reference.name}: {'; '.join(faults)}")
    # The run's own config has the paths of its packs, and how this machine carried it out.
    settings = config.model_dump(mode="json", exclude=set(config.may_change))
    store(reference, folder, threads, seed=config.seed, commit=run.record.commit, config=settings)


def main(
    patterns: Annotated[
        list[str] | None, Argument(metavar="[TASK[/NAME]]...", help="Such as open-2, signals-3/vdn or '*/heuristic'.")
    ] = None,
    seeds: Annotated[str | None, Option(metavar="A,B", help="Only these of the task's seeds.")] = None,
    missing: Annotated[bool, Option("--missing", help="Only what has not been made yet.")] = False,
    take: Annotated[
        list[Path] | None, Option(metavar="DIR", help="Store this finished run, or these seeds' runs.")
    ] = None,
    runs: Annotated[Path, Option(metavar="DIR", help="Where runs train, and resume.")] = Path("runs/references"),
    threads: Annotated[int, Option(metavar="N", help="For each run, and for its test.")] = 1,
    jobs: JobsOption = None,
    ray: RayOption = None,
) -> None:
    """Train and test references. Each seed's file is written as soon as it is tested, and its path is printed."""
    if not (patterns or take):
        raise CastleError("name the references to make, or give --take")
    references = [each for pattern in patterns or () for each in matching(pattern)]
    chosen = seeds_in(seeds)
    for reference in references:
        if strangers := set(chosen) - set(reference.task.seeds):
            raise CastleError(f"--seeds: {min(strangers)} is not a seed of {reference.task.name}")
    for folder in take or ():
        if not (folders := runs_under(folder)):
            raise CastleError(f"{folder}: holds no run")
        for each in folders:
            take_in(each, threads)
    with training(jobs, ray, None, "Run the same command to continue.") as workers:
        for reference in references:
            task = reference.task
            if reference.policy and not (missing and reference.runs):
                store(reference, reference.policy, threads, seed=None, commit=package_commit(), config=None)
            wanted = [seed for seed in chosen or task.seeds if not (missing and seed in reference.seeds)]
            if reference.config and wanted:
                overrides = *reference.overrides, f"threads={threads}"
                plan = plan_runs(reference.config, runs / task.name / reference.name, overrides, wanted, resume=True)
                for trained in train_plan(plan, workers):
                    take_in(trained.folder, threads)


if __name__ == "__main__":
    try:
        typer.run(main)
    except CastleError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
