"""Pools in configs: what a run trains on and keeps, and the older keys that they replace."""

from pathlib import Path

import pytest

from castle_agents.algorithms.registry import start_trainer
from castle_agents.experiments.config import load_config, load_run_config
from castle_agents.experiments.provenance import experience_of
from castle_env.errors import CastleError
from castle_env.packs.loading import load_pack

PRIVATE = "game.version=private"


@pytest.mark.parametrize(
    "algorithm",
    [
        (),
        (PRIVATE,),
        (PRIVATE, "teammates.policies=heuristic"),
        ("ppo=null", "vdn={num_envs: 8, rollout_steps: 16, batch_size: 64}"),
    ],
    ids=["ppo", "mappo", "teammates", "vdn"],
)
def test_every_algorithm_meets_every_pack(setup_for, algorithm):
    config, pool = setup_for("game.pack=[guardroom, generated:0-1]", "game.health=1", *algorithm)
    met = set()
    with start_trainer(config, pool, None) as trainer:
        for update in range(4):
            trainer.update(update)
            met.update(trainer.games.groups[0].batch.pack_numbers.tolist())
    assert met == {0, 1, 2}


def test_a_run_keeps_its_packs_and_knows_which_it_met(tiny, castle_train):
    packs = "[cards.yaml, guardroom, cards.yaml, generated:0-1]"
    tiny.write_text(tiny.read_text().replace("cards.yaml", packs).replace("20}", "20, pack: generated:2-3}"))
    pool = load_config(tiny).game.pool
    assert castle_train(tiny, "--out=run")[0] == 0
    assert castle_train(tiny, "--out=run", "--resume", "--set=game.pack=generated:0-1")[0] == 2
    tiny.with_name("cards.yaml").unlink()
    Path("run").rename("moved")
    assert sorted(path.name for path in Path("moved").glob("*pack*")) == ["pack-2.yaml", "pack.yaml"]
    assert load_run_config(Path("moved")).game.pool == pool
    met = experience_of(Path("moved"))
    assert [met.trained_on(load_pack(f"generated:{seed}")) for seed in range(5)] == [True, True, False, False, False]
    assert [met.tuned_on(load_pack(f"generated:{seed}")) for seed in range(5)] == [False, False, True, True, False]


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("game.pack=[]", "game.pack: give a pack's name"),
        ("game.pack=[standard, [spoils]]", "game.pack: give a pack's name"),
        ("game.pack=[standard, lost.yaml]", "game.pack: .*lost.yaml"),
        ("game.pack=generated:tset", "game.pack: .*did you mean 'test'"),
        ("game={pack: [standard, guardroom], chapters: 9}", "game.chapters: .*in the pack 'Guardroom'"),
    ],
)
def test_a_mistake_in_a_pool_is_named(override, message):
    with pytest.raises(CastleError, match=f"(?i){message}"):
        load_config({}, [override])


@pytest.mark.parametrize(
    ("older", "pool"),
    [
        ({"variation": {"share": 0, "packs": 2}}, "standard"),
        ({"variation": {"share": 0.25}}, ("standard", "standard", "standard", "generated:0-199")),
        ({"variation": {"share": 0.25}, "task": "open-2"}, "standard"),
        ({"imitation": {"varied_cards": {"packs": 3}}}, ("standard", "generated:0-2")),
        ({"imitation": {"varied_cards": None}}, "standard"),
        ({"imitation": {"varied_cards": {"packs": 2}}, "game": {"pack": "tap_code"}}, "tap_code"),
    ],
)
def test_generated_packs_stand_in_for_altered_ones_where_the_game_fits_them(older, pool):
    config = load_config(older)
    assert config.game.pack == pool
    assert config.evaluation_game.pack == older.get("game", {}).get("pack", "standard")
