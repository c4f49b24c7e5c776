"""The space of the text env's observations, which also passes through `AsyncVectorEnv`'s shared memory.

Gymnasium reads that memory once, before the first reset, and counts on getting a view that follows later writes. For a
`Text` space it gets strings, which do not.
"""

from __future__ import annotations

import multiprocessing
import pickle
from collections.abc import Sequence
from typing import Any

from gymnasium import spaces
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory

_BYTES_PER_CHARACTER = 4  # the most that UTF-8 takes


class PromptSpace(spaces.Text):
    """A `Text` space whose members reach the main process whole, as the `Prompt`s that they are."""


class _SharedPrompts(Sequence[str]):
    """Whatever the env's own workers last wrote. `AsyncVectorEnv` hands out a deep copy, which is a tuple."""

    def __init__(self, buffers: tuple[Any, ...]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        return pickle.loads(self._buffers[index])

    def __deepcopy__(self, memo: object) -> tuple[str, ...]:
        return tuple(self)


@create_shared_memory.register(PromptSpace)
def _create(space: PromptSpace, n: int = 1, ctx: Any = multiprocessing) -> tuple[Any, ...]:
    buffers = tuple(ctx.RawArray("c", _BYTES_PER_CHARACTER * space.max_length) for _ in range(n))
    for index in range(n):
        _write(space, index, "", buffers)
    return buffers


@write_to_shared_memory.register(PromptSpace)
def _write(space: PromptSpace, index: int, value: str, shared_memory: tuple[Any, ...]) -> None:
    shared_memory[index].raw = pickle.dumps(value)


@read_from_shared_memory.register(PromptSpace)
def _read(space: PromptSpace, shared_memory: tuple[Any, ...], n: int = 1) -> _SharedPrompts:
    return _SharedPrompts(shared_memory)
