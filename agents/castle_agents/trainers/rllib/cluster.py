"""Starts a local Ray or joins a cluster, and starts the trainer on it."""

from __future__ import annotations

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from castle_agents.runs.checkpoint import Checkpoint
from castle_agents.runs.trainer import Trainer
from castle_agents.trainers.rllib.config import RLlib, RLlibConfig
from castle_env.errors import CastleError
from castle_env.packs.schema import Pack

_CONNECT_SECONDS = 10


@contextmanager
def start(config: RLlibConfig, pack: Pack, saved: Checkpoint | None) -> Iterator[Trainer]:
    with _connected(config.rllib):
        from castle_agents.trainers.rllib.trainer import RLlibTrainer  # Ray reads its switches as it is imported

        with closing(RLlibTrainer(config, pack, saved)) as trainer:
            yield trainer


@contextmanager
def _connected(rllib: RLlib) -> Iterator[None]:
    # Plain Ray comes without these, which RLlib needs.
    if not all(map(find_spec, ("ray", "tree", "lz4"))):
        raise CastleError('rllib: needs the `ray` extra; in the project\'s folder, run: pip install ".[ray]"')
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    if rllib.address is None:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # on Linux too, this keeps Ray on loopback
    elif rllib.address != "auto":
        _require_listener(rllib.address)
    import ray

    local = {"address": "local", "num_cpus": rllib.runners, "include_dashboard": False}
    try:
        ray.init(
            **({"address": rllib.address} if rllib.address else local), logging_level=logging.ERROR, log_to_driver=False
        )
    except ConnectionError as error:
        raise CastleError(f"rllib.address: cannot reach Ray at {rllib.address or 'this machine'}: {error}") from None
    try:
        cpus = ray.cluster_resources().get("CPU", 0)
        if cpus < rllib.runners:  # RLlib would wait for ever
            raise CastleError(f"rllib.runners: {rllib.runners} runners need a CPU each, and the cluster has {cpus:g}")
        yield
    except (MemoryError, ray.exceptions.OutOfMemoryError, ray.exceptions.ObjectStoreFullError) as error:
        raise MemoryError from error  # a runner's is a RayError too
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise CastleError(f"rllib: an env runner failed: {cause} (any checkpoint is kept, for --resume)") from None
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself would try a mistyped address for many minutes."""
    host, _, port = address.rpartition(":")
    try:
        socket.create_connection((host.strip("[]"), int(port)), _CONNECT_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise CastleError(f"rllib.address: nothing answers at {address}: {error}") from None
