"""A game that draws a pack from a pool is the game that this pack alone deals."""

import copy
import json
import pickle

import gymnasium
import numpy as np
import pytest

from castle_agents import WithRegret, WithTeammates, load
from castle_env import dark_castle_private_v0, dark_castle_v1
from castle_env.errors import CastleError
from castle_env.games import Batch, ObservedBatch, Settings
from castle_env.packs.loading import load_pack
from castle_env.packs.pools import load_pool
from castle_env.recording import load_recording, record
from castle_env.versions import PRIVATE_V0, V0, V1

# They differ in health, chapters, cast and own party.
PACKS = ["standard", "guardroom", "generated-small:3", "undercroft"]


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


@pytest.mark.parametrize("version", [V0, V1, PRIVATE_V0], ids=lambda version: version.name)
def test_a_game_of_a_pool_is_the_game_of_the_pack_that_it_drew(version):
    pooled, *singles = (ObservedBatch(version, Settings(version.turns, pack=pack), 24) for pack in [PACKS, *PACKS])
    for batch in (pooled, *singles):
        batch.deal(5, np.arange(24), 2)
    assert set(pooled.pack_numbers) == set(range(len(PACKS)))
    for _ in range(60):
        seen, *alone = (batch.step(last_legal(batch.masks())) for batch in (pooled, *singles))
        for rows, part in pooled.by_pack():
            number = pooled.pack_numbers[rows[0]]
            assert part.settings.pack == load_pack(PACKS[number])
            assert part.games.tobytes() == singles[number].select(rows).games.tobytes()
            assert seen.observations[rows].tobytes() == alone[number].observations[rows].tobytes()
    assert pooled.games["cleared"].max() > 3


def test_a_game_draws_an_entry_of_the_list_and_then_a_pack_of_that_entry():
    settings = Settings(pack=["standard", "generated-small:0-3"])
    assert settings.pool.names == ("Standard", *(f"generated-small:{seed}" for seed in range(4)))
    batch = Batch(settings, 16_000)
    batch.deal(0, 0, np.arange(len(batch)))
    assert np.bincount(batch.pack_numbers) / len(batch) == pytest.approx([0.5, 0.125, 0.125, 0.125, 0.125], abs=0.015)
    # The draw is not the one that seats the party.
    firsts = batch.games["character"][batch.pack_numbers == 0, 0]
    assert np.bincount(firsts) / len(firsts) == pytest.approx([1 / 6] * 6, abs=0.015)


def test_positions_of_a_pool_move_as_those_of_their_packs():
    batch = ObservedBatch(V1, Settings(pack=PACKS), 12)
    batch.deal(1, np.arange(12), 0)
    for _ in range(3):
        batch.advance(last_legal(batch.masks()))
    positions = batch.positions()
    alone = [batch.alone(row).positions()[0] for row in range(len(batch))]
    assert list(positions) == alone
    assert positions.cards.tolist() == [each.card for each in alone]
    assert np.array_equal(positions.observations(), batch.observe().observations)
    children, parents, moves, _ = positions.expand()
    assert list(children) == [alone[row].child(move) for row, move in zip(parents, moves, strict=True)]


@pytest.mark.parametrize("make", [dark_castle_v1.vector_env, dark_castle_private_v0.vector_env, None])
def test_under_same_step_autoreset_the_final_info_names_the_pack_of_the_game_that_ended(make):
    game = {"pack": PACKS, "num_players": 2, "max_steps": 2}
    envs = make(16, **game) if make else gymnasium.make_vec("DarkCastle-v1", 16, autoreset_mode="SameStep", **game)
    seen, info = envs.reset(seed=0)
    first = info["pack"]
    assert first.tolist() == envs.unwrapped.batch.pack_numbers.tolist()
    for _ in range(2):
        seen, *_, info = envs.step(last_legal(seen["action_mask"] if make else info["action_mask"]))
    assert info["final_info"]["_pack"].all()
    assert info["final_info"]["pack"].tolist() == first.tolist() != info["pack"].tolist()
    assert info["pack"].tolist() == envs.unwrapped.batch.pack_numbers.tolist()


def test_every_single_env_says_which_pack_it_drew_and_shows_that_one():
    game = {"num_players": 2, "render_mode": "ansi"}
    team, text = gymnasium.make("DarkCastle-v1", pack=PACKS, **game), dark_castle_v1.text_env(pack=PACKS, **game)
    aec, parallel = dark_castle_v1.env(pack=PACKS, **game), dark_castle_private_v0.parallel_env(pack=PACKS, **game)
    drawn = set()
    for seed in range(8):
        observation, info = team.reset(seed=seed)
        aec.reset(seed=seed)
        prompt, told = text.reset(seed=seed)
        assert info["pack"] == aec.last()[4]["pack"] == parallel.reset(seed=seed)[1]["player_1"]["pack"] == told["pack"]
        alone = gymnasium.make("DarkCastle-v1", pack=PACKS[info["pack"]], **game)
        expected, its_info = alone.reset(seed=seed)
        assert "pack" not in its_info
        assert alone.observation_space == team.observation_space
        assert np.array_equal(observation, expected)
        assert (team.render(), prompt) == (alone.render(), alone.unwrapped.prompt())
        assert aec.unwrapped.prompt(history=True) == alone.unwrapped.prompt(history=True)
        assert prompt in text.observation_space
        drawn.add(info["pack"])
    assert len(drawn) > 2


def test_a_list_of_one_still_says_which_pack():
    assert gymnasium.make("DarkCastle-v1", pack=["guardroom"]).reset()[1]["pack"] == 0


@pytest.mark.parametrize("copier", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_shares_the_packs_and_goes_on_drawing_the_same(copier):
    env = gymnasium.make("DarkCastle-v1", pack=load_pool(["guardroom", "generated-small:0-3"])).unwrapped
    env.reset(seed=3)
    twin = copier(env)
    remade = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(env.spec.to_json())).unwrapped
    remade.reset(seed=3)
    assert twin.pool.encoded == env.pool.encoded == remade.pool.encoded  # the very same objects
    assert len({tuple(each.reset()[1]["pack"] for _ in range(12)) for each in (env, twin, remade)}) == 1


def test_a_recording_holds_the_one_pack_that_its_game_drew(tmp_path):
    envs = record(gymnasium.make_vec("DarkCastle-v1", 4, pack="generated-small:0-3", max_steps=5), tmp_path)
    _, info = envs.reset(seed=0)
    drawn = [envs.unwrapped.pool.names[number] for number in info["pack"]]
    for _ in range(5):
        *_, info = envs.step(last_legal(info["action_mask"]))
    recordings = {each.game.index: each for each in map(load_recording, envs.saved) if each.game.episode == 0}
    assert [recordings[row].pack["name"] for row in range(4)] == drawn
    assert len(set(drawn)) > 1
    assert all(len(each.game_settings().pool) == 1 for each in recordings.values())


@pytest.mark.parametrize("policy", ["heuristic", "pretrained", "search:2"])
def test_a_policy_plays_each_game_of_a_pool_as_it_would_in_that_pack(policy):
    def choices(pack):
        envs = gymnasium.make_vec("DarkCastle-v1", 8, pack=pack, num_players=2)
        player, (seen, info), taken = load(policy, env=envs), envs.reset(seed=0), []
        for _ in range(4):
            taken.append(player.act(seen, info["action_mask"]))
            seen, *_, info = envs.step(taken[-1])
        return np.transpose(taken), info

    packs = ["standard", "undercroft"]
    pooled, info = choices(packs)
    assert set(info["pack"]) == {0, 1}
    for number, pack in enumerate(packs):
        assert pooled[info["pack"] == number].tolist() == choices(pack)[0][info["pack"] == number].tolist()


def test_one_seat_is_paid_the_regret_of_the_pack_that_was_drawn():
    def first_costs(pack, seed):
        env = WithTeammates(dark_castle_v1.env(pack=pack), "heuristic")
        return WithRegret(env, "solver").reset(seed=seed)[1]

    packs = ["guardroom", "spoils"]
    infos = [first_costs(packs, seed) for seed in range(3)]
    assert {info["pack"] for info in infos} == {0, 1}
    for seed, info in enumerate(infos):
        np.testing.assert_array_equal(info["action_costs"], first_costs(packs[info["pack"]], seed)["action_costs"])


def test_a_difficulty_is_set_for_all_packs_and_left_to_each_again():
    envs = gymnasium.make_vec("DarkCastle-v1", 32, pack=["standard", "guardroom"], num_players=2)
    castles = [pack.castle for pack in envs.pool.packs]
    assert castles[0].health[2] != castles[1].health[2]
    envs.set_difficulty(health=7)
    numbers = envs.reset(seed=0)[1]["pack"]
    assert set(envs.batch.games["full_health"]) == {7}
    assert envs.batch.settings.record["chapters"].tolist() == [castle.chapters for castle in castles]
    envs.set_difficulty()
    envs.reset(seed=0)
    assert envs.batch.games["full_health"].tolist() == [castles[number].health[2] for number in numbers]


@pytest.mark.parametrize("arguments", [{}, {"num_players": [2, 3], "health": {3: 5}}, {"characters": "Smith"}])
def test_the_arguments_of_a_pool_make_the_same_settings(arguments):
    settings = Settings(pack=PACKS, **arguments)
    again = Settings(pack=settings.pool, **json.loads(json.dumps(settings.arguments())))
    assert again.record.tobytes() == settings.record.tobytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"pack": []}, "needs at least one"),
        ({"pack": ["standard", ["guardroom"]]}, "cannot hold another list"),
        ({"pack": ["standard", 7]}, "not int"),
        ({"pack": "generated:0-999999999"}, "5,000"),
        ({"pack": ["generated:0-2999", "generated:0-2999"]}, "at most 5,000 packs, and this one would have 6,000"),
        ({"pack": PACKS, "chapters": 9}, "chapters, for the pack 'Guardroom', must be"),
        ({"pack": ["generated-small:3", "standard"], "characters": "Drover"}, "the pack 'Standard' of .*'Drover'"),
        ({"pack": ["generated-small:3", "standard"]}, "the pack 'generated-small:3' is for 2 and 'Standard' is for 3"),
    ],
)
def test_a_pool_that_does_not_fit_is_refused(arguments, message):
    with pytest.raises(CastleError, match=message):
        dark_castle_private_v0.env(**arguments)


def test_what_needs_one_pack_refuses_a_pool():
    with pytest.raises(CastleError, match="needs a single pack, and generated-small:0-3 is a pool of 4"):
        _ = Settings(pack="generated-small:0-3").pack
