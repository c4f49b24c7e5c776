"""The heuristic's numbers. `scripts/tuning/tune_heuristic.py` writes the file that they are read from."""

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import yaml

Weights = Any  # a record with a float for each name in the file

FILE = Path(__file__).with_name("weights.yaml")


def as_record(weights: dict[str, float]) -> Any:
    return np.array([tuple(weights.values())], [(name, "f8") for name in weights])


@cache
def tuned_weights() -> dict[str, float]:
    return yaml.safe_load(FILE.read_text(encoding="utf-8"))["weights"]
