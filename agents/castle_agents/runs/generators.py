"""Lends the process's global random generators to a run, and gives them back as they were.

Our own trainers have generators of their own. A user's code may draw from the global ones, as dropout does, and RLlib
seeds them. Such a run must repeat from its seed, and its caller's draws must go on as if it had never trained.
"""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from castle_agents.runs.stopping import in_main_thread

# Runs that overlap in threads take turns with the generators. A run may begin inside another's code.
TURN = threading.RLock()


class _Generator(NamedTuple):
    seed: Callable[[int], object]
    get_state: Callable[[], Any]
    set_state: Callable[[Any], object]


class GlobalGenerators:
    """A run's own states of the global generators. A resumed run's follow its step, so it repeats no draws."""

    def __init__(self, seed: int, steps_done: int, device: str) -> None:
        self._seed = int(np.random.SeedSequence((seed, steps_done)).generate_state(1)[0]) if steps_done else seed
        self._device = device
        self._states: dict[int, Any] = {}

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Put the run's states in force, from where they last stood, and the caller's back afterwards."""
        with TURN:
            generators = _global_generators(self._device)
            callers_states = [generator.get_state() for generator in generators]
            try:
                for index, generator in enumerate(generators):
                    if index in self._states:
                        generator.set_state(self._states[index])
                    else:
                        generator.seed(self._seed)
                yield
            finally:
                for index, generator in enumerate(generators):
                    self._states[index] = generator.get_state()
                    generator.set_state(callers_states[index])


def _global_generators(device: str) -> list[_Generator]:
    import torch  # slow to import, and a finished run never needs it

    in_torch = [torch.default_generator]
    if device != "cpu" and torch.cuda.is_available():
        torch.cuda.init()
        in_torch += torch.cuda.default_generators
    generators = [_Generator(each.manual_seed, each.get_state, each.set_state) for each in in_torch]
    # A search that trains in threads draws its settings from these two meanwhile, and must not meet a run's states.
    if in_main_thread():
        generators.append(_Generator(random.seed, random.getstate, random.setstate))
        generators.append(_Generator(np.random.seed, partial(np.random.get_state, legacy=False), np.random.set_state))
    return generators
