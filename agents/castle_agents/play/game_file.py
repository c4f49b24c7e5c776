"""The file to which a game is saved after every move."""

from __future__ import annotations

import os
import sys
import tempfile
from contextlib import suppress
from itertools import count
from pathlib import Path

from castle_agents.replay.played import keeps_secrets
from castle_env.errors import CastleError
from castle_env.files import write_new
from castle_env.plain_text import printable, shell_word
from castle_env.recording import Recording

DEFAULT_FOLDER = Path("runs", "played")


class GameFile:
    """Replaces nothing but what it wrote itself, or was given to continue. Failing that, the game goes elsewhere."""

    def __init__(self, path: Path | None, *, is_continued: bool = False) -> None:
        """With no `path`, it takes a free name in DEFAULT_FOLDER."""
        self.path = path and path.expanduser()
        self._content = self._on_disk() if is_continued else None

    def save(self, recording: Recording) -> None:
        """Write the game as it stands. A crash leaves the last version whole."""
        content = recording.file_content()
        if self.path and self._content is not None and self._on_disk() not in (self._content, None):
            _warn(f"{self.path} was changed by something else, so this game is saved beside it")
            self.path, self._content = _free_name(self.path.parent, self.path.stem), None
        self.path = self.path or _free_name(DEFAULT_FOLDER, f"seed{recording.game.seed}")
        try:
            write_new(self.path, content, overwrite=self._content is not None)
        except CastleError as error:
            self.path = Path(tempfile.mkdtemp(prefix="castle-"), self.path.name)
            _warn(f"{error}; the game is saved as {self.path}")
            write_new(self.path, content)
        self._content = content

    def advice(self, recording: Recording, flags: str = "") -> str:
        """Where the game is, and the commands that go on with it or look back at it."""
        path = shell_word(self.path)
        go_on = [f"To go on with it: castle play {path}{flags}"] if recording.outcome == "unfinished" else []
        look_back = [] if keeps_secrets(recording) else [f"To look back at it: castle replay {path}"]
        return printable("The game is recorded. " + "\n".join(go_on + look_back), keep_lines=True)

    def _on_disk(self) -> bytes | None:
        with suppress(OSError):
            return self.path.read_bytes() if self.path else None
        return None


def _free_name(folder: Path, stem: str) -> Path:
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.json" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))


def _warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)
