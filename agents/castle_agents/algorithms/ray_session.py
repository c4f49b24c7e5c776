"""Starts a local Ray or joins a cluster, and afterwards leaves the process as it was. Imports Ray only then."""

from __future__ import annotations

import logging
import os
import re
import socket
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec

from castle_agents.runs.stopping import restoring_signal_handlers
from castle_env.errors import CastleError

MAX_PORT = 65_535
_CONNECT_SECONDS = 10


def checked_address(text: str) -> str:
    """`auto` or HOST:PORT. Anything else raises ValueError."""
    found = re.fullmatch(r"auto|([\w.-]+|\[[\da-fA-F:]+\]):(\d{1,5})", text, re.ASCII)
    if not found or int(found[2] or 0) > MAX_PORT:
        raise ValueError(f"{text!r} must be auto, or a Ray head's HOST:PORT")
    return text


def require_ray_extra(needed_by: str) -> None:
    """Refuse what `needed_by` names, unless the `ray` extra is installed."""
    # Plain Ray comes without these, which RLlib needs.
    if not all(map(find_spec, ("ray", "tree", "lz4"))):
        raise CastleError(f'{needed_by}: needs the `ray` extra; in the project\'s folder, run: pip install ".[ray]"')


@contextmanager
def ray_session(address: str | None, place: str, *, local_cpus: int = 1, show_output: bool = False) -> Iterator[None]:
    """Be connected to Ray. A connection that the caller has made already is used, and left open.

    Args:
        address: A cluster's, or None for a Ray of our own on loopback.
        place: The key or option that gave the address, for messages.
        local_cpus: How many a Ray of our own gets.
        show_output: Whether what Ray's workers print is shown here.
    """
    switches = {"RAY_USAGE_STATS_ENABLED": "0"}
    if address is None:
        switches["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this keeps Ray on loopback
    elif address != "auto":
        _require_listener(address, place)
    with _ray_variables(switches), restoring_signal_handlers():
        import ray

        if ray.is_initialized():
            yield
            return
        local = {"address": "local", "num_cpus": local_cpus, "include_dashboard": False}
        try:
            ray.init(
                **({"address": address} if address else local), logging_level=logging.ERROR, log_to_driver=show_output
            )
        except ConnectionError as error:
            raise CastleError(f"{place}: cannot reach Ray at {address or 'this machine'}: {error}") from None
        try:
            yield
        finally:
            ray.shutdown()


@contextmanager
def _ray_variables(switches: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in switches}
    os.environ.update(switches)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


def _require_listener(address: str, place: str) -> None:
    """Ray itself would try a mistyped address for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise CastleError(f"{place}: nothing answers at {address}: {error}") from None
