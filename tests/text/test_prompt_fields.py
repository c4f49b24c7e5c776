"""A prompt has all that the array has: a game that is rebuilt from its words alone gives the same observation."""

import re

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from castle_env import dark_castle_private_v0, dark_castle_v1
from castle_env.render.prompts.table import _Table
from support.generated import packs
from support.private import random_actions
from support.prompt_reading import read_back
from support.table import make_pack

both_games = pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0], ids=["v1", "private"])
HURT = "{damage: {who: roller, amount: 1}}"
EVERY_KIND_OF_CARD = (
    "draw: 4, fight: {dice: [might, wisdom], per_player: 1, attack: 1, revive: might, loot: 4}",
    f"test: {{who: all, need: [wisdom, double], attempts: 2, failure: [{{test: {{who: others, need: [might, cunning],"
    f" failure: [{HURT}], success: [{{draw: 1}}]}}}}]}}",
    "tally: {who: others, need: cunning, count: 3, per_player: 1, attempts: 2, shortfall: [{draw: 2}],"
    " failure: [{damage: {who: bystanders, amount: 1}}]}",
    "choice: [{label: A, pay: true}, {label: B, steps: [{heal: {who: chosen, amount: 1}}]}, {label: C, pay: true},"
    " {label: D, steps: [{discard: {who: all, random: true, penalty: 1}}]}]",
    "draw: 4, fight: {dice: [cunning, cunning, might], attack: 2, who: champion, target: weakest}",
)
# A decision before each kind of step, and at first with no item to pay with.
CHOICE = "choice: [{label: A, pay: true}, {label: B}, {label: C}]"
AFTER_A_CHOICE = (
    *(CHOICE, "damage: {who: all, amount: 1}", "draw: 4", "discard: {who: others, random: true, penalty: 1}"),
    *("tally: {need: might, count: 1}", "test: {need: [might]}", "heal: {amount: 1}"),
    *("damage: {who: others, amount: 1}", "fight: {dice: [might], attack: 1}"),
)
BYSTANDERS = "tally: {who: you, need: might, count: 9, failure: [{fight: {who: bystanders, dice: [might], attack: 1}}]}"
ITEMS = ["heal 2", "ward", "reroll", "transmute", "armour 1", "extra_die", "big echo", "mend 1", "mend 2"]
ITEMS += [f"{effect} {trait}" for effect in ("strike", "second_chance") for trait in ("might", "cunning", "wisdom")]


def compared(game, steps, **arguments):
    """Over every seat of random games: the fields that the prompt got wrong, and those that were ever set."""
    env, generator = game.parallel_env(**arguments), np.random.default_rng(0)
    views, _ = env.reset(seed=0)
    names, wrong, was_set = np.array(game.OBSERVATION_NAMES), {}, set()
    for _ in range(steps):
        for seat, agent in enumerate(env.possible_agents):
            prompt, seen = env.prompt(agent), views[agent]["observation"]
            rebuilt = read_back(prompt, env.batch).observe(seat).observations[0]
            wrong |= dict.fromkeys(names[rebuilt != seen].tolist(), prompt.table)
            was_set.update(names[seen != 0].tolist())
            legal = [game.ACTIONS[action] for action in np.flatnonzero(views[agent]["action_mask"])]
            assert [*prompt.actions] == (legal if env.agents and legal != ["pass"] else [])
        masks = np.array([view["action_mask"] for view in views.values()])
        actions = dict(zip(views, random_actions(masks, generator), strict=True))
        views, *_ = env.step(actions) if env.agents else env.reset()
    return wrong, was_set


def kinds_of(names):
    """Fields, whichever seat, hand, branch or symbol they are of."""
    return {re.sub(r"\[\d\]|\.\d$|\.(might|cunning|wisdom)$", "", name) for name in names}


def every_kind(**more):
    return {"pack": make_pack(*EVERY_KIND_OF_CARD, items=ITEMS * 2), "num_players": 3, "health": 20, **more}


@both_games
def test_the_observation_can_be_rebuilt_from_the_prompt(game):
    assert compared(game, 50, **every_kind())[0] == {}


@pytest.mark.slow
@both_games
def test_for_every_field(game):
    was_set = set()
    for steps, arguments in [
        (150, {"pack": make_pack(*(f"{CHOICE}, {step}" for step in AFTER_A_CHOICE), items=["heal 1"] * 4)}),
        (10, {"pack": make_pack(BYSTANDERS), "num_players": 3}),
        (500, every_kind(**({"signals": 0} if game is dark_castle_private_v0 else {}))),
        (200, {"pack": "standard", "num_players": 2}),
        (150, {"pack": "undercroft", "num_players": 4}),
        (40, {"pack": "standard", "num_players": 1, "chapters": 1}),
    ]:
        wrong, fields = compared(game, steps, **arguments)
        assert wrong == {}
        was_set |= fields
    assert not (never_set := kinds_of(game.OBSERVATION_NAMES) - kinds_of(was_set)), " ".join(never_set)


@pytest.mark.slow
@both_games
@settings(max_examples=8, phases=[Phase.generate])
@given(packs(), st.integers(1, 4))
def test_on_generated_packs(game, pack, players):
    assert compared(game, 40, pack=pack, num_players=players)[0] == {}


@pytest.mark.slow
@pytest.mark.parametrize("line", ["_chapters_gone", "_items_gone", "_fight", "_tally", "_tests", "_sharing"])
def test_a_line_that_is_left_out_is_missed(monkeypatch, line):
    monkeypatch.setattr(_Table, line, lambda _: "")
    assert compared(dark_castle_v1, 150, **({} if "gone" in line else every_kind()))[0]
