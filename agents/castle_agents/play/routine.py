"""Default answers to the questions that come again and again while little is at stake.

A default goes only by what its person can see, and asks no policy, so it gives no hint.
"""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from castle_env.games import Batch
from castle_env.render.amounts import amounts_of
from castle_env.render.scene import LegalAction, Scene

DEFAULTS = {
    "rest": "Fight on, while a blow would leave me more than half my health, or more than a fighter whom I can see",
    "blow": "Take a blow that leaves me more than half my health",
    "items": "Save my items in a fight, while a blow would leave me more than half my health, except against the boss",
    "trade": "Keep my items, until they change or somebody falls to half their health",
    "signal": "Show my last signal again, until my health has moved by 2 or more",
}
_KINDS = {"rest": "rest", "blow": "blow", "trade": "trade", "transmute": "items", "strike": "items", "reroll": "items"}
_HEALTH_WORTH_A_SIGNAL = 2


def kinds_in(signals: int) -> list[str]:
    """The kinds of default that a game with so many symbols has."""
    return [kind for kind in DEFAULTS if kind != "signal" or signals]


class Routine:
    """One person's defaults. It remembers how things stood when they last answered for themselves."""

    def __init__(self, seat: int) -> None:
        self._seat = seat
        self._content_with: Any = None  # the circumstances in which they last kept their items
        self._signalled: tuple[LegalAction, int] | None = None  # their last symbol, and their health then

    def note(self, batch: Batch, scene: Scene, choice: LegalAction) -> None:
        """Learn from an answer that the person gave. `scene` is as they saw the game in `batch`."""
        kind = _kind_of(batch, scene)
        if kind == "signal":
            self._signalled = choice, scene.prisoners[self._seat].health or 0
        elif kind == "trade" and choice.name == "pass":
            self._content_with = self._circumstances(scene)

    def answer(self, batch: Batch, scene: Scene, wanted: Collection[str]) -> LegalAction | None:
        """The default answer to the scene's question, if it is routine and of a kind that is `wanted`."""
        kind, own = _kind_of(batch, scene), scene.prisoners[self._seat]
        choices, health = {choice.name: choice for choice in scene.choices}, own.health or 0
        if kind not in wanted:
            return None
        if kind == "signal":
            is_routine = self._signalled and abs(health - self._signalled[1]) < _HEALTH_WORTH_A_SIGNAL
            return self._signalled[0] if self._signalled and is_routine else None
        if kind == "trade":
            return choices.get("pass") if self._circumstances(scene) == self._content_with else None
        if kind == "items" and ("second_chance" in choices or scene.cleared == scene.length - 1):  # that one is free
            return None
        left = health - amounts_of(batch.games, batch.settings.encoded, self._seat).blow
        seen = [each.health for each in scene.prisoners if each.health is not None and not each.bystander]
        is_safe = 2 * left > own.full_health or (kind == "rest" and left > min(seen))
        return choices.get("pass") if is_safe else None

    def _circumstances(self, scene: Scene) -> Any:
        own = scene.prisoners[self._seat]
        weak = [each.health is not None and 2 * each.health <= each.full_health for each in scene.prisoners]
        return sorted(item.name for item in (*own.hands, *own.incoming)), weak


def _kind_of(batch: Batch, scene: Scene) -> str | None:
    if scene.choices[0].name.startswith("signal_"):
        return "signal"
    return _KINDS.get(batch.positions()[0].decision or "")
