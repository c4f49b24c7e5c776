"""The `ansi` and `human` modes, and the words that they use."""

import io
import subprocess
import sys

import gymnasium
import pytest

from castle_env import dark_castle_v0
from castle_env.engine.actions import MEANINGS
from castle_env.engine.events import LOG_SIZE
from castle_env.render import scene_of
from castle_env.render.scene import Line, ShownCard
from castle_env.versions.v0.layout import DECISIONS
from support.showing import DIE, SPELLED_OUT, crowded_pack, hostile_pack, own_party, pack_of, random_game

TURN_CARD = dark_castle_v0.ACTIONS.index("turn_card")


def lone_game(steps, face="double might", **arguments):
    """A prisoner who always rolls one face, and a boss."""
    boss = {"name": "Warden", "text": "He waits.", "steps": steps}
    pack = pack_of(characters=[{"name": "Ox", "die": [face] * 6}], bosses=[boss])
    env = dark_castle_v0.env(pack=pack, characters=["Ox"], **{"render_mode": "ansi"} | arguments)
    env.reset(seed=0)
    env.step(TURN_CARD)
    return env


def events(env):
    return scene_of(env.batch, 0, env.match.log).events


def test_forced_moves_are_told_in_order():
    env = lone_game([{"damage": {"amount": 3}}, {"fight": {"dice": ["might"] * 3, "attack": 2}}])
    assert events(env) == (
        "Ox turns the card: Warden",
        "Ox loses 3 health",
        "A fight begins for Ox: attack 2",
        "The prisoners attack",
        "Ox rolls double might: two dice fall, shielded",
        "The prisoners attack",
        "Ox rolls double might: one die falls, shielded",
        "The enemy falls",
        "Cleared: Warden",
        "The last gate opens",
    )
    for part in ("* Ox loses 3 health", "He waits.", "Fight: 3 might; attack 2", "15/18", "The game is won"):
        assert part in env.render()


def test_a_loss_shows_who_died_and_the_dice_left():
    text = lone_game([{"fight": {"dice": ["might"] * 3, "attack": 30}}], face="might").render()
    assert "Enemy dice: 2 might" in text
    assert text.endswith("The game is lost: Ox has died.")


def test_each_prisoners_die_stands_under_their_name():
    env = dark_castle_v0.env(characters=["Cook", "Abbot"], render_mode="ansi")
    env.reset(seed=0)
    lines = env.render().splitlines()
    dice = {character.name: character.die for character in env.batch.settings.pack.cast}
    for name in ("Cook", "Abbot"):
        place = next(place for place, line in enumerate(lines) if name in line)
        assert lines[place + 1].strip() == f"die: {', '.join(dice[name])}"
    assert all(label in env.render() for label in ("Cook (player_0)", "Abbot (player_1)"))


def test_a_choice_lists_its_options_and_only_the_open_ones_as_actions():
    test = {"test": {"need": ["wisdom", "double"], "attempts": 2, "failure": [{"discard": {}}]}}
    options = [{"label": "Bribe", "pay": True}, {"label": "Pray", "steps": [test]}, {"label": "Run"}]
    env = lone_game([{"choice": options}, {"heal": {"who": "all", "amount": 1}}])
    scene = scene_of(env.batch, 0)
    assert scene.card.lines == (
        Line("Choose:", 0, current=True),
        Line("1. Bribe (pay an item)", 1),
        Line("2. Pray:", 1),
        Line("Test (YOU): roll wisdom or any double, 2 attempts", 2),
        Line("Fail: Discard an item (YOU)", 3),
        Line("3. Run", 1),
        Line("1 health to everyone", 0),
    )
    assert [(choice.name, choice.words) for choice in scene.choices] == [("option_2", "Pray"), ("option_3", "Run")]


def test_a_tally_says_when_it_has_failed():
    told = events(lone_game([{"tally": {"need": "wisdom", "count": 3, "attempts": 2}}]))
    assert (told.count("The tally is 3 short"), told.count("No attempt is left, so the tally fails")) == (2, 1)


def test_a_step_limit_is_not_called_a_loss():
    env = lone_game([{"choice": [{"label": "A"}, {"label": "B"}]}], max_steps=1)
    assert env.render().endswith("The game stopped at its step limit.")


def test_an_overfull_log_says_what_it_left_out():
    told = events(lone_game([{"fight": {"dice": ["might"] * 32, "attack": 1}}] * 16))
    assert told[0].endswith("earlier events are left out)")
    assert told[-1] == "The last gate opens"
    assert len(told) <= LOG_SIZE + 1


def test_a_long_card_is_shown_around_its_current_step():
    card = ShownCard("", "", tuple(Line(str(number), current=number == 70) for number in range(100)))
    assert [line.text for line in card.excerpt(6)] == ["68", "69", "70", "71", "72", "(lines 69 to 73 of 100)"]


def test_every_decision_has_words_for_exactly_its_legal_actions():
    pack, met = crowded_pack(), set()
    env = dark_castle_v0.env(pack=pack, characters=own_party(pack, 3))
    for _ in (step for seed in range(60) for step in random_game(env, seed)):
        scene, seen = scene_of(env.batch, 0, env.match.log), env.observe(env.agent_selection)
        if scene.outcome:
            continue
        view = dark_castle_v0.decode(seen)
        asked = next(prisoner for prisoner in scene.prisoners if prisoner.asked)
        assert scene.question.startswith(asked.name)
        assert asked.health == view["seats"][0]["health"]
        assert [choice.action for choice in scene.choices] == seen["action_mask"].nonzero()[0].tolist()
        words = {choice.words for choice in scene.choices}
        assert len(words) == len(scene.choices)
        assert not words & {"", *MEANINGS.values()}
        met |= {name for name, flag in view["decision"].items() if flag}
        if met == set(DECISIONS):
            break
    assert met == set(DECISIONS)


def test_a_gift_goes_to_the_prisoner_that_its_words_name():
    pack = pack_of(items=[{"name": "Rag", "effect": "ward"}], bosses=[{"name": "B", "steps": [{"draw": 1}] * 2}])
    env = dark_castle_v0.env(pack=pack, characters=["Cook", "Smith", "Abbot"])
    env.reset(seed=0)
    env.step(dark_castle_v0.ACTIONS.index("pass"))
    env.step(TURN_CARD)
    env.step(next(each.action for each in scene_of(env.batch, 0).choices if each.words == "Give Rag to Cook"))
    scene = scene_of(env.batch, 0, env.match.log)
    assert scene.events[0] == "Smith gives Rag to Cook"
    assert [len(prisoner.hands) for prisoner in scene.prisoners] == [1, 0, 0]


def test_markup_and_escapes_stay_text():
    pack = hostile_pack()
    env = dark_castle_v0.env(pack=pack, characters=own_party(pack, 3), render_mode="ansi")
    text = "\n".join(env.render() for _ in random_game(env, 0))
    assert "\x1b" not in text
    for name in SPELLED_OUT:
        assert f"turns the card: {name}" in text


def test_human_mode_prints_each_step_on_an_ascii_console(monkeypatch):
    console = io.TextIOWrapper(io.BytesIO(), encoding="ascii")
    monkeypatch.setattr(sys, "stdout", console)
    pack = pack_of(characters=[{"name": "Zoë", "die": DIE}], bosses=[{"name": "Château"}])
    env = dark_castle_v0.env(pack=pack, characters=["Zoë"], render_mode="human")
    env.reset(seed=0)
    env.step(TURN_CARD)
    assert console.buffer.getvalue().count(b"Zo\\xeb turns the card: Ch\\xe2teau") == 1


def test_rendering_with_no_mode_warns():
    with pytest.warns(UserWarning, match="render_mode"):
        assert lone_game([], render_mode=None).render() is None


def test_a_vector_env_renders_each_game():
    envs = gymnasium.make_vec("castle_env:DarkCastle-v0", num_envs=3, characters=["Cook"], render_mode="ansi")
    envs.reset(seed=0)
    assert ["Cook: turn the next card?" in text for text in envs.render()] == [True] * 3


def test_stepping_loads_neither_renderer_nor_recorder():
    code = """
import sys
from castle_env import dark_castle_v0
env = dark_castle_v0.env()
env.reset(seed=0)
env.step(0)
print([name for name in sys.modules if name.startswith(("castle_env.render", "castle_env.recording"))])
"""
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout.strip() == b"[]"
