"""A recorded episode: saving it, loading it, and playing it again."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from pydantic import PrivateAttr, ValidationError

from castle_env.arguments import one_of, whole_number
from castle_env.envs.aec import DarkCastleEnv
from castle_env.envs.common import checked_render_mode, game_settings
from castle_env.envs.match import Match
from castle_env.envs.parallel import DarkCastleParallelEnv
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.errors import CastleError
from castle_env.files import write_new
from castle_env.games import Settings
from castle_env.packs.loading import pack_from_data
from castle_env.recording.format import (
    FORMAT,
    Ending,
    Part,
    PlayedGame,
    RecordedId,
    RecordedStep,
    Snapshot,
    legal_names,
    party_of,
    snapshot_of,
)
from castle_env.versions import find_version

MAX_FILE_BYTES = 64 * 1024 * 1024
_ENVS = {"aec": DarkCastleEnv, "parallel": DarkCastleParallelEnv, "gymnasium": DarkCastleTeamEnv}
_FACTS = {"seat": "the seat asked", "cleared": "the number of cards cleared", "enemy": "the enemy", "health": "health"}


class DivergenceError(CastleError):
    """A recording's actions no longer lead to the positions that it noted."""


class Recording(Part):
    """One episode, complete in itself. Step `n` is the position after `n` actions. A notebook shows its replay.

    Attributes:
        env: The name of the env version that it was played in.
        policy: The name of whoever played it.
        party: The characters' names, in seat order.
        outcome: `"won"`, `"lost"`, `"truncated"` or `"unfinished"`.
        game: Which game it was: its `seed`, `index` and `episode`.
        steps: Each step, with the name of its `action`, and the policy's `probabilities` and `value` if they were
            noted. In a game of `castle play`, a step also has `by`, `seconds` and `hinted`.
        play: For a game of `castle play`, who sat at it and what help they had. Otherwise None.
    """

    format: int
    env: str
    policy: str
    party: list[str]
    outcome: Ending
    game: RecordedId
    settings: dict[str, Any]
    steps: list[RecordedStep]
    end: Snapshot
    pack: dict[str, Any]
    play: PlayedGame | None = None
    _where: str = PrivateAttr("the recording")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recording) and self._as_json() == other._as_json()  # so NaN equals NaN

    def __repr__(self) -> str:
        return f"<Recording of {self.party}, {self.outcome} after {len(self.steps)} steps>"

    __str__ = __repr__

    def _repr_html_(self) -> str | None:
        """What a notebook shows: the replay, unless that would give away a game that people may yet continue."""
        # Found by name, since the page and its judges belong to castle_agents, which this package does not import.
        return resolve_name("castle_agents.replay.notebook:recording_html")(self)

    def _as_json(self) -> Any:
        # JSON has no numbers for a diverged policy's figures, so they become "NaN", "Infinity" and "-Infinity".
        return json.loads(json.dumps(self.model_dump(exclude_none=True)), parse_constant=str)

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> Path:
        """Write the recording as JSON, for `castle replay` and `load_recording`.

        Args:
            path: The new file. Its folder is made if need be.
            overwrite: Whether it may replace a file that is there.

        Returns:
            The file's path.

        Raises:
            CastleError: If the file exists or cannot be written.
        """
        return write_new(path, self.file_content(), overwrite=overwrite)

    def file_content(self) -> bytes:
        """What `save` writes."""
        return json.dumps(self._as_json(), separators=(",", ":")).encode() + b"\n"

    def save_in(self, folder: str | os.PathLike[str]) -> Path:
        """Write it under a name of its own, such as `seed7-env0-episode3-lost.json`."""
        stem = f"seed{self.game.seed}-env{self.game.index}-episode{self.game.episode}-{self.outcome}"
        paths = (Path(folder).expanduser() / f"{stem}{f'-{n}' if n > 1 else ''}.json" for n in count(1))
        return self.save(next(path for path in paths if not os.path.lexists(path)))

    def replay(self) -> Iterator[Match]:
        """The game at each step, from the deal to the end. It is one object, stepped on between yields."""
        match = Match(find_version(self.env), self.game_settings(), strict=True)
        return self._follow(match, match.reset, match.step)

    def restore(self, step: int, kind: str = "aec", *, render_mode: str | None = None, **options: Any) -> Any:
        """Go back to a step of the game.

        Args:
            step: How many actions have been played. A negative number counts back from the end.
            kind: The form of env: `"aec"`, `"parallel"` or `"gymnasium"`.
            render_mode: The env's render mode.
            **options: That env's other arguments, such as `strict` and `flat`.

        Returns:
            An env at that step, with the recorded game's luck still ahead.

        Raises:
            DivergenceError: If the actions before that step no longer lead to the recorded positions.
        """
        step = whole_number("step", step, -len(self.steps), len(self.steps))
        settings = self.game_settings()
        env = _ENVS[one_of("kind", kind, list(_ENVS))](**self._arguments(settings, kind), **options)

        def act(action: int) -> None:
            if kind != "parallel":
                env.step(action)
            elif len(env.match.asked_seats()) > 1:  # the others may yet answer together
                env.match.step(action)
            else:
                env.step({f"player_{env.match.seat}": action})

        next(islice(self._follow(env.match, env.reset, act), step + len(self.steps) * (step < 0), None))
        env.render_mode = checked_render_mode(render_mode)
        return env

    def _arguments(self, settings: Settings, kind: str) -> dict[str, Any]:
        # The party is drawn after its size, whatever the sizes on offer, so a PettingZoo env can be given just the one.
        game = settings.arguments() | {"version": self.env, "pack": settings.pack}
        return game | ({} if kind == "gymnasium" else {"num_players": len(self.party)})

    def game_settings(self) -> Settings:
        """The game that was played: its pack, party, difficulty and way of taking turns."""
        pack = pack_from_data(self.pack, f"{self._where}: pack")
        try:
            return game_settings(find_version(self.env), self.settings | {"pack": pack})
        except CastleError as error:
            raise CastleError(f"{self._where}: settings: {error}") from None

    def _follow(self, match: Match, reset: Callable[..., Any], act: Callable[[int], Any]) -> Iterator[Match]:
        reset(seed=self.game.seed, options={"index": self.game.index, "episode": self.game.episode})
        if party_of(match.batch) != self.party:
            raise self._diverged(0, f"the party was {self.party}, and is now {party_of(match.batch)}")
        for number, step in enumerate(self.steps):
            self._compare(number, step.position, match)
            if match.batch.finished[0] or step.action not in legal_names(match.batch):
                raise self._diverged(number, f"the action {step.action!r} is not legal there")
            if step.chance is not None:
                match.batch.episodes["streams"]["key"] = step.chance
            yield match
            act(match.version.actions.index(step.action))
        self._compare(len(self.steps), self.end, match)
        yield match

    def _compare(self, number: int, noted: Snapshot, match: Match) -> None:
        found = snapshot_of(match.batch, 0, match.seat)
        for fact, words in _FACTS.items():
            if getattr(noted, fact) != getattr(found, fact):
                raise self._diverged(number, f"{words} was {getattr(noted, fact)}, and is now {getattr(found, fact)}")
        if noted != found:
            raise self._diverged(number, "the card, the items, the rolls or the legal actions differ")

    def _diverged(self, number: int, cause: str) -> DivergenceError:
        advice = "The file was edited, or the rules have changed since it was made."
        return DivergenceError(f"{self._where}: no longer replays at step {number}: {cause}. {advice}")


def load_recording(path: str | os.PathLike[str]) -> Recording:
    """Read a recording's file. Whether it still replays shows when it is replayed.

    Args:
        path: A file that a recorder, the benchmark or `castle play` wrote.

    Returns:
        The recording.

    Raises:
        CastleError: If the file cannot be read, or is no recording.
    """
    where = os.fspath(path)
    data = _read_json(where)
    if not isinstance(data, dict) or not {"format", "env"} <= data.keys():
        raise CastleError(f"{where}: this is not a recording: it has no 'format' and 'env'")
    if data["format"] != FORMAT:
        raise CastleError(f"{where}: this version reads recordings of format {FORMAT}, not {data['format']!r}")
    try:
        find_version(data["env"])
    except CastleError as error:
        raise CastleError(f"{where}: it was recorded on {data['env']!r}, but {error}") from None
    try:
        recording = Recording.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise CastleError(f"{where}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    recording._where = where
    return recording


def _read_json(where: str) -> Any:
    try:
        with Path(where).expanduser().open("rb") as file:
            content = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise CastleError(f"{where}: cannot be read: {error.strerror}") from None
    if len(content) > MAX_FILE_BYTES:
        raise CastleError(f"{where}: the file is larger than the limit of {MAX_FILE_BYTES >> 20} MB")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise CastleError(f"{where}: this is not a recording, which is a whole file of JSON: {error}") from None
