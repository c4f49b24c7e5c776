"""Sets up a session: a new game, or one that goes on from its file."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from castle_agents.play.game_file import GameFile
from castle_agents.play.seating import HUMAN, fill_seats, team_of, version_for
from castle_agents.play.session import Session
from castle_agents.teams.loading import MAX_SEED, names_code
from castle_agents.user_code import read_code, require_trust
from castle_env.arguments import whole_number
from castle_env.errors import CastleError
from castle_env.files import refuse_existing
from castle_env.games import Settings
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.plain_text import shell_word
from castle_env.recording import Recording, load_recording
from castle_env.recording.format import PlayedGame
from castle_env.recording.making import record_game
from castle_env.turns import turns_named

_RECORDING_BEGINS = b'{"format":'
_SEEDS_TO_DRAW_FROM = 10**6  # few enough digits to type again


def settings_for(seats: Sequence[str], env: str | None, players: int | None, **game: Any) -> Settings:
    """The game that a command's options describe. Several named `seats` give the party's size, if nothing else does."""
    if players is None and game.get("characters") is None and len(seats) > 1:
        players = min(len(seats), MAX_PLAYERS)
    given = {name: value for name, value in game.items() if value is not None}
    return Settings(turns_named(env or "open"), num_players=players, **given)


def seed_or_new(seed: int | None) -> int:
    """A seed that was given, checked, or else a new one."""
    return secrets.randbelow(_SEEDS_TO_DRAW_FROM) if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def is_recording(argument: str) -> bool:
    """Whether a command's argument names a game to go on with, and not a policy."""
    with suppress(OSError, ValueError), Path(argument).expanduser().open("rb") as file:
        if file.read(len(_RECORDING_BEGINS)) == _RECORDING_BEGINS:
            return True
    return argument.lower().endswith(".json") and not names_code(argument)


def new_session(
    settings: Settings, seats: Sequence[str], seed: int, secret_code: bool, path: Path | None
) -> tuple[Session, GameFile]:
    """A game as it is dealt, and the file that will hold it. Nothing is written yet."""
    if path:
        refuse_existing(path)
    team, file = team_of(seats, settings, seed), GameFile(path)
    dealt = record_game(settings, (seed, 0, 0), [], version=version_for(team, settings))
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
    size, stored = len(recording.party), _stored_seats(recording)
    if stored and len(stored) != size:
        raise CastleError(f"{source}: play.seats: it names {len(stored)} seats, but the party has {size}")
    if named or not stored:
        seats = fill_seats(named or [HUMAN], others or "heuristic", size)
    else:
        seats = [others if others and seat != HUMAN else seat for seat in stored]
        require_trust(source, [read_code(seat).name for seat in seats if seat != others and names_code(seat)])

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
    team = team_of(seats, recording.game_settings(), recording.game.seed)
    return Session(_seated(recording, play.model_copy(update=changes)), team, file.save), file


def _stored_seats(recording: Recording) -> list[str]:
    """Who played a game of `castle play`. Its earlier recordings say so only in `policy`."""
    if recording.play:
        return recording.play.seats
    seats = recording.policy.split(" + ")
    return [] if HUMAN not in seats else seats * len(recording.party) if len(seats) == 1 else seats


def _seated(recording: Recording, play: PlayedGame) -> Recording:
    policy = " + ".join(play.seats) if len(set(play.seats)) > 1 else play.seats[0]
    return recording.model_copy(update={"play": play, "policy": policy})
