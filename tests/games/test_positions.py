"""Positions, one at a time and in batches."""

import copy
import pickle

import numpy as np
import pytest
import yaml

from castle_env import CastleError, IllegalActionError, dark_castle_v0
from castle_env.games import ObservedBatch, Positions, Settings
from castle_env.versions import V0
from support.playing import REFERENCE

ANSWERS = yaml.safe_load((REFERENCE / "answers.yaml").read_text(encoding="utf-8"))["exact"]
SMALL = [each for each in ANSWERS if len(each["characters"]) == 1]


def dealt(games=1, seed=0, **settings):
    batch = ObservedBatch(V0, Settings(**settings), games)
    batch.deal(seed, np.arange(games), 0)
    return batch


def moves_of(position):
    return position.legal_actions() or [outcome for outcome, _ in position.chance_outcomes()]


def random_walk(position, seed=0):
    generator, met = np.random.default_rng(seed), [position]
    while not met[-1].is_over:
        met.append(met[-1].child(generator.choice(moves_of(met[-1]))))
    return met


@pytest.fixture(scope="module")
def met():
    starts = dealt(8, num_players=[1, 2, 3, 4]).positions()
    return [position for seed, start in enumerate(starts) for position in random_walk(start, seed)]


def expectimax(start):
    """Sweeps until the values settle, since a round of a fight can come back to where it began."""
    found, children = [start], {start: None}
    for position in found:
        children[position] = [position.child(move) for move in moves_of(position)]
        for child in children[position]:
            if child not in children:
                children[child] = None
                found.append(child)
    values, change = {position: float(position.won) for position in found}, 1
    while change > 1e-12:
        change = 0
        for position in reversed(found):
            if not position.is_over:
                after = [values[child] for child in children[position]]
                expected = sum(p * value for (_, p), value in zip(position.chance_outcomes(), after, strict=False))
                value = expected if position.is_chance else max(after)
                change, values[position] = max(change, abs(value - values[position])), value
    return values[start]


@pytest.mark.parametrize("answer", SMALL, ids=lambda answer: f"{answer['pack']}-{len(answer['characters'])}")
def test_a_plain_expectimax_reaches_the_exact_answer(answer):
    start = dealt(pack=REFERENCE / f"{answer['pack']}.yaml", characters=answer["characters"]).positions()[0]
    assert expectimax(start) == pytest.approx(answer["win_probability"], abs=1e-8)


def test_a_position_shows_what_its_game_does():
    batch, generator = dealt(32, num_players=[2, 3, 4]), np.random.default_rng(0)
    while len(batch):
        positions, views = batch.positions(), batch.observe()
        assert (positions.masks() == views.masks).all() and (positions.seats == views.seats).all()
        assert (positions.observations() == views.observations).all()
        assert (positions.observations(1) == batch.observe(1).observations).all()
        assert (positions[0].observation(1) == batch.observe(1).observations[0]).all()
        batch.step((views.masks * (1 + generator.random(views.masks.shape))).argmax(axis=1))
        batch = batch.select(~batch.finished)


def test_luck_counters_and_rewards_do_not_tell_positions_apart():
    first = dealt(seed=1, characters="Smith,Cook").positions()[0]
    other = dealt(seed=2, characters="Smith,Cook", reward="progress", max_steps=9)
    other.episodes["steps"] = 5
    assert {first} == {other.positions()[0], other.select([0]).positions()[0]}
    assert first != dealt(characters="Cook,Smith").positions()[0]
    assert first != dealt(characters="Smith,Cook", health=3).positions()[0]


def test_equal_records_of_different_cards_are_different_positions():
    pack = Settings().pack
    twins = [dealt(pack=each).positions()[0] for each in (pack, pack.model_copy(update={"bosses": pack.bosses[::-1]}))]
    assert twins[0].game == twins[1].game and twins[0] != twins[1]
    with pytest.raises(CastleError, match="different packs"):
        Positions.stack(twins)


def test_a_position_never_changes():
    batch = dealt()
    position, twin = batch.positions()[0], dealt().positions()[0]
    position.child(1)
    batch.step([1])
    assert position == twin != batch.positions()[0]
    with pytest.raises(AttributeError):
        position.seat = 1
    with pytest.raises(ValueError, match="read-only"):
        position.game["cleared"] = 3


def test_copies_and_pickles_are_equal_and_play_on(met):
    for twin in (pickle.loads(pickle.dumps(met[5])), copy.copy(met[5]), copy.deepcopy(met[5])):
        assert random_walk(twin) == random_walk(met[5])
    assert list(pickle.loads(pickle.dumps(Positions.stack(met)))) == met


def test_a_batch_answers_as_its_positions_do(met):
    batch = Positions.stack(met)
    assert list(batch) == met and batch[-1] == met[-1] and list(batch[3:9:2]) == met[3:9:2]
    assert list(batch[batch.is_over]) == [each for each in met if each.is_over]
    assert batch.is_chance.tolist() == [each.is_chance for each in met]
    assert batch.seats.tolist() == [-1 if each.seat is None else each.seat for each in met]
    assert [np.flatnonzero(mask).tolist() for mask in batch.masks()] == [each.legal_actions() for each in met]
    children, parents, moves, probabilities = batch.expand()
    wanted = [(row, move) for row, each in enumerate(met) for move in moves_of(each)]
    assert list(zip(parents.tolist(), moves.tolist(), strict=True)) == wanted
    assert list(children) == [met[row].child(move) for row, move in wanted] == list(batch[parents].children(moves))
    assert np.bincount(parents, probabilities, len(met))[batch.is_chance] == pytest.approx(1)
    assert (probabilities[~batch.is_chance[parents]] == 1).all()


def test_an_empty_batch_has_empty_answers(met):
    empty = Positions.stack(met)[:0]
    answers = empty.expand().children, empty.children([]), empty.masks(), empty.observations(0), list(empty)
    assert [len(each) for each in answers] == [0] * 5


@pytest.mark.parametrize("move", [2, -1, 64, 10**30, 1.0, "pass", None])
def test_an_illegal_action_is_refused_with_the_legal_ones(move):
    with pytest.raises(IllegalActionError, match=r"legal actions are 0 \(pass\), 1 \(turn_card\)"):
        dealt().positions()[0].child(move)


def test_other_mistakes_name_their_cause(met):
    die = next(each for each in met if len(each.chance_outcomes()) == 6)
    with pytest.raises(IllegalActionError, match="outcomes are 0 to 5"):
        die.child(6)
    with pytest.raises(IllegalActionError, match="the game is over"):
        met[-1].child(0)
    with pytest.raises(IllegalActionError, match="position 1: 6 is no outcome"):
        Positions.stack([die, die]).children([5, 6])
    with pytest.raises(IllegalActionError, match="for each of the 2 positions"):
        Positions.stack([die, die]).children([0.0, 1.0])
    for seat in (2, -1, "player_0"):
        with pytest.raises(CastleError, match="seat must be a whole number from 0 to 1"):
            dealt().positions()[0].observation(seat)


def test_the_repr_says_where_the_game_stands():
    described = repr(dealt().positions()[0])
    assert described.endswith("0 of 17 cards cleared, health [18, 18], seat 0 decides pass | turn_card>")


def test_a_position_names_its_card_and_its_kind_of_decision():
    env = dark_castle_v0.env(pack="guardroom")
    env.reset(seed=0)
    between = env.position()
    fighting = between.child(1)
    while fighting.is_chance:
        assert fighting.decision is None
        fighting = fighting.child(0)
    card = between.settings.encoded.cards[0].name
    assert (between.card, between.decision, fighting.card, fighting.decision) == (None, "turn", card, "rest")
    both = Positions.stack([between, fighting])
    assert (both.cards.tolist(), both.decisions.tolist()) == ([None, card], ["turn", "rest"])


@pytest.mark.parametrize(
    "slip",
    [
        lambda both: both.children([[1], 1]),
        lambda both: both.observations([[1], 1]),
        lambda both: Positions.stack(None),
        lambda both: dark_castle_v0.decode([[1], 1]),
        lambda both: dark_castle_v0.decode({}),
        lambda both: Positions(both.settings, both.games).observations(),
    ],
)
def test_a_slip_raises_the_packages_own_error(slip):
    env = dark_castle_v0.env()
    env.reset(seed=0)
    with pytest.raises(CastleError):
        slip(Positions.stack([env.position()] * 2))
