"""Packs and games for the tests of everything that shows a game."""

from pathlib import Path

import numpy as np

from castle_env import dark_castle_v0
from castle_env.games import Settings
from castle_env.packs import limits
from castle_env.packs.loading import pack_from_data
from castle_env.recording import record
from castle_env.recording.making import record_game
from castle_env.render import scene_of

REFERENCE = Path(__file__).parents[1] / "reference"
HOSTILE = ("</script><b>x", "[red]x", "\x1b[2Jx")
SPELLED_OUT = ("</script><b>x", "[red]x", "\\x1b[2Jx")
ACCENTED = "Ærøskøbing Żółć Ñandú Šťastný Ğüneş Việt Ωμέγα Жук Émile Ångström "
DIE = ["might", "cunning", "wisdom", "double might", "double cunning", "double wisdom"]
EFFECTS = [
    *({"effect": effect} for effect in ("heal", "ward", "reroll", "transmute", "armour", "extra_die", "mend")),
    {"effect": "echo", "hands": 2},
    *({"effect": effect, "trait": trait} for effect in ("strike", "second_chance") for trait in DIE[:3]),
]


def pack_of(**keys):
    return pack_from_data({"format": 1, "name": "Test", "castle": {"chapters": 0}} | keys, "test pack")


def hostile_pack():
    fight = {"fight": {"dice": ["might", "wisdom"], "attack": 1}}
    steps = [{"draw": 2}, {"choice": [{"label": name} for name in HOSTILE]}, fight]
    cards = [{"name": name, "text": name, "steps": steps} for name in HOSTILE]
    return pack_of(
        name=HOSTILE[0],
        castle={"chapters": 2, "health": 60},
        characters=[{"name": name, "die": DIE} for name in HOSTILE],
        items=[{"name": name, "effect": "ward"} for name in HOSTILE],
        chapters=cards[:2],
        bosses=cards[2:],
    )


def crowded_pack(letters=ACCENTED):
    """Every kind of step and item, with names, text, dice and steps at their limits."""

    def name(number):
        return f"{number}{letters * limits.MAX_NAME_LENGTH}"[: limits.MAX_NAME_LENGTH - 1] + "É"

    hurt = {"damage": {"who": "all", "amount": 3}}
    test = {"test": {"who": "all", "need": [*DIE[:2], "double"], "attempts": 2, "failure": [hurt, hurt]}}
    options = [{"label": name(n), "pay": n > 0, "steps": [test]} for n in range(limits.MAX_OPTIONS)]
    horde = {"fight": {"dice": (DIE[:3] * 11)[: limits.MAX_ENEMY_DICE], "attack": 1, "loot": limits.MAX_DRAW}}
    duel = {"fight": {"who": "chosen", "per_player": 1, "attack": 2, "rest": False, "shields": False, "loot": 0}}
    steps = [{"draw": limits.MAX_DRAW}, test, {"choice": options}, hurt, {"heal": {"who": "chosen", "amount": 1}}]
    steps += [{"discard": {"who": "others"}}, {"draw": limits.MAX_DRAW}, duel]
    steps += [test] * (limits.MAX_LIST_STEPS - len(steps) - 1) + [horde]
    text = (letters * limits.MAX_TEXT_LENGTH)[: limits.MAX_TEXT_LENGTH]
    return pack_of(
        castle={"chapters": 1, "health": limits.MAX_AMOUNT},
        characters=[{"name": name(n), "die": DIE} for n in range(limits.MAX_PLAYERS)],
        items=[{"name": name(n), "copies": 2, **effect} for n, effect in enumerate(EFFECTS)],
        chapters=[{"name": name(0), "text": text, "steps": steps}],
        bosses=[{"name": name(1), "text": text, "steps": steps}],
    )


def own_party(pack, size):
    return [character.name for character in pack.characters[:size]]


def random_game(env, seed):
    """Play an AEC env at random, yielding before each step and at the end."""
    rng = np.random.default_rng(seed)
    env.reset(seed=seed)
    while not env.terminations[env.agent_selection] and not env.truncations[env.agent_selection]:
        yield
        env.step(rng.choice(np.flatnonzero(env.observe(env.agent_selection)["action_mask"])))
    yield


def scenes(seed, **arguments):
    env = dark_castle_v0.env(**arguments)
    return [scene_of(env.batch, 0, env.match.log) for _ in random_game(env, seed)]


def recorded(seed, **arguments):
    """A random game, with even probabilities and a made-up value."""
    env = record(dark_castle_v0.env(**arguments), policy="dice")
    for step, _ in enumerate(random_game(env, seed)):
        mask = env.observe(env.agent_selection)["action_mask"]
        env.note(mask / mask.sum(), 1 / (step + 1))
    return env.recording()


def diverged():
    """Four steps, of which the second has NaN for every figure and the third an infinite value."""
    odds = [np.full(len(dark_castle_v0.ACTIONS), each) for each in (0.5, np.nan, 0.5, 0.5)]
    actions = [dark_castle_v0.ACTIONS.index(step.action) for step in recorded(0, max_steps=4).steps]
    return record_game(Settings(), (0, 0, 0), actions, probabilities=odds, values=[0.5, np.nan, -np.inf, 0.5])


def long_named_pack():
    """Names at the longest, with nowhere to break."""
    names = [letter * limits.MAX_NAME_LENGTH for letter in "WMHN"]
    steps = [{"draw": 3}, {"choice": [{"label": name} for name in names]}, {"fight": {"dice": DIE[:2], "attack": 1}}]
    return pack_of(
        name=names[0],
        castle={"chapters": 0, "health": 2, "party": names},
        characters=[{"name": name, "die": DIE} for name in names],
        items=[{"name": name, "effect": "ward"} for name in names[:3]],
        bosses=[{"name": names[0], "text": names[0] * 3, "steps": steps}],
    )
