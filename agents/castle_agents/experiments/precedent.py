"""Holds a config to a run that has trained, whatever packs, defaults or bundled configs have changed since."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from castle_agents.advice import option
from castle_agents.experiments.config import bundled_base, load_config
from castle_agents.experiments.config_files import ConfigSource
from castle_agents.experiments.provenance import stored_run
from castle_agents.runs.config import RunConfig, changed, listed
from castle_agents.runs.folder import CONFIG_FILE, Run, has_trained, holds_run
from castle_env.errors import CastleError
from castle_env.packs.pools import Pool, load_pool

SEED_FOLDER = "seed-{}"
_DIFFERENCES_SHOWN = 5


class Precedent(NamedTuple):
    """A run that has trained. It, and those that will be pooled or ranked with it, keep to its packs."""

    run: Run
    keeps_its_settings: bool = False  # whether its own config stands in for the recipe and the bundled config
    notes: tuple[str, ...] = ()  # where the runs will not follow the files as those are now

    def config_beside(self, source: ConfigSource, overrides: Sequence[str]) -> RunConfig:
        """The config to train."""
        kept_config = self.run.folder / CONFIG_FILE if self.keeps_its_settings else None
        return load_config(source, overrides, kept_packs=self.run.config, kept_config=kept_config)

    def config_today(self, source: ConfigSource, overrides: Sequence[str]) -> RunConfig | None:
        """The config as its own files give it, with the run's seed, or None if they no longer make one."""
        with suppress(CastleError):
            return changed(Precedent(self.run).config_beside(source, overrides), seed=self.run.config.seed)
        return None


def runs_under(folder: Path) -> list[Path]:
    """The run that a folder holds, or its seeds' runs."""
    found = [folder] if holds_run(folder) else filter(holds_run, folder.glob(SEED_FOLDER.format("*")))
    return sorted(found, key=lambda each: (len(each.name), each.name))


def trained_runs_under(folder: Path) -> list[Path]:
    """Those that have come as far as a checkpoint."""
    return [run for run in runs_under(folder) if has_trained(run)]


def precedent_in(folder: Path, source: ConfigSource, overrides: Sequence[str]) -> Precedent | None:
    """The first run under a folder that has trained, if there is one."""
    if not (trained := trained_runs_under(folder)):
        return None
    run = stored_run(trained[0])
    today = Precedent(run).config_today(source, overrides)
    precedent = Precedent(run, _has_outlived(run, bundled_base(source), today))
    notes = []
    if today and precedent.keeps_its_settings:
        kept = changed(precedent.config_beside(source, overrides), seed=today.seed)
        if found := list(differences(kept, today).values()):
            listed = "; ".join(found[:_DIFFERENCES_SHOWN]) + "; and more" * (len(found) > _DIFFERENCES_SHOWN)
            notes.append(f"{run.folder} keeps to its own settings, and any run that joins it does too: {listed}")
    if today and _has_its_originals(run):
        notes += edited_packs(run, load_config(source, overrides))
    return precedent._replace(notes=tuple(notes))


def edited_packs(run: Run, config: RunConfig) -> list[str]:
    """A note for each pack that has changed since the run took its copy. Another pack altogether is refused."""
    notes = []
    for key, original, own, named in (
        ("game.pack", run.record.pack, run.config.game.pack, config.game.pack),
        ("evaluation.pack", run.record.evaluation_pack, run.config.evaluation.pack, config.evaluation.pack),
    ):
        if original and own and named and load_pool(named) != load_pool(own):
            was = ", ".join(listed(original))
            now = ", ".join(listed(named))
            if [Path(name).name for name in listed(named)] != [Path(name).name for name in listed(original)]:
                raise CastleError(f"{run.folder}: {key} is {was} in the run, not {now}; {another_out()}")
            notes.append(f"{run.folder} keeps to its own pack, and any run that joins it does too; {now} differs")
    return notes


def packs_of(config: RunConfig) -> tuple[Pool, Pool]:
    """The packs that it trains on, and those that it is evaluated on."""
    return config.game.pool, config.evaluation_game.pool


def another_out() -> str:
    """The advice for what cannot join the runs in a folder."""
    return f"for other runs, give a config and another {option('out')}"


def differences(own: RunConfig, config: RunConfig) -> dict[str, str]:
    """By key and in words, each setting that would make a run another run. Where a pack is kept is none."""
    if type(own) is not type(config):
        return {"algorithm": f"its {CONFIG_FILE} chooses another algorithm"}
    ignored = {*own.may_change, "game.pack"}
    if own.evaluation.pack and config.evaluation.pack:
        ignored.add("evaluation.pack")
    return {
        key: f"{key} is {json.dumps(was)} in the run, not {json.dumps(new)}"
        for key, was, new in _differences(own.model_dump(mode="json"), config.model_dump(mode="json"))
        if key not in ignored
    }


def _differences(own: Any, wanted: Any, place: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(own, dict) and isinstance(wanted, dict):
        for key in own | wanted:
            yield from _differences(own.get(key), wanted.get(key), f"{place}.{key}" if place else key)
    elif own != wanted:
        yield place, own, wanted


def _has_outlived(run: Run, bundled: str | None, today: RunConfig | None) -> bool:
    """Whether the run began from this config, as far as can be told, and the config now gives other settings."""
    record = run.record
    is_untold = record.bundled_config is None and record.digests is None  # format 1 did not always tell
    if record.bundled_config != bundled and not is_untold:
        return False
    if today and not bundled and type(today) is not type(run.config):  # only the user chooses another algorithm
        return False
    return not today or bool(differences(run.config, today))


def _has_its_originals(run: Run) -> bool:
    with suppress(CastleError):
        return all(map(load_pool, filter(None, (run.record.pack, run.record.evaluation_pack))))
    return False
