"""How every env shows itself: in its render mode, and in a notebook. The drawing code loads only when it is needed."""

from __future__ import annotations

import sys
from numbers import Real
from typing import TYPE_CHECKING, Any

import gymnasium
import numpy as np
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from castle_env.envs.common import warn
from castle_env.errors import CastleError

if TYPE_CHECKING:
    from castle_env.render.scene import Scene
    from castle_env.render.window import Window

ON_EVERY_STEP = frozenset({"human", "window"})  # the render modes in which an env renders without being asked
_WRAPPERS = (gymnasium.Wrapper, gymnasium.vector.VectorWrapper, BaseWrapper, BaseParallelWrapper)


class Rendering:
    """An env that has a `_scene` can render it, and be displayed by a notebook."""

    metadata: dict[str, Any]
    render_mode: str | None
    _window: Window | None = None

    def _scene(self) -> Scene:
        """The table that stands for this env. Raises a CastleError before the first reset."""
        raise NotImplementedError

    def _rendered(self, scene: Scene) -> Any:
        """What `render` gives for a scene, in this env's render mode."""
        from castle_env.render.text import say, scene_text

        match self.render_mode:
            case "ansi":
                return scene_text(scene)
            case "rgb_array":
                from castle_env.render.picture import draw_table

                return np.array(draw_table(scene).image)
            case "human":
                say(scene_text(scene) + "\n")
            case "window":
                self._show_in_window(scene)
            case _:
                warn("render() shows nothing unless the env is made with a render_mode, such as 'ansi'")
        return None

    def _show_in_window(self, scene: Scene) -> None:
        from castle_env.render.window import NoScreenError, Window

        fps = self.metadata["render_fps"]
        if not (isinstance(fps, Real) and float(fps) > 0):
            raise CastleError(f"metadata['render_fps'] must be a number above 0, not {fps!r}")
        self._window = self._window or Window("Dark Castle")
        try:
            self._window.show(scene, float(fps))
        except NoScreenError as error:
            # Neither an error nor a warning: the checkers of PettingZoo and Gymnasium try every mode, on machines with
            # no screen, and are often run with warnings as errors.
            advice = "The modes 'human' and 'rgb_array' need no screen."
            print(f"render_mode='window' shows nothing: {error}. {advice}", file=sys.stderr)

    def _close_window(self) -> None:
        """A later frame opens a new one."""
        if self._window:
            self._window.close()
            self._window = None

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> dict[str, str] | None:
        """What a notebook shows: the table, once there is one."""
        from castle_env.render.notebook import scene_bundle

        try:
            return scene_bundle(self._scene())
        except CastleError:
            return None


def _bundle_of_wrapper(wrapper: Any) -> Any:
    shown = wrapper.unwrapped if isinstance(wrapper.unwrapped, Rendering) else wrapper
    return shown._repr_mimebundle_() if hasattr(type(shown), "_repr_mimebundle_") else None


def _display_through_wrappers() -> None:
    """No wrapper passes a notebook's question on, and `gymnasium.make` always adds some. Other envs are left alone."""
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        formatter = shell.display_formatter.mimebundle_formatter
        for kind in _WRAPPERS:
            if kind not in formatter:
                formatter.for_type(kind, _bundle_of_wrapper)


_display_through_wrappers()
