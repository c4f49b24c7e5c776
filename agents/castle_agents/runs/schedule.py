"""A number that changes over a run."""

from __future__ import annotations

import math
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from castle_env.documents import Keyword, Model, Number, Problems, ValueOrMapping, check

Share = Annotated[Number, Field(ge=0, le=1)]


class Schedule(Model):
    """Goes from `start` to `end` between the shares `after` and `until` of the run, and is flat outside them."""

    start: Number
    end: Number
    after: Share = 0.0
    until: Share = 1.0
    shape: Keyword[Literal["linear", "cosine", "geometric"]] = "linear"

    @check
    def _has_time_to_change(self) -> Problems:
        if self.after >= self.until:
            yield "until", f"{self.until:g} must be more than `after`, which is {self.after:g}"

    @check
    def _ratio_exists(self) -> Problems:
        if self.shape == "geometric" and min(self.start, self.end) <= 0:
            yield "shape", "a geometric schedule needs `start` and `end` above 0"

    def at(self, done: float) -> float:
        """The value once the share `done` of the run is over."""
        along = min(max((done - self.after) / (self.until - self.after), 0.0), 1.0)
        if self.shape == "geometric":
            return self.start * (self.end / self.start) ** along
        if self.shape == "cosine":
            along = (1 - math.cos(math.pi * along)) / 2
        return self.start + (self.end - self.start) * along


Scheduled = ValueOrMapping[Number, Schedule]
"""A setting that is either a constant or a schedule."""


def value_at(setting: float | Schedule, done: float) -> float:
    """The value of a setting that is either a schedule or a constant."""
    return setting.at(done) if isinstance(setting, Schedule) else setting


def ends_of(setting: float | Schedule) -> tuple[float, float]:
    return (setting.start, setting.end) if isinstance(setting, Schedule) else (setting, setting)


def within(low: float, high: float) -> AfterValidator:
    def stays_within(setting: float | Schedule) -> float | Schedule:
        for value in ends_of(setting):
            if not low <= value <= high:
                raise ValueError(f"must stay between {low:g} and {high:g}, but reaches {value:g}")
        return setting

    return AfterValidator(stays_within)
