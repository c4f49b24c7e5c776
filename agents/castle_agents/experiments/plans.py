"""Works out which runs a command means, and refuses what would stop any of them before the first is trained."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from castle_agents.experiments.config import load_config
from castle_agents.experiments.config_files import PYTHON_CONFIG, ConfigSource, bundled_configs, read_tree
from castle_agents.runs.config import RunConfig, changed
from castle_agents.runs.folder import (
    CONFIG_FILE,
    PACK_FILE,
    began_from,
    differences,
    fresh_folder,
    has_trained,
    holds_run,
    refuse_if_taken,
    take_up,
)
from castle_agents.runs.resuming import standing_of
from castle_agents.user_code import require_trust, trusting
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack
from castle_env.plain_text import printable

MAX_SEEDS = 100
_SEED_FOLDER = "seed-{}"
_DIFFERENCES_SHOWN = 5


class Plan(NamedTuple):
    """One config's runs: a single one, or one for each seed."""

    configs: dict[Path, RunConfig]  # by folder
    resume: bool
    afresh: bool  # whether untrained runs give way to these settings
    own_folder: bool = False  # one that the user named
    has_seeds: bool = False
    is_new: bool = False  # whether none of them has been started
    bundled: str | None = None  # the bundled config that they begin from
    vouched: tuple[str, ...] = ()  # the code that the user has named, in a config or with --set


class Precedent(NamedTuple):
    """A run that has trained. Those that will be pooled or ranked with it must play its game, whatever was edited."""

    run: Path
    outlived_its_config: bool  # whether the bundled config has changed since, so that the run's own stands in for it


def plan_runs(
    source: ConfigSource,
    out: Path | None,
    overrides: Sequence[str],
    seeds: Sequence[int],
    *,
    resume: bool,
    precedent: Precedent | None = None,
) -> Plan:
    """Check the arguments of `castle train` against the runs that exist, and change none of those.

    Args:
        source: A config; or, with `resume` and no `out`, the folder of a run or of several seeds' runs.
        out: The folder, or None for a new one under runs/.
        overrides: `--set` arguments.
        seeds: One for each run, or none for a single run with the config's own.
        resume: Whether runs that exist go on.
        precedent: A run of the same sweep. By default, one that `out` holds.
    """
    if resume and out is None:
        return _plan_stored_runs(path_of_config(source), overrides, seeds)
    _check_arguments(source, out, seeds)
    if out and not precedent and (resume or seeds):
        precedent = precedent_in(out, source, overrides)
        if precedent:
            say_what_is_kept(precedent, source, overrides)
    config, vouched = _config_beside(precedent, source, overrides)
    folder = out or fresh_folder(path_of_config(source).stem)
    configs = {folder / _SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds} or {folder: config}
    # Runs that were killed before their first update hold nothing to lose, so other settings may take their place.
    afresh = not any(map(has_trained, configs))
    plan = Plan(
        configs,
        resume,
        afresh,
        own_folder=out is not None,
        has_seeds=bool(seeds),
        is_new=not any(map(holds_run, configs)),
        bundled=read_tree(source).bundled,
        vouched=vouched,
    )
    unfinished = _check_folders(plan)
    if seeds:
        _check_other_seeds(folder, plan, config)
    if unfinished:
        with trusting(vouched):
            require_trust(folder, config.imported_code)
    if any(map(has_trained, unfinished)):
        _say_what_is_imported(folder, config.imported_code)
    return plan


def precedent_in(out: Path, source: ConfigSource, overrides: Sequence[str]) -> Precedent | None:
    """The first run under `out` that has trained, if there is one."""
    if not (trained := trained_runs_under(out)):
        return None
    run, bundled = trained[0], read_tree(source).bundled
    if bundled is None or began_from(run, bundled_configs()) not in (None, bundled):
        return Precedent(run, outlived_its_config=False)
    return Precedent(run, outlived_its_config=_changes_since(run, source, overrides) != [])


def say_what_is_kept(precedent: Precedent, source: ConfigSource, overrides: Sequence[str]) -> None:
    """Note on stderr where the runs will not follow the files as those are now."""
    run = precedent.run
    with suppress(CastleError):  # the original pack may be gone
        if load_pack(original := load_config(source, overrides).game.pack) != load_pack(run / PACK_FILE):
            _note(f"{run} keeps to its own pack, and any run that joins it does too; {original} differs")
    if precedent.outlived_its_config:
        config, _ = _config_beside(precedent, source, overrides)
        with suppress(CastleError):  # and --set may no longer fit the bundled config
            if found := _differences_at(run, config, load_config(source, overrides, kept_pack=run / PACK_FILE)):
                listed = "; ".join(found[:_DIFFERENCES_SHOWN]) + "; and more" * (len(found) > _DIFFERENCES_SHOWN)
                _note(f"{run} keeps to its own settings, and any run that joins it does too: {listed}")


def trained_runs_under(folder: Path) -> list[Path]:
    """The run that a folder holds, or its seeds' runs, if they have come as far as a checkpoint."""
    return [run for run in _runs_under(folder) if has_trained(run)]


def path_of_config(source: ConfigSource) -> Path:
    """What messages and new folders call a config."""
    return Path(PYTHON_CONFIG if isinstance(source, dict) else source)


def _runs_under(folder: Path) -> list[Path]:
    found = [folder] if holds_run(folder) else filter(holds_run, folder.glob(_SEED_FOLDER.format("*")))
    return sorted(found, key=lambda each: (len(each.name), each.name))


def _plan_stored_runs(folder: Path, overrides: Sequence[str], seeds: Sequence[int]) -> Plan:
    if not (folders := _runs_under(folder)):
        raise CastleError(f"{folder}: holds no run to resume; give a run's folder, or a config with --out")
    if seeds:
        raise CastleError("--seeds: a folder resumes with the seeds that it has; to add some, give a config with --out")
    configs = {each: load_config(each / CONFIG_FILE, overrides) for each in folders}
    afresh = bool(overrides) and not any(map(has_trained, configs))
    plan = Plan(configs, resume=True, afresh=afresh)
    if overrides and not afresh:
        say_what_is_kept(Precedent(folders[0], outlived_its_config=False), folders[0] / CONFIG_FILE, overrides)
    unfinished = [configs[each] for each in _check_folders(plan)]
    require_trust(folder, (name for config in unfinished for name in config.own_code))
    _say_what_is_imported(folder, [name for config in unfinished for name in config.imported_code])
    return plan


def _check_arguments(source: ConfigSource, out: Path | None, seeds: Sequence[int]) -> None:
    if holds_run(path := path_of_config(source)):
        raise CastleError(
            f"{path}: is a run; continue it with --resume and no --out, or repeat it from {path / CONFIG_FILE}"
        )
    if len(set(seeds)) != len(seeds) or len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
        raise CastleError(f"--seeds: takes at most {MAX_SEEDS} different numbers from 0 to {2**32 - 1}")
    if seeds and out and holds_run(out):
        raise CastleError(f"{out}: already holds a run of one seed; choose another --out")


def _changes_since(run: Path, source: ConfigSource, overrides: Sequence[str]) -> list[str] | None:
    """How the config differs from a run's own, or None if it can no longer be read with these overrides."""
    own = load_config(run / CONFIG_FILE)
    try:
        config = load_config(source, overrides, kept_pack=run / PACK_FILE)
    except CastleError:
        return None
    return _differences_at(run, own, config)


def _differences_at(run: Path, own: RunConfig, config: RunConfig) -> list[str]:
    """One seed's run takes its seed from --seeds, and not from the config."""
    return differences(own, changed(config, seed=own.seed) if run.match(_SEED_FOLDER.format("*")) else config)


def _config_beside(
    precedent: Precedent | None, source: ConfigSource, overrides: Sequence[str]
) -> tuple[RunConfig, tuple[str, ...]]:
    """The config to train, and the code that it names on the user's word and not on a stored run's."""
    kept_pack = precedent.run / PACK_FILE if precedent else None
    if not (precedent and precedent.outlived_its_config):
        config = load_config(source, overrides, kept_pack=kept_pack)
        return config, tuple(config.imported_code)
    config = load_config(source, overrides, kept_pack=kept_pack, kept_config=precedent.run / CONFIG_FILE)
    try:
        return config, tuple(load_config(source, overrides, kept_pack=kept_pack).imported_code)
    except CastleError:
        return config, ()


def _check_folders(plan: Plan) -> list[Path]:
    """Refuse a folder that cannot start or resume. Returns those that have training left."""
    for folder in plan.configs:
        refuse_if_taken(folder, resume=plan.resume)
    unfinished = []
    for folder, config in plan.configs.items():
        is_taken_up = holds_run(folder) and plan.resume and not plan.afresh
        run = take_up(folder, load_config(folder / CONFIG_FILE), config) if is_taken_up else None
        if not (run and standing_of(run).is_finished):
            unfinished.append(folder)
    return unfinished


def _check_other_seeds(folder: Path, plan: Plan, config: RunConfig) -> None:
    """A folder's seeds are pooled, so a new one must differ from each of the others in its seed alone."""
    if all(map(holds_run, plan.configs)):
        return
    for run in trained_runs_under(folder):
        own = load_config(run / CONFIG_FILE)
        found = _differences_at(run, own, config)
        if load_pack(own.game.pack) != load_pack(config.game.pack):
            found.append(f"its pack is not that of {Path(config.game.pack).parent}")
        if found:
            raise CastleError(f"{run}: new seeds would be pooled with it, but {'; '.join(found)}; choose another --out")


def _say_what_is_imported(folder: Path, names: Sequence[str]) -> None:
    if names:
        _note(f"resuming {folder} imports and runs {', '.join(dict.fromkeys(names))}")


def _note(text: str) -> None:
    print(printable(f"note: {text}"), file=sys.stderr, flush=True)
