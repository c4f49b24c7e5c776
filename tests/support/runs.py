"""Reads the folder of a run of the `tiny` config."""

import csv
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from castle_agents.networks.weights_file import read_notes
from castle_agents.runs.checkpoint import read_checkpoint

RUN = Path("run")
UPDATES = [128, 256, 384, 512, 640, 768, 896, 1000]
EVALUATIONS = [256, 512, 768, 1000]


class PowerCut(BaseException):
    pass


def rows(folder=RUN):
    return list(csv.DictReader((folder / "progress.csv").read_text(encoding="utf-8").splitlines()))


def scalars(tag, folder=RUN):
    return [(each.step, each.value) for each in EventAccumulator(str(folder)).Reload().Scalars(tag)]


def counters(folder=RUN):
    return read_checkpoint(folder / "checkpoint.safetensors").counters.model_dump()


def contents(folder=RUN):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".lock"}


def assert_finished(folder=RUN, updates=UPDATES, evaluations=EVALUATIONS):
    assert counters(folder)["steps"] == updates[-1]
    assert [step for step, _ in scalars("train/entropy", folder)] == updates
    assert [int(row["steps"]) for row in rows(folder)] == evaluations
    best = max(rows(folder), key=lambda row: (float(row["win_rate"]), int(row["steps"])))
    assert read_notes(folder / "best.safetensors")["steps"] == int(best["steps"])
