"""`teammates` with the suite and with `seat: any`, in both trainers and in `WithTeammates`."""

import sys
import threading
import types
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml

import castle_agents
from castle_agents.algorithms.imitation.buffer import Buffer
from castle_agents.algorithms.imitation.one_seat import NO_SYMBOL, SeatExamples
from castle_agents.algorithms.imitation.trainer import ImitationTrainer
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.experiments.config import load_config
from castle_agents.teams import partners
from castle_agents.teams.seating import occupants
from castle_agents.teams.team import Team
from castle_agents.wrappers.teammates import learners_seats, seated
from castle_env import CastleError, dark_castle_private_v0
from castle_env.games import Batch, Settings
from castle_env.packs.loading import load_pack
from castle_env.turns import PRIVATE
from support.runs import PowerCut

TINY = {
    "format": 1,
    "steps": 1024,
    "game": {"version": "private", "pack": "guardroom"},
    "teammates": {"policies": ["heuristic"], "seat": "any"},
    "network": {"policy": [32, 32], "memory": 8},
    "imitation": {"num_envs": 32, "rollout_steps": 8, "batch_size": 128, "optimizer": "adam", "judge": "solver"},
    "evaluation": {"every": 512, "episodes": 10, "judge": "none"},
    "precision": "float32",
}


@pytest.fixture(autouse=True)
def tiny(tmp_path, monkeypatch, no_curves):
    monkeypatch.chdir(tmp_path)
    Path("tiny.yaml").write_text(yaml.safe_dump(TINY), encoding="utf-8")


@pytest.mark.parametrize("draw", ["none", "team", "each"])
def test_the_learner_has_one_seat_of_each_game_and_meets_every_team_in_every_seat(draw):
    settings, batch = Settings(PRIVATE), Batch(Settings(PRIVATE), 900)
    batch.deal(0, 0, np.arange(len(batch)))
    team = Team(seated(["partners/train"], draw, 3, "any", "random"), settings=settings)
    names = np.array([policy.name for policy in team.policies])[occupants(team._seating, batch)]
    seats = learners_seats(batch, "any")
    np.testing.assert_array_equal(names == "random", np.eye(3, dtype=bool)[seats])
    others = names[names != "random"].reshape(-1, 2)
    met = Counter(zip(seats, others[:, 0], strict=True))
    assert len(met) == 27 and min(met.values()) > 15
    assert (others[:, 0] == others[:, 1]).all() == (draw != "each")


def test_one_seat_as_a_gymnasium_env_moves_round_the_table():
    env = castle_agents.WithTeammates(dark_castle_private_v0.env(chapters=1), "partners/train", seat="any")
    seats = [dark_castle_private_v0.decode(env.reset(seed=seed)[0])["seat"] for seed in range(12)]
    assert len({str(seat) for seat in seats}) == 3


@pytest.mark.parametrize(
    ("teammate", "held_out"),
    [
        ("partners/test", "partners/scripted-silent, partners/scripted-shirker"),
        ("partners/taught-4@2413", "partners/taught-4"),
        ("pretrained", "partners/recurrent-mappo"),
        ("heuristic@silent", "partners/scripted-silent"),
        (str(partners.FOLDER / "regret-2.safetensors"), "partners/regret-2"),
    ],
)
def test_a_test_partner_is_warned_of_under_any_name(teammate, held_out):
    with pytest.warns(UserWarning, match=f"test set's {held_out}"):
        castle_agents.WithTeammates(dark_castle_private_v0.env(), teammate)


@pytest.mark.parametrize(
    "trainer", [{}, {"imitation": None, "ppo": {"num_envs": 8, "rollout_steps": 8}}], ids=["imitation", "ppo"]
)
def test_each_trainer_warns_of_a_test_partner_and_not_of_the_training_set(trainer):
    changes = trainer | {"steps": 64, "evaluation.episodes": 2}
    with pytest.warns(UserWarning, match="test set's partners/taught-4"):
        castle_agents.train("tiny.yaml", "test", changes | {"teammates.policies": ["partners/taught-4"]})
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*test set")
        run = castle_agents.train("tiny.yaml", "train", changes | {"teammates.policies": ["partners/train"]})
    assert load_config(Path(run) / "config.yaml").teammates.policies == ("partners/train",)


def test_the_examples_hold_the_teammates_symbol_and_replay_to_the_same_memory():
    config = load_config("tiny.yaml", ["imitation.learning_rate=0", "teammates.policies=[heuristic@2413]"])
    trainer = ImitationTrainer(config, load_pack("guardroom"))
    trainer.update(0)
    lessons = trainer.lessons
    ((examples, batch_sizes),) = lessons.buffer.whole_games(1, 10**6, trainer.generator)
    signals = examples.symbols != NO_SYMBOL
    wanted = castle_agents.load("heuristic:2413").act(examples.observations[signals], examples.masks[signals])
    assert len(set(wanted)) > 1 and not examples.weights[signals].any()
    np.testing.assert_array_equal(examples.symbols[signals], wanted)
    assert examples.costs.max() > 0.01 and not examples.costs[~examples.masks].any()
    blank = torch.zeros(batch_sizes[0], 8)
    memories = trainer.network(torch.from_numpy(examples.observations).float(), blank, batch_sizes).memory.detach()
    for env in np.flatnonzero(lessons._has_chosen):
        game = int(lessons.games.groups[0].batch.episodes["number"][env]) * lessons.games.num_envs + env
        last = np.flatnonzero(examples.games == game)[-1]
        np.testing.assert_allclose(memories[last], lessons._memories[env], atol=2e-3)


def test_a_game_whose_start_was_overwritten_is_not_learnt_from():
    buffer, games = Buffer(5), np.array([1, 2, 1, 2, 3, 1])
    for game, is_first in zip(games, [True, True, False, False, True, False], strict=True):
        buffer.add(SeatExamples(np.array([game]), np.array([is_first]), *[np.zeros(1)] * 6))
    found = [examples.games.tolist() for examples, _ in buffer.whole_games(3, 100, np.random.default_rng(0))]
    assert found == [[2, 3, 2]] * 3


@pytest.mark.slow
@pytest.mark.parametrize("game", ["private", "dark_castle_v1"])
def test_a_run_resumes_and_is_the_same_on_any_threads(game, command, on_call):
    for threads in (1, 2):
        castle_agents.train("tiny.yaml", str(threads), {"game.version": game, "threads": threads})
    assert Path("1/last.safetensors").read_bytes() == Path("2/last.safetensors").read_bytes()
    on_call(ImitationTrainer, "update", 3, PowerCut())
    with pytest.raises(PowerCut):
        command("train", "tiny.yaml", "--out=run", f"--set=game.version={game}")
    assert command("train", "run", "--resume")[0] == 0


@pytest.mark.slow
def test_it_learns_to_play_beside_a_teammate():
    changes = {"steps": 40_000, "imitation.learning_rate": {"start": 0.01, "end": 0}, "evaluation.every": 40_000}
    run = castle_agents.train("tiny.yaml", "run", changes)
    teams = {name: [policy, "heuristic"] for name, policy in (("taught", run), ("scripted", "heuristic"))}
    report = castle_agents.evaluate(teams, env="private", pack="guardroom", episodes=2000).report
    taught, scripted = (row["regret"] for row in report["policies"])
    assert taught["ci_high"] < scripted["ci_low"]


@pytest.mark.parametrize("memory", [None, 8])
def test_ppo_values_its_games_from_the_state(memory):
    config = {key: TINY[key] for key in ("game", "teammates", "precision")} | {"network": {"memory": memory}}
    config = load_config(config | {"ppo": {"num_envs": 16, "rollout_steps": 16}})
    trainer = PPOTrainer(config, config.game.pool, None)
    critic, rollout = trainer.network.values, trainer.model.collector.rollout
    first = torch.from_numpy(trainer.games.states())
    before = critic(first).detach()
    trainer.update(0)
    torch.testing.assert_close(rollout.critic_inputs[0], first)
    torch.testing.assert_close(rollout.values[0, :, 0], before)
    trainer.update(256)  # SOAP's first step only finds its bases
    assert not torch.allclose(critic(first), before)
    while not (step := trainer.games.step(trainer.games.masks.argmax(axis=1))).dones.any():
        pass
    assert step.final_states.shape == (step.dones.sum(), first.shape[1])


def test_a_built_in_network_can_be_started_from_by_name():
    config = load_config("private/newcomer", ["imitation.num_envs=4", "teammates.policies=[heuristic]"])
    network = ImitationTrainer(config, load_pack("standard")).weights()
    env = dark_castle_private_v0.env(signals=0)
    env.reset(seed=0)
    seen = env.last()[0]
    talking = castle_agents.load("apprentice", env=env).talking
    np.testing.assert_allclose(network.explain(*seen.values())[0], talking.explain(*seen.values())[0], atol=1e-6)
    assert config.start_from == "apprentice"


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (["teammates.policies=[partners/trian]"], "partners/train"),
        (["game.pack=standard", "game.num_players=[2,3]"], "one party size"),
        (["network.speaker=[8]"], "hears no symbols"),
        (["teammates.seat=all"], "any"),
    ],
)
def test_a_config_that_cannot_work_is_refused(changes, said):
    with pytest.raises(CastleError, match=said):
        load_config("tiny.yaml", changes)


def test_one_object_never_sees_the_secrets_of_two_seats():
    class Spy:
        def __init__(self):
            self.seats = set()
            spies.append(self)

        def __deepcopy__(self, memo):
            return Spy()

        def act(self, observations, masks):
            self.seats |= {str(dark_castle_private_v0.decode(each)["seat"]) for each in observations}
            return masks.argmax(axis=1)

    class Client:
        def __init__(self):
            self.lock = threading.Lock()

        def act(self, observations, masks):
            return masks.argmax(axis=1)

    spies = []
    env = castle_agents.WithTeammates(dark_castle_private_v0.env(), Spy())
    env.reset(seed=0)
    env.step(env.action_masks().argmax())
    assert [len(spy.seats) for spy in spies if spy.seats] == [1, 1]
    with pytest.raises(CastleError, match=r"factory|for_seat"):
        castle_agents.WithTeammates(dark_castle_private_v0.env(), Client())


class Reader:
    wants_history = True

    def act_on_text(self, prompts):
        return [next(iter(prompt.actions)) for prompt in prompts]


def test_a_reader_with_a_history_can_be_a_teammate(monkeypatch):
    monkeypatch.setitem(sys.modules, "reading", types.SimpleNamespace(Reader=Reader))
    changes = {"teammates.policies": ["reading:Reader"], "steps": 128, "imitation.num_envs": 4}
    assert castle_agents.train("tiny.yaml", "run", changes).best["steps"] == 128
    with pytest.raises(CastleError, match="whose signals cannot be changed"):
        castle_agents.load("reading:Reader@any")
