"""Starts the RLlib trainer on a local Ray or a cluster."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager

import torch

from castle_agents.algorithms.common.torch_setup import using_threads
from castle_agents.algorithms.ray_session import ray_session, require_ray_extra
from castle_agents.algorithms.rllib.config import RLlibConfig
from castle_agents.runs.checkpoint import Checkpoint
from castle_agents.runs.generators import TURN
from castle_agents.runs.trainer import Trainer
from castle_env.errors import CastleError
from castle_env.packs.pools import Pool


@contextmanager
def start(config: RLlibConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The `StartTrainer` of an RLlib run."""
    require_ray_extra("rllib")
    runners = config.rllib.runners
    # A process has one connection to Ray, so the run keeps its turn to the end, and any that overlaps it waits.
    with TURN, ray_session(config.rllib.address, "rllib.address", local_cpus=runners), _failures_explained(runners):
        from castle_agents.algorithms.rllib.trainer import RLlibTrainer  # Ray reads its switches as it is imported

        with (
            using_threads(config.threads),
            _restoring_determinism(),
            closing(RLlibTrainer(config, pool, saved)) as trainer,
        ):
            yield trainer


@contextmanager
def _failures_explained(runners: int) -> Iterator[None]:
    import ray

    cpus = ray.cluster_resources().get("CPU", 0)
    if cpus < runners:  # RLlib would wait for ever
        raise CastleError(f"rllib.runners: {runners} runners need a CPU each, and the cluster has {cpus:g}")
    try:
        yield
    except (MemoryError, ray.exceptions.OutOfMemoryError, ray.exceptions.ObjectStoreFullError) as error:
        raise MemoryError from error  # a runner's is a RayError too
    except ray.exceptions.RayError as error:
        cause = str(error).strip().splitlines()[-1]
        raise CastleError(f"rllib: an env runner failed: {cause} (any checkpoint is kept, for --resume)") from None


@contextmanager
def _restoring_determinism() -> Iterator[None]:
    """Given a seed, RLlib switches torch to deterministic algorithms for the whole process."""
    cudnn = torch.backends.cudnn
    mode, cudnn_flags = torch.get_deterministic_debug_mode(), (cudnn.deterministic, cudnn.benchmark)
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode(mode)
        cudnn.deterministic, cudnn.benchmark = cudnn_flags
