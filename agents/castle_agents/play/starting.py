"""Sets up a session: a new game, or one that goes on from its file."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_agents.evaluation.game import Game, resolve_game
from castle_agents.play.game_file import GameFile
from castle_agents.play.seating import fill_seats, team_of
from castle_agents.play.session import Session
from castle_agents.replay.played import HUMAN, stored_seats
from castle_agents.teams.loading import MAX_SEED
from castle_agents.teams.names import code_named, read_name
from castle_agents.user_code import require_trust
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.files import refuse_existing
from castle_env.plain_text import shell_word
from castle_env.recording import Recording, load_recording
from castle_env.recording.format import PlayedGame
from castle_env.recording.making import record_game
from castle_env.versions import find_version, versions_for

_RECORDING_BEGINS = b'{"format":'
_SEEDS_TO_DRAW_FROM = 10**6  # few enough digits to type again


def game_for(seats: Sequence[str], *unseated: str | None, **options: Any) -> Game:
    """The game of the runs among these seats and further policies, but for the options that are not None.

    It has one party size. Of a run's several, that is the smallest with a partner in it.
    """
    policies = [policy for policy in (*seats, *unseated) if policy and policy != HUMAN]
    game = resolve_game(policies, seats=len(seats), **options)
    if len(game.settings.sizes) == 1:
        return game
    options["players"] = min(size for size in game.settings.sizes if size > 1)
    return resolve_game(policies, **options)


def seed_or_new(seed: int | None) -> int:
    """A seed that was given, checked, or else a new one."""
    return secrets.randbelow(_SEEDS_TO_DRAW_FROM) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def is_recording(argument: str) -> bool:
    """Whether a command's argument names a game to go on with, and not a policy."""
    name = read_name(argument)
    is_file = bool(name.path and name.path.is_file())
    if name.path and is_file:
        with suppress(OSError), name.path.open("rb") as file:
            if file.read(len(_RECORDING_BEGINS)) == _RECORDING_BEGINS:
                return True
    return argument.lower().endswith(".json") and (is_file or bool(name.problem))


def new_session(
    game: Game, seats: Sequence[str], seed: int, secret_code: bool, path: Path | None
) -> tuple[Session, GameFile]:
    """A game as it is dealt, and the file that will hold it. Nothing is written yet."""
    if path:
        refuse_existing(path)
    team = team_of(seats, game.settings, seed)
    # The newest version that anyone reads, so that the replay shows all that they saw.
    read = {game.version, *(policy.version for policy in team.policies)}
    version = [each for each in versions_for(game.settings.turns) if each in read][-1]
    dealt = record_game(game.settings, (seed, 0, 0), [], version=version)
    file = GameFile(path)
    return Session(_seated(dealt, PlayedGame(seats=list(seats), secret_code=secret_code)), team, file.save), file


def continued_session(
    source: Path, named: Sequence[str], others: str | None, secret_code: bool | None, path: Path | None
) -> tuple[Session, GameFile]:
    """A recorded game where it stopped, and the file that will hold it.

    It keeps its players, unless seats are `named` or `others` is given. It keeps its file too, if `castle play` made
    that and `path` names no other.
    """
    recording = load_recording(source)
    if recording.outcome != "unfinished":
        advice = f"to look back at it: castle replay {shell_word(source)}"
        raise CastleError(f"{source}: this game is over ({recording.outcome}); {advice}")
    size = len(recording.party)
    stored = stored_seats(recording)
    if stored and len(stored) != size:
        raise CastleError(f"{source}: play.seats: it names {len(stored)} seats, but the party has {size}")
    if named or not stored:
        seats = fill_seats(named or [HUMAN], others, size)
    elif others:
        if set(stored) == {HUMAN}:
            raise CastleError(f"{source}: people have every seat, so none is left for --policy; name the seats instead")
        seats = fill_seats([seat if seat == HUMAN else others for seat in stored], None, size)
    else:
        require_trust(source, code_named(stored))
        seats = stored

    is_in_place = bool(stored) and (path is None or path.expanduser().resolve() == source.expanduser().resolve())
    if path and not is_in_place:
        refuse_existing(path)
    file = GameFile(source if is_in_place else path, is_continued=is_in_place)
    play = recording.play or PlayedGame(seats=seats)
    changes = {
        "seats": seats,
        "secret_code": play.secret_code if secret_code is None else secret_code,
        "waiting": play.waiting if seats == play.seats else [],
    }
    team = team_of(seats, recording.game_settings(), recording.game.seed, find_version(recording.env))
    return Session(_seated(recording, play.model_copy(update=changes)), team, file.save), file


def _seated(recording: Recording, play: PlayedGame) -> Recording:
    policy = " + ".join(play.seats) if len(set(play.seats)) > 1 else play.seats[0]
    return recording.model_copy(update={"play": play, "policy": policy})
