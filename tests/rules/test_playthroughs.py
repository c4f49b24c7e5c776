"""Recorded games, replayed and compared, so that no change of behaviour goes unnoticed.

After a change that is meant: pytest tests/rules/test_playthroughs.py --record-playthroughs
"""

import random
from pathlib import Path

import numpy as np
import pytest

from castle_env.dark_castle_v0 import ACTIONS
from castle_env.engine.state import Phase
from castle_env.envs.team import DarkCastleTeamEnv
from castle_env.packs.codes import FACES, NO_CARD, TRAITS
from support.playing import REFERENCE, SIZES

FOLDER = Path(__file__).parent / "playthroughs"
HEADER = "# playthrough, format 1"
# Extra health, so that random play gets far.
GAMES = {f"standard_{size}": {"num_players": size, "health": 40} for size in SIZES} | {
    name: {"pack": REFERENCE / f"{name}.yaml", "num_players": size, "health": 12}
    for name, size in {"apothecary": 2, "armoury": 3, "burden": 2, "crossroads": 4, "larder": 1, "vigil": 2}.items()
}


def summary(env):
    game, encoded = env.batch.games[0], env.batch.settings.encoded
    card = encoded.record["steps"][0, game["step"]]["card"]
    parts = [f"{Phase(game['phase']).name.lower()}, {'between cards' if card == NO_CARD else encoded.cards[card].name}"]
    for seat in range(game["size"]):
        things = [encoded.items[item].name for item in game["hands"][seat] if item]
        things += [f"rolled {FACES[face]}"] if (face := game["face"][seat]) else []
        name = encoded.pack.cast[game["character"][seat]].name
        parts.append(f"{name} {game['health'][seat]}" + (f" ({', '.join(things)})" if things else ""))
    if game["fighters"]:
        parts.append("enemy " + " ".join(f"{dice} {trait}" for trait, dice in zip(TRAITS, game["enemy"], strict=True)))
    return " | ".join(parts)


def playthrough(game, choose):
    """The lines of one game: each position, then what the asked seat could do and did."""
    env = DarkCastleTeamEnv(strict=True, **game)
    _, info = env.reset(seed=0)
    yield HEADER
    while not env.batch.finished[0]:
        yield summary(env)
        legal = [ACTIONS[action] for action in np.flatnonzero(info["action_mask"])]
        action = choose(legal)
        yield f"  player_{info['seat']} of {' '.join(legal)}: {action}"
        *_, info = env.step(ACTIONS.index(action))
    yield summary(env)


@pytest.mark.parametrize("name", GAMES)
def test_a_recorded_game_replays_as_it_was(name, request):
    file = FOLDER / f"{name}.txt"
    if request.config.getoption("record_playthroughs"):
        lines = playthrough(GAMES[name], random.Random(0).choice)
        file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    recorded = file.read_text(encoding="utf-8").splitlines()
    actions = (line.rpartition(": ")[2] for line in recorded[2::2])
    replayed = playthrough(GAMES[name], lambda legal: next(actions, "nothing: the recording has ended"))
    for number, (expected, line) in enumerate(zip(recorded, replayed, strict=True), start=1):
        assert line == expected, f"{file.name}:{number} differs; if that is meant, run with --record-playthroughs"
