"""What a benchmark found: its report, each game's outcome, and any game as a recording."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from castle_agents.benchmark.tables import Report, written_as
from castle_agents.evaluation.recordings import recording_of, save_recording
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.team import Team
from castle_agents.progress import Progress
from castle_agents.reports.output import claim_folder, write_plots, write_texts
from castle_agents.reports.tables import Cell, csv_text
from castle_env.arguments import one_of, whole_number
from castle_env.recording import Recording

KEPT = 3
_PLAYED = {"won": "?", "lost": "?", "cleared": "i2", "steps": "i4"}
_GAME = np.dtype([("players", "i1"), ("episode", "i4"), *_PLAYED.items(), ("luck_adjusted", "f8"), ("regret", "f8")])


class Entrant(NamedTuple):
    team: Team
    by_size: Sequence[Evaluation]


class Results:
    """`report` is what `castle benchmark --json` prints, and `print(results)` shows its tables."""

    def __init__(self, report: Report, played: Mapping[str, Entrant], baseline: str) -> None:
        self.report, self._played, self._baseline = report, played, baseline

    def __repr__(self) -> str:
        return written_as("text", self.report).rstrip()

    @cached_property
    def games(self) -> dict[str, np.ndarray]:
        """For each policy, a record array with a row for each game. The same row is the same castle for them all."""
        return {name: np.concatenate(list(map(_games_of, each.by_size))) for name, each in self._played.items()}

    def recording(self, policy: str, row: int) -> Recording:
        """The game in this row of `games[policy]`, to save for `castle replay` or to restore as an env."""
        team, by_size = self._played[one_of("policy", policy, list(self._played))]
        episodes = self.report["episodes"]
        place, episode = divmod(whole_number("row", row, 0, len(by_size) * episodes - 1), episodes)
        return recording_of(by_size[place], episode, policy, team)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write what `--out` writes: the report as JSON, CSV and Markdown, each game's outcome, and the plots."""
        from castle_agents.benchmark.plots import plots_of

        claim_folder(path := Path(folder).expanduser())
        styles = {"results.json": "json", "results.csv": "csv", "results.md": "markdown"}
        write_texts(path, {name: written_as(style, self.report, details=True) for name, style in styles.items()})
        write_texts(path, {"results-games.csv": csv_text(self._game_rows())})
        write_plots(path, plots_of(self.report))

    def _game_rows(self) -> Iterator[Sequence[Cell]]:
        shared = {key: self.report[key] for key in ("seed", "index", "format")}
        yield "policy", *(_GAME.names or ()), *shared, "actions"
        for name, games in self.games.items():
            taken = (actions for played in self._played[name].by_size for actions in played.actions)
            for game, actions in zip(games.tolist(), taken, strict=True):
                figures = (None if np.isnan(figure) else round(figure, 6) for figure in game[-2:])
                yield name, *map(int, game[:-2]), *figures, *shared.values(), " ".join(map(str, actions.tolist()))

    def record(self, folder: str | os.PathLike[str], *, keep: int = KEPT, only_worse: bool = False) -> list[Path]:
        """Save the first games with each ending; or those that the baseline won and a policy did not, both ways.

        Returns the files: those of games won first, and otherwise by policy.
        """
        keep = whole_number("keep", keep, 1)
        wanted: dict[tuple[str, int, int], None] = {}
        for name, (_, by_size) in self._played.items():
            for place, played in enumerate(by_size):
                won, lost = played.outcomes["won"], played.outcomes["lost"]
                worse = self._played[self._baseline].by_size[place].outcomes["won"] & ~won
                kinds, names = ([worse], [name, self._baseline]) if only_worse else ([won, lost, ~won & ~lost], [name])
                episodes = [episode for kind in kinds for episode in np.flatnonzero(kind)[:keep].tolist()]
                wanted |= {(each, place, episode): None for episode in episodes for each in names}
        saved = []
        with Progress("Recording", len(wanted)) as bar:
            for name, place, episode in wanted:
                team, by_size = self._played[name]
                path = save_recording(by_size[place], episode, name, team, Path(folder).expanduser())
                saved.append((path, by_size[place].outcomes["won"][episode]))
                bar.advance(1)
        return [path for path, won in sorted(saved, key=lambda each: not each[1])]


def _games_of(played: Evaluation) -> Any:
    games, judgement = np.zeros(len(played.outcomes), _GAME), played.judgement
    games["players"], games["episode"] = played.settings.sizes[0], np.arange(len(games))
    games[list(_PLAYED)] = played.outcomes[list(_PLAYED)]
    games["luck_adjusted"] = judgement.luck_adjusted if judgement else np.nan
    games["regret"] = judgement.regret.sum(axis=1) if judgement and judgement.regret is not None else np.nan
    return games
