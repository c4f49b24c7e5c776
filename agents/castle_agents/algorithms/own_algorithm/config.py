"""The config of a run with the user's own algorithm. Imports no torch, and none of the code that it names."""

from __future__ import annotations

from castle_agents.algorithms.common.teammates import TeammatesConfig
from castle_agents.user_code import Code


class OwnAlgorithmConfig(TeammatesConfig):
    """A run with an algorithm of your own."""

    algorithm: Code
    """A class or function that takes a `TrainingSetup` and these arguments, and gives a `Trainer`."""

    costs_memory = "the sizes under `algorithm.arguments`, or the widths under `network`"
    causes_divergence = "the algorithm's learning rate, or the number of layers under `network`"
