"""Copies an env many times faster than `copy.deepcopy`, which planners need."""

from __future__ import annotations

import copy
from typing import Any, TypeVar

import numpy as np
from gymnasium import spaces

Copied = TypeVar("Copied")

_FIXED = frozenset({str, int, float, bool, type(None)})


def shallow_copy(original: Copied) -> Copied:
    twin = object.__new__(type(original))
    twin.__dict__ = original.__dict__.copy()
    return twin


def own_copy(value: Any) -> Any:
    """Whatever can change is copied. What is not known here, such as a subclass's attribute, goes to `deepcopy`."""
    kind = type(value)
    if kind is dict:
        return {key: each if type(each) in _FIXED else own_copy(each) for key, each in value.items()}
    if kind is list:
        return [each if type(each) in _FIXED else own_copy(each) for each in value]
    if kind is spaces.Box or kind is spaces.Discrete or kind is spaces.Dict:
        twin = shallow_copy(value)  # bounds never change
        if value._np_random is not None:
            twin._np_random = own_copy(value._np_random)
        if kind is spaces.Dict:
            twin.spaces = own_copy(value.spaces)
        return twin
    if kind is np.random.Generator and type(bits := value.bit_generator) is np.random.PCG64:
        seeds: Any = copy.copy(bits.seed_seq)
        same_bits = np.random.PCG64(seeds)
        same_bits.state = bits.state
        return np.random.Generator(same_bits)
    return value.twin() if hasattr(kind, "twin") else copy.deepcopy(value)
