"""Policies play, and a person watches."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator, Sequence

from castle_agents.evaluation.game import Game
from castle_agents.teams.team import Team
from castle_env.envs.match import Match
from castle_env.plain_text import printable
from castle_env.recording.making import settings_drawn
from castle_env.render import scene_of
from castle_env.render.scene import LegalAction, Scene
from castle_env.render.text import say, scene_text
from castle_env.render.window import NoScreenError, Window

_FRAMES_AT_THE_END = 6  # for how many frames' time a game's last stays up


def watch_games(
    seats: Sequence[str], game: Game, seeds: Sequence[int], fps: float, observer: int | None, as_text: bool
) -> None:
    """Show a game for each seed, in a window or as text, and print how each ends. Closing the window stops it.

    `seats` has a policy for each seat. An `observer` limits a private game to what that seat sees.
    """
    team = Team(seats, seeds[0], settings=game.settings)
    print(printable(game.describe()), file=sys.stderr)
    pool = game.settings.pool
    window = Window(printable(f"Dark Castle: {' + '.join(seats)}"))
    try:
        for seed in seeds:
            for scene, taken in _steps(team, game, seed, observer):
                if as_text:
                    chosen = f"\n-> {taken.action} {taken.name}" if taken else ""
                    say(f"Step {scene.step}\n{scene_text(scene)}{chosen}\n")
                    time.sleep(1 / fps)
                    continue
                window.show(scene, fps, taken.action if taken else None)
                if window.is_closed:
                    return
            cleared = f"{scene.cleared} of {scene.length} cards cleared"
            drawn = f" ({printable(settings_drawn(game.settings, (seed, 0, 0)).pack.name)})" if pool.is_drawn else ""
            say(f"Seed {seed}{drawn}: {scene.outcome}, with {cleared} in {scene.step} steps")
            window.hold(_FRAMES_AT_THE_END / fps)
    except NoScreenError as error:
        raise NoScreenError(f"{error}; add --text to watch in the terminal") from None
    finally:
        window.close()


def _steps(team: Team, game: Game, seed: int, observer: int | None) -> Iterator[tuple[Scene, LegalAction | None]]:
    """Each table of a game, with the action that is taken at it if the observer may see that."""
    match = Match(game.version, game.settings, strict=True)
    scene = None
    match.reset(seed)
    team.reset([True])
    while not (scene := scene_of(match.batch, 0, match.log, scene, observer)).outcome:
        action = int(team.act(match.batch, [0])[0])
        choices = scene.choices if scene.seat == match.seat else ()
        if choices or scene.happenings:  # another seat's secret answer changes nothing that the observer sees
            yield scene, next((choice for choice in choices if choice.action == action), None)
        match.step(action)
    yield scene, None
