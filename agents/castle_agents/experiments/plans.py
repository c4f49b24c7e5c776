"""Works out which runs a command means, and refuses what would stop any of them before the first is trained."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from castle_agents.advice import option
from castle_agents.experiments.config import bundled_base, load_config, load_run_config
from castle_agents.experiments.config_files import ConfigSource
from castle_agents.experiments.on_task import replaced_keys
from castle_agents.experiments.precedent import (
    SEED_FOLDER,
    Precedent,
    another_out,
    differences,
    edited_packs,
    packs_of,
    precedent_in,
    runs_under,
    trained_runs_under,
)
from castle_agents.experiments.provenance import changes_since, digests_of, new_record, stored_run
from castle_agents.runs.config import RunConfig, changed
from castle_agents.runs.folder import CONFIG_FILE, Run, fresh_folder, has_trained, holds_run, refuse_if_taken
from castle_agents.runs.resuming import checkpoint_of, is_finished
from castle_agents.user_code import require_trust, trusted_names, trusting
from castle_env.documents.words import fold_keyword
from castle_env.errors import CastleError

MAX_SEEDS = 100


@dataclass
class Plan:
    """One config's runs: a single one, or one for each seed. Making it changes no run."""

    folder: Path
    trusted: frozenset[str]  # the code that the user has trusted, or has named in a config or an override
    is_named: bool = True  # whether the user chose the folder
    is_new: bool = False  # whether none of the runs has been started
    runs: list[Run] = field(default_factory=list)
    unstarted: set[Path] = field(default_factory=set)  # any run that these folders hold has nothing to lose
    unfinished: set[Path] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def add(self, folder: Path, config: RunConfig, bundled: str | None, like: Run | None) -> None:
        """Add a run. One that has trained must have these settings. A new one may take its packs from `like`."""
        if has_trained(folder):
            run = stored_run(folder)
            if found := differences(run.config, config).values():
                raise CastleError(f"{folder}: cannot resume with other settings: {'; '.join(found)}")
            run = replace(run, config=config).within(folder)
        else:
            run = Run(folder, config, new_record(config, bundled))
            if like and packs_of(like.config) == packs_of(config):
                run = run.recording(pack=like.record.pack, evaluation_pack=like.record.evaluation_pack)
            self.unstarted.add(folder)
        self.runs.append(run)
        if run.record.departures:
            self.notes.append(f"marked as departing from the task {config.task}: {', '.join(run.record.departures)}")
        if folder in self.unstarted or not is_finished(run, checkpoint_of(run)):
            self.unfinished.add(folder)


def plan_runs(
    source: ConfigSource,
    out: Path | None,
    overrides: Sequence[str] = (),
    seeds: Sequence[int] = (),
    *,
    resume: bool = False,
    accept_changes: bool = False,
) -> Plan:
    """Check the arguments of `castle train` against the runs that exist.

    Args:
        source: A config; or, with `resume` and no `out`, the folder of a run or of several seeds' runs.
        out: The folder, or None for a new one under runs/.
        overrides: `--set` arguments.
        seeds: One for each run, or none for a single run with the config's own.
        resume: Whether runs that exist go on.
        accept_changes: Whether they do so even if the user's code or a teammate's weights have changed.
    """
    if resume and out is None:
        plan = _plan_stored_runs(_path_of(source), overrides, seeds)
    elif holds_run(path := _path_of(source)):
        raise CastleError(
            f"{path}: is a run; continue it with {option('resume')} and no {option('out')}, "
            f"or repeat it from {path / CONFIG_FILE}"
        )
    else:
        precedent = precedent_in(out, source, overrides) if out and (resume or seeds) else None
        plan = plan_from_config(source, out, overrides, seeds, resume=resume, precedent=precedent)
    if plan.unfinished and not accept_changes:
        refuse_changes(plan, f"or go on with {option('accept_changes')}; runs that differ so are never pooled")
    for index, run in enumerate(plan.runs):
        if run.folder in plan.unfinished - plan.unstarted and changes_since(run):
            plan.runs[index] = run.recording(digests=digests_of(run.config), was_changed=True)
    return plan


def plan_from_config(
    source: ConfigSource,
    out: Path | None,
    overrides: Sequence[str],
    seeds: Sequence[int],
    *,
    resume: bool,
    precedent: Precedent | None,
) -> Plan:
    """The same for a config, with no look at changed code. The runs keep to `precedent`, if there is one."""
    _check_seeds(out, overrides, seeds)
    config = precedent.config_beside(source, overrides) if precedent else load_config(source, overrides)
    # What a stored run's settings bring with them is not the user's word.
    named = precedent.config_today(source, overrides) if precedent and precedent.keeps_its_settings else config
    bundled = bundled_base(source)
    folder = out or fresh_folder(_path_of(source).stem)
    configs = {folder / SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds} or {folder: config}
    trusted = trusted_names().union(named.imported_code if named else ())
    plan = Plan(folder, trusted, is_named=out is not None, is_new=not any(map(holds_run, configs)))
    plan.notes += [*replaced_keys(source, overrides), *(precedent.notes if precedent else ())]
    for each, own in configs.items():
        refuse_if_taken(each, resume=resume)
        plan.add(each, own, bundled, precedent.run if precedent else None)
    if plan.unstarted:
        _check_other_seeds(folder, config)
    return _with_trust_checked(plan)


def refuse_changes(plan: Plan, or_else: str) -> None:
    """A folder's seeds are pooled, so none may go on or join with other code or teammates than the others had."""
    for folder in trained_runs_under(plan.folder):
        if found := changes_since(stored_run(folder)):
            raise CastleError(f"{folder}: {' and '.join(found)} changed since it trained; put that back, {or_else}")


def _names_a_seed(overrides: Iterable[str]) -> bool:
    return any(fold_keyword(each.partition("=")[0]) == "seed" for each in overrides)


def _plan_stored_runs(folder: Path, overrides: Sequence[str], seeds: Sequence[int]) -> Plan:
    if not (folders := runs_under(folder)):
        raise CastleError(f"{folder}: holds no run to resume; give a run's folder, or a config with {option('out')}")
    if seeds or (folders != [folder] and _names_a_seed(overrides)):
        raise CastleError(
            f"{folder}: resumes with the seeds that it has; for others, give a config with {option('out')}"
        )
    plan = Plan(folder, trusted_names())
    for each in folders:
        refuse_if_taken(each, resume=True)
        stored = stored_run(each)
        config = load_run_config(each, overrides)
        plan.trusted |= set(config.imported_code) - set(stored.config.imported_code)  # an override has named it
        plan.notes += edited_packs(stored, config) if has_trained(each) else ()
        plan.add(each, config, stored.record.bundled_config, stored)
    return _with_trust_checked(plan)


def _with_trust_checked(plan: Plan) -> Plan:
    """A finished run imports nothing, so it needs no trust."""
    names = [name for run in plan.runs if run.folder in plan.unfinished for name in run.config.imported_code]
    with trusting(plan.trusted):
        require_trust(plan.folder, names)
    if names and plan.unfinished - plan.unstarted:
        plan.notes.append(f"resuming {plan.folder} imports and runs {', '.join(dict.fromkeys(names))}")
    return plan


def _check_seeds(out: Path | None, overrides: Sequence[str], seeds: Sequence[int]) -> None:
    if len(set(seeds)) != len(seeds) or len(seeds) > MAX_SEEDS or not all(0 <= seed < 2**32 for seed in seeds):
        raise CastleError(f"--seeds: takes at most {MAX_SEEDS} different numbers from 0 to {2**32 - 1}")
    if seeds and _names_a_seed(overrides):
        raise CastleError("--set seed: each run takes its seed from --seeds, so give it there")
    if seeds and out and holds_run(out):
        raise CastleError(f"{out}: already holds a run of one seed; choose another --out")


def _check_other_seeds(folder: Path, config: RunConfig) -> None:
    """A folder's seeds are pooled, so a new one must differ from each of the others in its seed alone."""
    for run in map(stored_run, trained_runs_under(folder)):
        found = list(differences(run.config, changed(config, seed=run.config.seed)).values())
        if not found and packs_of(run.config) != packs_of(config):
            found.append("its pack is not that of the new seeds")
        if found:
            raise CastleError(
                f"{run.folder}: new seeds would be pooled with it, but {'; '.join(found)}; {another_out()}"
            )


def _path_of(source: ConfigSource) -> Path:
    """What messages and new folders call a config."""
    return Path("config" if isinstance(source, dict) else source)
