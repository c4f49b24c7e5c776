"""Shows the picture in a window, a frame at a time. It uses Tk, which comes with Python."""

from __future__ import annotations

import io
import time
from typing import Any

from PIL import Image

from castle_env.errors import CastleError
from castle_env.render.art import BLACK, GREY
from castle_env.render.picture import SIZE, draw_table
from castle_env.render.scene import Scene

_KEYS = "Space: pause or go on     →: one step     + and -: speed     Esc: close"
_SECONDS_BETWEEN_LOOKS = 0.01
_SPEED_FACTOR = 1.5
_MOST_OF_THE_SCREEN = 0.85


class NoScreenError(CastleError):
    """A window cannot be opened here."""


class Window:
    """Opens at the first frame. Once it is closed, by its user or by `close`, it shows no more and holds nobody up."""

    def __init__(self, title: str, is_closed: bool = False) -> None:
        self.is_closed, self.is_paused = is_closed, False
        self._title, self._speed, self._steps_asked = title, 1.0, 0
        self._root: Any = None
        self._shown: tuple[Scene, int | None] | None = None
        self._released = time.monotonic()

    def __reduce__(self) -> tuple[Any, ...]:
        # A planner's clones of an env that is on show must not each open a window.
        return Window, (self._title, self.is_closed or self._root is not None)

    def show(self, scene: Scene, fps: float, taken: int | None = None) -> None:
        """Draw a scene, with the action `taken` lit, and return when the next is due: at `fps`, or at a key if paused.

        Raises:
            NoScreenError: At the first frame, if there is no screen. The window then counts as closed.
        """
        if self.is_closed or (scene, taken) == self._shown:
            return
        if self._root is None:
            self._open()
        self._shown, self._picture = (scene, taken), draw_table(scene, taken).image
        self._paint()
        self.hold(1 / fps)

    def hold(self, seconds: float) -> None:
        """Answer keys until so long after the last frame was let go. The time between frames counts towards it."""
        while self._root is not None:
            self._root.update()
            if self._steps_asked:
                self._steps_asked -= 1
                break
            if not self.is_paused and time.monotonic() >= self._released + seconds / self._speed:
                break
            time.sleep(_SECONDS_BETWEEN_LOOKS)
        self._released = time.monotonic()

    def close(self) -> None:
        """Take the window off the screen."""
        self._photo: Any = None
        root, self._root, self.is_closed = self._root, None, True
        if root is not None:
            root.destroy()

    def _open(self) -> None:
        self.is_closed = True  # until it has opened
        try:
            import tkinter as tk
        except ImportError as error:
            raise NoScreenError(f"this Python has no Tk to open a window with ({error}); install python3-tk") from None
        try:
            self._root = root = tk.Tk(className="castle")
        except tk.TclError as error:
            raise NoScreenError(f"there is no screen to open a window on ({error})") from None
        self.is_closed = False
        bar = tk.Frame(root, background=BLACK)
        bar.pack(side="bottom", fill="x")
        self._pause_button = tk.Button(bar, text="Pause", width=6, takefocus=False, command=self._pause_or_go_on)
        self._pause_button.pack(side="left")
        tk.Button(bar, text="Step", width=6, takefocus=False, command=self._step).pack(side="left")
        tk.Label(bar, text=_KEYS, background=BLACK, foreground=GREY).pack(side="left", expand=True)
        scale = min(1, _MOST_OF_THE_SCREEN * root.winfo_screenheight() / SIZE[1])
        width, height = (round(side * scale) for side in SIZE)
        self._canvas = tk.Canvas(root, width=width, height=height, background=BLACK, highlightthickness=0)
        self._canvas.pack(fill="both", expand=True)
        self._photo = tk.PhotoImage(master=root)
        self._item = self._canvas.create_image(0, 0, image=self._photo)
        root.title(self._title)
        root.protocol("WM_DELETE_WINDOW", self.close)
        root.bind("<Key>", self._on_key)
        root.update_idletasks()
        self._canvas.bind("<Configure>", lambda _: self._paint())
        self._released = time.monotonic()

    def _paint(self) -> None:
        """Fit the picture to the window, which its user may have resized."""
        width, height = self._canvas.winfo_width(), self._canvas.winfo_height()
        scale, file = min(width / SIZE[0], height / SIZE[1]), io.BytesIO()
        size = max(1, round(SIZE[0] * scale)), max(1, round(SIZE[1] * scale))
        self._picture.resize(size, Image.Resampling.BICUBIC).save(file, "PPM")
        self._photo.configure(data=file.getvalue(), width=size[0], height=size[1])
        self._canvas.coords(self._item, width // 2, height // 2)

    def _on_key(self, event: Any) -> None:
        match event.keysym:
            case "space":
                self._pause_or_go_on()
            case "Right" | "Return" | "n":
                self._step()
            case "plus" | "equal" | "KP_Add":
                self._speed *= _SPEED_FACTOR
            case "minus" | "KP_Subtract":
                self._speed /= _SPEED_FACTOR
            case "Escape" | "q":
                self.close()

    def _pause_or_go_on(self) -> None:
        self.is_paused, self._steps_asked = not self.is_paused, 0
        self._pause_button.configure(text="Go on" if self.is_paused else "Pause")
        self._root.title(f"{self._title} (paused)" if self.is_paused else self._title)

    def _step(self) -> None:
        if not self.is_paused:
            self._pause_or_go_on()
        self._steps_asked += 1
