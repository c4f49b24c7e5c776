"""Works out which runs a command means, and refuses what would stop any of them before the first is trained."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from castle_agents.advice import option
from castle_agents.experiments.config import bundled_base, load_config, load_run_config
from castle_agents.experiments.config_files import ConfigSource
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
from castle_agents.runs.record import RunRecord
from castle_agents.runs.resuming import standing_of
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

    def start(self, folder: Path, config: RunConfig, record: RunRecord) -> None:
        """Add a run that begins afresh."""
        self.runs.append(Run(folder, config, record))
        self.unstarted.add(folder)
        self.unfinished.add(folder)

    def take_up(self, stored: Run, config: RunConfig) -> None:
        """Add a run that has trained, which must have these settings."""
        if found := differences(stored.config, config).values():
            raise CastleError(f"{stored.folder}: cannot resume with other settings: {'; '.join(found)}")
        run = replace(stored, config=config).within(stored.folder)
        self.runs.append(run)
        if not standing_of(run).is_finished:
            self.unfinished.add(run.folder)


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
            record = run.record.model_copy(update={"digests": digests_of(run.config), "was_changed": True})
            plan.runs[index] = replace(run, record=record)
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
    record = new_record(config, bundled_base(source))
    folder = out or fresh_folder(_path_of(source).stem)
    configs = {folder / SEED_FOLDER.format(seed): changed(config, seed=seed) for seed in seeds} or {folder: config}
    trusted = trusted_names().union(named.imported_code if named else ())
    plan = Plan(folder, trusted, is_named=out is not None, is_new=not any(map(holds_run, configs)))
    if precedent:
        plan.notes += precedent.notes
        record = record.model_copy(update=precedent.run.record.model_dump(include={"pack", "evaluation_pack"}))
    for each, own in configs.items():
        refuse_if_taken(each, resume=resume)
        if has_trained(each):
            plan.take_up(stored_run(each), own)
        else:
            plan.start(each, own, RunRecord(**record.model_dump(exclude={"id"})))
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
        if has_trained(each):
            plan.notes += edited_packs(stored, config)
            plan.take_up(stored, config)
            continue
        record = new_record(config, stored.record.bundled_config)
        if packs_of(config) == packs_of(stored.config):
            record = record.model_copy(update=stored.record.model_dump(include={"pack", "evaluation_pack"}))
        plan.start(each, config, record)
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
            found.append(f"its pack is not that of {Path(config.game.pack).parent}")
        if found:
            raise CastleError(
                f"{run.folder}: new seeds would be pooled with it, but {'; '.join(found)}; {another_out()}"
            )


def _path_of(source: ConfigSource) -> Path:
    """What messages and new folders call a config."""
    return Path("config" if isinstance(source, dict) else source)
