"""Trains a config at every point of a grid, and ranks the settings."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Sequence
from itertools import product
from math import prod
from pathlib import Path

from castle_agents.experiments.launch import train_plans
from castle_agents.experiments.plans import Plan, plan_from_config, refuse_changes
from castle_agents.experiments.precedent import Precedent, differences, packs_of, precedent_in
from castle_agents.experiments.ranking import Setting
from castle_agents.experiments.side_by_side.workers import Workers
from castle_agents.networks.weights_file import LAST_WEIGHTS, load_weights
from castle_agents.runs.evaluation import fresh_wins
from castle_agents.runs.loop import TrainingFailedError
from castle_agents.runs.resuming import steps_of
from castle_agents.user_code import find_factory, require_trust, split_outside_values, trusting
from castle_env.documents.words import fold_keyword, quote
from castle_env.errors import CastleError
from castle_env.plain_text import printable

MAX_RUNS = 1000
_LONGEST_NAME = 120
_PACK_KEYS = ("game", "game.pack", "evaluation", "evaluation.pack")


def sweep(
    source: str,
    grid: Sequence[str],
    seeds: Sequence[int],
    out: Path,
    overrides: Sequence[str],
    episodes: int,
    workers: Workers | None = None,
) -> list[Setting]:
    """Check every setting, and then train each once for each seed. Runs that `out` holds already are taken up.

    Args:
        source: A bundled config's name, or a path.
        grid: `KEY=A,B` for each key to vary.
        seeds: Those of each setting's runs.
        out: The folder for the settings' folders.
        overrides: `--set` arguments, for every setting.
        episodes: The fresh games that each run plays with each party size.
        workers: Those that train the runs side by side. Without any, this process trains one after another.

    Returns:
        The settings, the best first.
    """
    axes = _read_grid(grid, overrides)
    if (count := prod(map(len, axes.values())) * len(seeds)) > MAX_RUNS:
        raise CastleError(f"--grid: makes {count:,} runs, over the limit of {MAX_RUNS:,}")
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    settings = [Setting(values, out / _folder_name(values)) for values in points]
    by_folder = {setting.folder: setting for setting in settings}
    for plan, run in train_plans(_plan(settings, source, overrides, seeds), workers):
        setting = by_folder[plan.folder]
        if isinstance(run, TrainingFailedError):  # finding that out is part of a sweep
            print(printable(f"note: {setting.folder}: {run}"), file=sys.stderr)
            setting.wins.clear()
        else:
            with trusting(plan.trusted):
                setting.wins.append(fresh_wins(plan.runs[0].config, load_weights(run), episodes))
            if (steps := steps_of(run.folder / LAST_WEIGHTS) or 0) < plan.runs[0].config.steps:
                print(printable(f"note: a callback ended {run.folder} at step {steps:,}"), file=sys.stderr)
                setting.has_ended_early = True
    return sorted(settings, key=lambda each: -each.win_rate.value if each.is_ranked else 1)


def _plan(settings: Sequence[Setting], source: str, overrides: Sequence[str], seeds: Sequence[int]) -> list[Plan]:
    """A plan for each setting, such that all of their runs differ only by the grid and their seeds."""
    arguments = {setting.folder: [*overrides, *setting.overrides] for setting in settings}
    own = {folder: found for folder, given in arguments.items() if (found := precedent_in(folder, source, given))}
    firsts: dict[tuple[str, ...], Path] = {}  # of the settings that have trained, by their choice of packs
    for setting in settings:
        if setting.folder in own:
            first = firsts.setdefault(_pack_choice(setting), setting.folder)
            _check_comparable([(own[folder], arguments[folder]) for folder in (setting.folder, first)], source)
    outlived = next((each.run.folder for each in own.values() if each.keeps_its_settings), None)
    plans = []
    for setting in settings:
        folder = setting.folder
        precedent = own.get(firsts.get(_pack_choice(setting), folder))
        if outlived and not precedent:
            raise CastleError(f"{outlived}: has other settings than {source} now has; give a new pack a new --out")
        if precedent and folder in own:
            precedent = own[folder]._replace(notes=precedent.notes)
        plans.append(plan_from_config(source, folder, arguments[folder], seeds, resume=True, precedent=precedent))
        _check_what_it_names(setting, plans[-1])
    return plans


def _check_comparable(pair: Sequence[tuple[Precedent, Sequence[str]]], source: str) -> None:
    """Two settings' runs may differ only in what the grid changes, which includes defaults that follow its keys."""
    one, other = (precedent.run for precedent, _ in pair)
    causes = ["played different packs"] if packs_of(one.config) != packs_of(other.config) else []
    if any(precedent.keeps_its_settings for precedent, _ in pair):
        first, second = (precedent.config_today(source, given) for precedent, given in pair)
        expected = {"seed", *(differences(first, second) if first and second else ())}
        causes += [f"differ in {key}" for key in differences(one.config, other.config) if key not in expected]
    if causes:
        raise CastleError(
            f"{one.folder} and {other.folder} {causes[0]}, so they cannot be ranked together; "
            "move one setting's runs away, or choose another --out"
        )


def _pack_choice(setting: Setting) -> tuple[str, ...]:
    """The same for settings that play the same packs."""
    return tuple(value for key, value in setting.values.items() if fold_keyword(key) in _PACK_KEYS)


def _check_what_it_names(setting: Setting, plan: Plan) -> None:
    """Otherwise a slip in a name would show only when the setting's turn came."""
    config = plan.runs[0].config
    with trusting(plan.trusted):
        require_trust(setting.folder, config.imported_code)  # even a finished run must play, to be ranked
    refuse_changes(plan, "move its folder away, or choose another --out")
    if plan.unstarted:
        try:
            for name in config.imported_code:
                find_factory(name)
            if weights := getattr(config, "first_weights", None):
                load_weights(weights, to_play=False)
            if config.device != "cpu":
                from castle_agents.algorithms.common.torch_setup import device_named  # imports torch, which is slow

                device_named(config.device)
        except CastleError as error:
            raise CastleError(f"{', '.join(setting.overrides)}: {error}") from error.__cause__


def _read_grid(grid: Sequence[str], overrides: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for axis in grid:
        key, _, text = (part.strip() for part in axis.partition("="))
        values = [value.strip() for value in split_outside_values(text, ",") if value.strip()]
        if not key or not values:
            raise CastleError(f"--grid {quote(axis)}: write KEY=A,B, such as ppo.learning_rate=1e-3,3e-3")
        if fold_keyword(key) == "seed":
            raise CastleError(f"--grid {quote(axis)}: seeds are pooled, so give them with --seeds")
        if fold_keyword(key) in map(fold_keyword, axes) or len(set(values)) < len(values):
            raise CastleError(f"--grid {quote(axis)}: give each key once, and each of its values once")
        if fold_keyword(key) in (fold_keyword(each.partition("=")[0]) for each in overrides):
            raise CastleError(f"--grid {quote(axis)}: --set gives {key} too; leave one of them out")
        axes[key] = values
    return axes


def _folder_name(values: dict[str, str]) -> str:
    """The same for a setting whatever else the grid holds, so that a sweep can be widened."""
    name = ",".join(map("=".join, sorted(values.items())))
    safe = re.sub(r"[^a-z\d_.,=-]+", "_", name.lower())[:_LONGEST_NAME]
    return name if safe == name else f"{safe}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
