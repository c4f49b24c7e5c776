"""Removes compiled code that is no longer used.

Other checkouts and releases share the cache's folder, so only age can show that a file is dead.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

KEPT_SECONDS = 30 * 24 * 3600


def mark_used(paths: Iterable[Path]) -> None:
    """Keep these files for another month."""
    for path in paths:
        with suppress(OSError):  # the folder may be read-only
            os.utime(path)


@cache  # once in a process is enough
def prune(folder: Path, *patterns: str) -> None:
    """Remove the files of a folder that match a pattern, and that nothing has used for a month."""
    for path in [path for pattern in patterns for path in folder.glob(pattern)]:
        with suppress(OSError):  # another process may be pruning too
            # The first releases do not mark what they use, but most systems note when a file was last read.
            status = path.stat()
            if time.time() - max(status.st_mtime, status.st_atime) > KEPT_SECONDS:
                path.unlink()
