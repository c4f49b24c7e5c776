"""What a benchmark found: its report, each game's outcome, and any game as a recording."""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from castle_agents.advice import IN_COMMAND
from castle_agents.benchmark.decision_words import spelt_out
from castle_agents.benchmark.pairings import Pairing
from castle_agents.benchmark.recordings import recording_of, unused_path
from castle_agents.benchmark.report import Report, mark_columns, runs_by_name
from castle_agents.benchmark.tables import written_as
from castle_agents.evaluation.runner import NOBODY
from castle_agents.evaluation.series import Evaluation
from castle_agents.evaluation.threads import torch_limited_to
from castle_agents.planning.judges import Judge
from castle_agents.progress import Progress
from castle_agents.reports.output import PLOT_FORMATS, REPLAYS, claimed, publish, write_texts
from castle_agents.reports.tables import Cell, csv_text
from castle_agents.teams.team import Team
from castle_env.arguments import one_of, whole_number
from castle_env.errors import CastleError
from castle_env.files import write_atomically
from castle_env.plain_text import printable, shell_word
from castle_env.recording import Recording

KEPT = 3
_PAGE = "results.html"
_PLAYED = {"won": "?", "lost": "?", "cleared": "i2", "steps": "i4"}
_BESIDE = {"partner": "O", "seat": "i1"}
_GAME = np.dtype([("players", "i1"), ("episode", "i4"), *_PLAYED.items(), ("luck_adjusted", "f8"), ("regret", "f8")])


class Entrant(NamedTuple):
    """One row's games. Each sequence has an entry for each party size, or for each partner and seat."""

    is_the_users: bool  # whether it seats a run or code of the user's, and not only what is built in
    pairings: Sequence[Pairing]
    teams: Sequence[Team]
    series: Sequence[Evaluation]


class _Saved(NamedTuple):
    path: Path
    policy: str
    won: bool


@dataclass(repr=False, eq=False)
class Results:
    """What a benchmark found. `print(results)`, or a notebook, shows its tables.

    Attributes:
        report: Every figure, as the typed dict that `castle benchmark --json` prints.
    """

    report: Report
    _played: Mapping[str, Entrant]
    _baseline: str
    _judge: Judge | None
    _threads: int

    def __repr__(self) -> str:
        return written_as("text", self.report).rstrip()

    def _repr_html_(self) -> str:
        return written_as("html", self.report)

    def latex(self, *, details: bool = False) -> str:
        """Write the tables for a paper.

        Args:
            details: Whether to add the tables of `--details`.

        Returns:
            LaTeX, which needs the package booktabs.
        """
        return written_as("latex", self.report, details=details)

    @cached_property
    def games(self) -> dict[str, np.ndarray]:
        """For each policy, a record array with a row for each game. The same row is the same castle for them all.

        Its columns are `players`, `episode`, `won`, `lost`, `cleared`, `steps`, `luck_adjusted` and `regret`.
        Beside partners, `partner` and `seat` come after them, and in a pool `pack` does.
        """
        return {
            name: np.concatenate(list(map(_games_of, each.series, each.pairings)))
            for name, each in self._played.items()
        }

    @cached_property
    def decisions(self) -> dict[str, np.ndarray]:
        """For each policy, a record array with a row for each decision, as `pandas.DataFrame` takes it.

        Raises:
            CastleError: If no judge priced the decisions.
        """

        def table_of(played: Evaluation, place: int) -> np.ndarray:
            if not played.judgement or played.judgement.decisions is None:
                raise CastleError("no judge priced these decisions: pass judge='expert', and leave regret on")
            return spelt_out(played.judgement.decisions, played.settings, place * len(played.outcomes))

        return {
            name: np.concatenate([table_of(played, place) for place, played in enumerate(entrant.series)])
            for name, entrant in self._played.items()
        }

    def recording(self, policy: str, row: int) -> Recording:
        """Take one game, to save for `castle replay` or to restore as an env.

        Args:
            policy: A key of `games`.
            row: The game's row in `games[policy]`.

        Returns:
            The game's recording.

        Raises:
            CastleError: If there is no such policy or row.
        """
        _, pairings, teams, series = self._played[one_of("policy", policy, list(self._played))]
        episodes = self.report["episodes"]
        place, episode = divmod(whole_number("row", row, 0, len(series) * episodes - 1), episodes)
        name = f"{policy} {pairings[place].words}" if pairings[place].partner else policy
        with torch_limited_to(self._threads):
            return recording_of(series[place], episode, name, teams[place])

    def save(self, folder: str | os.PathLike[str], *, plots: str = "png") -> Path:
        """Write what `castle benchmark --out` writes: the tables, the plots, and a page with replays of mistakes.

        Args:
            folder: Where to.
            plots: The plots' format: `png`, `pdf` or `svg`.

        Returns:
            The path of the HTML page.

        Raises:
            CastleError: If the folder holds earlier results, or cannot be written. Nothing is then left in it.
        """
        with claimed(Path(folder).expanduser()) as draft:
            return self.publish(draft, one_of("plots", plots, PLOT_FORMATS))

    def publish(self, draft: Path, plots: str) -> Path:
        """`save`, in a folder that is `claimed` already."""
        from castle_agents.benchmark.page import report_page
        from castle_agents.benchmark.plots import plots_of
        from castle_agents.reports.drawing import figure_bytes

        styles = {"json": "json", "csv": "csv", "md": "markdown", "tex": "latex"}
        write_texts(draft, {f"results.{end}": written_as(styles[end], self.report, details=True) for end in styles})
        write_texts(draft, {"results-games.csv": csv_text(self._game_rows())})
        figures = plots_of(self.report)
        pictures = {name: figure_bytes(figure, plots) for name, figure in figures.items()}
        for name, picture in pictures.items():
            write_atomically(draft / f"results-{name}.{plots}", picture)
        if plots == "pdf":  # which a page cannot show as a picture
            plots = "svg"
            pictures = {name: figure_bytes(figure, plots) for name, figure in figures.items()}
        write_texts(draft, {_PAGE: report_page(self._with_replays(draft), pictures, plots)})
        return publish(draft) / _PAGE

    def _with_replays(self, folder: Path) -> Report:
        """Save each mistake's example as a recording and as a page. Returns a report whose examples name the page."""
        from castle_agents.replay.page import page_html
        from castle_agents.replay.review import judged, review

        report = copy.deepcopy(self.report)
        pages: dict[tuple[str, int], str] = {}
        rankings = [ranking for policy in report["policies"] for ranking in (policy["mistakes"] or {}).values()]
        examples = [line["example"] for ranking in rankings for line in ranking]
        with Progress("Replays of mistakes", len(examples)) as bar:
            for example in examples:
                if (game := (example["run"], example["game"])) not in pages and self._judge:
                    try:
                        recording = self.recording(*game)
                    except CastleError as error:  # a policy's `explain` has failed, which must not cost the report
                        print(printable(f"note: an example has no replay: {error}"), file=sys.stderr)
                        continue
                    page = recording.save(unused_path(recording, folder / REPLAYS)).with_suffix(".html")
                    text = page_html(judged(review(recording), self._judge), example["step"], f"../{_PAGE}#mistakes")
                    write_atomically(page, text.encode())
                    pages[game] = f"{REPLAYS}/{page.name}"
                example["page"] = pages[game]
                bar.advance(1)
        return report

    def _game_rows(self) -> Iterator[Sequence[Cell]]:
        shared: dict[str, Any] = {key: self.report.get(key) for key in ("seed", "channel", "format")}
        for place, (name, games) in enumerate(self.games.items()):
            about = mark_columns(runs_by_name(self.report)[name]) | shared
            if place == 0:
                yield "policy", *(games.dtype.names or ()), *about, "index", "actions"
            taken = ((played.index, actions) for played in self._played[name].series for actions in played.actions)
            for game, (index, actions) in zip(games.tolist(), taken, strict=True):
                yield name, *map(_plain, game), *about.values(), index, " ".join(map(str, actions.tolist()))

    def record(self, folder: str | os.PathLike[str], *, keep: int = KEPT, only_worse: bool = False) -> list[Path]:
        """Save the first games with each ending: won, lost and cut short.

        Args:
            folder: Where to.
            keep: How many games of each kind.
            only_worse: Save instead the games that the baseline won and another policy did not, from both sides.

        Returns:
            The files: those of games won first, and otherwise by policy.
        """
        keep = whole_number("keep", keep, 1)
        if only_worse:
            others = ", ".join(name for name in self._played if name != self._baseline) or "no other policy"
            said = f"The baseline is {self._baseline}. Keeping losses of {others}, in games that the baseline won."
            print(printable(said), file=sys.stderr)
        wanted: dict[tuple[str, int, int], None] = {}
        for name, entrant in self._played.items():
            for place, played in enumerate(entrant.series):
                won = played.outcomes["won"]
                lost = played.outcomes["lost"]
                worse = self._played[self._baseline].series[place].outcomes["won"] & ~won
                kinds = [worse] if only_worse else [won, lost, ~won & ~lost]
                names = [name, self._baseline] if only_worse else [name]
                episodes = [episode for kind in kinds for episode in np.flatnonzero(kind)[:keep].tolist()]
                wanted |= {(each, place, episode): None for episode in episodes for each in names}
        saved = []
        with Progress("Recording", len(wanted)) as bar:
            for name, place, episode in wanted:
                recording = self.recording(name, place * self.report["episodes"] + episode)
                path = recording.save(unused_path(recording, Path(folder).expanduser()))
                saved.append(_Saved(path, name, recording.outcome == "won"))
                bar.advance(1)
        if saved and IN_COMMAND.get():
            print(printable(f"To see what decided a recorded game: castle replay {shell_word(self._telling(saved))}"))
        return [game.path for game in sorted(saved, key=lambda game: not game.won)]

    def _telling(self, saved: Sequence[_Saved]) -> Path:
        """The game to look at first: one of the user's own policy, or at least not the baseline's, and best a loss."""

        def interest(game: _Saved) -> tuple[bool, ...]:
            return self._played[game.policy].is_the_users, game.policy != self._baseline, not game.won

        return max(reversed(saved), key=interest).path


def _plain(value: Cell) -> Cell:
    if isinstance(value, float):
        return None if np.isnan(value) else round(value, 6)
    return int(value) if isinstance(value, bool) else value


def _games_of(played: Evaluation, pairing: Pairing) -> Any:
    packs = np.array(played.settings.pool.names, object)
    columns = [*_GAME.descr, *(_BESIDE.items() if pairing.partner else ()), *[("pack", "O")] * (len(packs) > 1)]
    games = np.zeros(len(played.outcomes), columns)
    judgement = played.judgement
    if pairing.partner:
        games["partner"] = pairing.partner.name
        games["seat"] = pairing.seat
    if len(packs) > 1:
        games["pack"] = packs[played.outcomes["pack"]]
    games["players"] = (played.outcomes["party"] != NOBODY).sum(axis=1)
    games["episode"] = np.arange(len(games))
    games[list(_PLAYED)] = played.outcomes[list(_PLAYED)]
    games["luck_adjusted"] = judgement.luck_adjusted if judgement else np.nan
    games["regret"] = judgement.regret.sum(axis=1) if judgement and judgement.regret is not None else np.nan
    return games
