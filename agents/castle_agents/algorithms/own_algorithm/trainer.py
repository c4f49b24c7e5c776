"""Holds a user's algorithm to the `Trainer` protocol, and turns each of its faults into one message."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from numbers import Integral
from typing import Any

import numpy as np

from castle_agents.algorithms.common.config import Network
from castle_agents.algorithms.common.torch_setup import using_threads
from castle_agents.algorithms.own_algorithm.config import OwnAlgorithmConfig
from castle_agents.algorithms.own_algorithm.setup import TrainingSetup
from castle_agents.networks.divergence import DivergedError
from castle_agents.networks.network_policy import networks_in
from castle_agents.networks.weights_file import LAST_WEIGHTS, Weights, load_weights
from castle_agents.runs.checkpoint import COUNTERS_KEY, Checkpoint, TrainerState
from castle_agents.runs.logs import is_a_runs_own_column
from castle_agents.runs.loop import ran_out_of_memory
from castle_agents.runs.resuming import steps_of
from castle_agents.runs.trainer import Trainer, Update
from castle_agents.user_code import USER_FAULTS, UserCodeError, describe_fault
from castle_env.errors import CastleError
from castle_env.packs.pools import Pool

_PLACE = "algorithm: "
_METHODS = ("update", "weights", "state")
_FIGURE_NAME = re.compile(r"[A-Za-z][\w/.-]{0,63}")  # it heads a column, which a spreadsheet must take as text


@contextmanager
def start(config: OwnAlgorithmConfig, pool: Pool, saved: Checkpoint | None) -> Iterator[Trainer]:
    """The `StartTrainer` of a run with an `algorithm`. One that has `close()` is closed when the run ends."""
    with using_threads(config.threads), ExitStack() as closing:
        setup = TrainingSetup(config, pool, saved)
        trainer = _CheckedTrainer(config, setup, config.algorithm.call(setup, place=_PLACE))
        closing.callback(trainer.close)
        if (config.start_from or config.network != Network()) and not setup.has_made_a_network:
            key = "start_from" if config.start_from else "network"
            raise CastleError(f"{key}: has no effect, since {config.algorithm.name} never calls setup.make_network()")
        weights = trainer.weights()  # so that a fault shows now, and not after the first hour
        if saved and not _is_restored(weights, saved, setup):
            raise UserCodeError(
                f"{_PLACE}{config.algorithm.name}: would go on without the weights that it has learned; when it is "
                "made, it must call setup.restore(network, optimizer), or put back what setup.saved holds"
            )
        yield trainer


def _is_restored(weights: Weights, saved: Checkpoint, setup: TrainingSetup) -> bool:
    """Whether its output layer is the saved one. A kill can leave no weights file from the checkpoint's step."""
    last = saved.path.with_name(LAST_WEIGHTS)
    if steps_of(last) != saved.counters.steps:
        return setup.has_read_its_checkpoint
    now, then = (networks_in(each)[0].policy[-1] for each in (weights, load_weights(last, to_play=False)))
    return all(map(np.array_equal, now, then))


class _CheckedTrainer:
    def __init__(self, config: OwnAlgorithmConfig, setup: TrainingSetup, algorithm: Any) -> None:
        self._config = config
        self._setup = setup
        self._algorithm = algorithm
        if lacking := [name for name in _METHODS if not callable(getattr(algorithm, name, None))]:
            raise self._fault(
                f"must give an object with {', '.join(_METHODS)}, but {_kind(algorithm)} has no {lacking[0]}"
            )

    def update(self, steps_done: int) -> Update:
        update = self._call("update", steps_done)
        if not isinstance(update, Update):
            raise self._fault(f"update must return a castle_agents.Update, not {_kind(update)}")
        *counts, figures = update
        for name, count in zip(Update._fields, counts, strict=False):
            least = int(name == "steps")  # or the run would never end
            if not (isinstance(count, Integral) and int(count) >= least):
                raise self._fault(f"update returned {name}={count!r}, which must be a whole number, {least} or more")
        if update.wins > update.games:
            raise self._fault(f"update returned {update.wins} wins in {update.games} games")
        steps, games, wins, next_episode = map(int, counts)
        return Update(self._setup.steps_spent(steps), games, wins, next_episode, self._checked_figures(figures))

    def weights(self) -> Weights:
        weights = self._call("weights")
        if not isinstance(weights, Weights):
            raise self._fault(f"weights must return what a network's export() gives, not {_kind(weights)}")
        if weights.version is not self._config.version:
            raise self._fault(f"its weights read {weights.version.name}, and the run plays {self._config.version.name}")
        return weights

    def state(self) -> TrainerState:
        state = self._call("state")
        if not (isinstance(state, TrainerState) and all(isinstance(part, dict) for part in state)):
            raise self._fault(f"state must return a castle_agents.TrainerState of two dicts, not {_kind(state)}")
        for name, array in state.arrays.items():
            if not (isinstance(name, str) and isinstance(array, np.ndarray) and array.dtype.kind in "biuf"):
                raise self._fault(
                    f"state: {name!r} must be a name for a NumPy array of numbers, not for {_kind(array)}"
                )
        if COUNTERS_KEY in state.details:
            raise self._fault(f"state: the run keeps {COUNTERS_KEY!r} for itself; give yours another name")
        try:
            return TrainerState(state.arrays, json.loads(json.dumps(state.details)))
        except (TypeError, ValueError) as error:
            raise self._fault(f"state: its details must be JSON: {error}") from None

    def close(self) -> None:
        if hasattr(self._algorithm, "close"):
            self._call("close")

    def _checked_figures(self, figures: Any) -> dict[str, float]:
        if not isinstance(figures, Mapping):
            raise self._fault(f"update's figures must be a dict of names and numbers, not {_kind(figures)}")
        checked = {}
        for name, figure in figures.items():
            if not (isinstance(name, str) and _FIGURE_NAME.fullmatch(name)):
                raise self._fault(f"the figure {name!r} needs a name of letters, digits and underscores")
            if is_a_runs_own_column(name):
                raise self._fault(f"the run logs {name!r} itself; give your figure another name")
            try:
                checked[name] = float(figure.item() if hasattr(figure, "item") else figure)
            except (TypeError, ValueError, RuntimeError):
                raise self._fault(f"the figure {name!r} must be one number, not {_kind(figure)}") from None
        return checked

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._algorithm, method)(*arguments)
        except USER_FAULTS as error:
            if isinstance(error, DivergedError | UserCodeError) or ran_out_of_memory(error):
                raise
            raise self._fault(f"{method} raised {describe_fault(error)}") from error

    def _fault(self, cause: str) -> UserCodeError:
        return UserCodeError(f"{_PLACE}{self._config.algorithm.name}: {cause}")


def _kind(value: object) -> str:
    return type(value).__name__
