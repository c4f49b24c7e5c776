"""One game of `castle play`, from seating the players to saving the recording."""

from __future__ import annotations

import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path

from castle_agents.evaluation.team import Team
from castle_agents.play.asking import ask
from castle_agents.play.hints import Adviser
from castle_agents.policies.user_code import USER_FAULTS, describe_fault
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.errors import CastleError
from castle_env.files import refuse_existing
from castle_env.plain_text import printable
from castle_env.recording import Recording, record
from castle_env.render.reading import scene_of
from castle_env.render.scene import Scene
from castle_env.render.text import event_lines, say, table_lines
from castle_env.render.words.rules import rules_of

HUMAN = "human"
DEFAULT_FOLDER = Path("runs", "played")
_STAND_IN = "random"  # holds a person's place in the team, and is never asked


class Session:
    def __init__(self, env: DarkCastleTeamEnv, seats: Sequence[str], others: str, adviser: Adviser, seed: int) -> None:
        size = env.batch.settings.sizes[0]
        if len(seats) > size:
            raise CastleError(f"{len(seats)} seats are named, but the party has {size}")
        named = [*seats, *[others] * (size - len(seats))]
        self._seats = [HUMAN if name.strip().lower() == HUMAN else name for name in named]
        people, version = [seat for seat, name in enumerate(self._seats) if name == HUMAN], env.batch.version
        if version.is_private and len(people) > 1:
            raise CastleError("one terminal cannot keep two people's hands apart, so a private game seats one human")
        self._observer = people[0] if people else None
        self._match, self._seed, self._adviser = env.match, seed, adviser
        self._env = record(env, policy=" + ".join(self._seats) if len(set(self._seats)) > 1 else self._seats[0])
        self._env.reset(seed=seed)
        self._team = Team([_STAND_IN if name == HUMAN else name for name in self._seats], seed, version=version)
        self._team.reset([True])

    def play(self, path: Path | None) -> Recording:
        """Play until the game ends or the people leave. The recording is kept either way."""
        if path:
            refuse_existing(path)
        try:
            self._play_to_the_end()
        except (EOFError, KeyboardInterrupt):
            say("\nYou leave the castle unfinished.")
        finally:
            recording = self._env.recording()
            _save(recording, path)
        return recording

    def _play_to_the_end(self) -> None:
        match = self._match
        scene = scene_of(match.batch, 0, match.log, observer=self._observer)
        seating = ", ".join(f"{each.name} ({name})" for each, name in zip(scene.prisoners, self._seats, strict=True))
        say(printable(f"{match.settings.pack.name}, seed {self._seed}: {seating}"))
        while not scene.outcome:
            self._env.step(self._person_acts(scene) if self._seats[match.seat] == HUMAN else self._policy_acts())
            scene = scene_of(match.batch, 0, match.log, scene, self._observer)
            for line in event_lines(scene):
                say(line)
        say("\n".join(["", *table_lines(scene)]))

    def _person_acts(self, scene: Scene) -> int:
        if self._team.has_memory:
            self._team.act(self._match.batch, [])  # lets them watch this step
        return ask(scene, rules_of(self._match.settings), self._hint).action

    def _policy_acts(self) -> int:
        action = int(self._team.act(self._match.batch, [0])[0])
        name, policy = self._seats[self._match.seat], self._team.by_seat[self._match.seat]
        if hasattr(policy, "explain"):
            views = self._match.batch.observe()
            try:
                self._env.note(*policy.explain(views.observations, views.masks.astype(bool)))
            except USER_FAULTS as error:
                raise CastleError(f"policy {name}: explain raised {describe_fault(error)}") from error
        return action

    def _hint(self, scene: Scene) -> str:
        try:
            return self._adviser(self._match.batch, scene)
        except CastleError as error:  # not worth ending a game for
            return f"There is no hint: {printable(str(error), keep_lines=True)}"


def _save(recording: Recording, path: Path | None) -> None:
    try:
        saved = recording.save(path) if path else recording.save_in(DEFAULT_FOLDER)
    except CastleError as error:
        say(printable(str(error)))
        saved = recording.save_in(tempfile.mkdtemp(prefix="castle-"))
    say(printable(f"The game is recorded. To look back at it: castle replay {shlex.quote(str(saved))}"))
