"""`reward: regret`, in both PPO trainers."""

import numpy as np
import pytest

import castle_agents
from castle_agents.algorithms.games import regret
from castle_agents.algorithms.multi_agent.trainer import MultiAgentTrainer
from castle_agents.algorithms.ppo.trainer import PPOTrainer
from castle_agents.experiments.config import load_config
from castle_agents.planning.solver import Solver
from support.runs import RUN

REGRET = "reward=regret", "game={pack: guardroom}", "progress_reward=0"
PRIVATE = "game.version=private"
KINDS = {
    "ppo": (),
    "pettingzoo": ("env.kind=pettingzoo",),
    "teammates": (PRIVATE, "teammates.policies=[heuristic]"),
    "multi_agent": (PRIVATE, "multi_agent.critic=state"),
}


@pytest.mark.parametrize("kind", [("threads=1",), ("threads=3",), KINDS["pettingzoo"]], ids=str)
def test_each_decision_is_paid_what_the_solver_says_that_it_gave_up(setup_for, monkeypatch, kind):
    monkeypatch.setattr(regret, "_FEWEST_ROWS", 2)
    games, plain = PPOTrainer(*setup_for(*REGRET, *kind)).games, PPOTrainer(*setup_for(REGRET[1])).games
    solver, total = Solver(), 0
    for _ in range(20):
        values, actions = solver.action_values(plain.groups[0].batch.positions()), games.masks.argmax(1)
        costs = np.nanmax(values, axis=1) - values[np.arange(8), actions]
        np.testing.assert_allclose(games.step(actions).rewards, -regret.REGRET_SCALE * costs, atol=1e-5)
        plain.step(actions)
        total += costs.sum()
    assert total > 0.1


def test_a_teammates_mistakes_are_paid_for_too(setup_for):
    def paid_to_a_perfect_learner(teammate):
        games, solver, total = PPOTrainer(*setup_for(*REGRET, f"teammates.policies=[{teammate}]")).games, Solver(), 0
        for _ in range(20):
            total += games.step(solver.act_on_positions(games.groups[0].batch.positions())).rewards.sum()
        return total

    assert paid_to_a_perfect_learner("optimal") == pytest.approx(0, abs=1e-6)
    assert paid_to_a_perfect_learner("random") < -1


@pytest.mark.slow
def test_a_team_is_paid_its_win_rate_less_the_optimum(setup_for):
    config, pack = setup_for(*REGRET, *KINDS["multi_agent"], "ppo.num_envs=1000")
    trainer = MultiAgentTrainer(config, pack)
    rollout = trainer.collector.collect(100_000)
    _, games, wins, *_ = trainer.games.report(1, {})
    optimum = castle_agents.solve("guardroom").win_probability
    mean_return = rollout.rewards.sum().item() / regret.REGRET_SCALE / games
    assert games > 2000 and mean_return == pytest.approx(wins / games - optimum, abs=0.05)


@pytest.mark.parametrize("kind", [KINDS["teammates"], KINDS["multi_agent"]], ids=["teammates", "multi_agent"])
def test_the_weights_are_marked_as_taught_and_so_are_those_that_start_from_them(tiny, castle_train, kind):
    def train(out, *overrides):
        settings = (*overrides, *kind, "steps=128", "evaluation.judge=none")
        assert castle_train(tiny, "--out", out, *(f"--set={each}" for each in settings))[0] == 0
        return castle_agents.load(out).taught_by

    assert train(RUN, *REGRET) == train("pupil", f"start_from={RUN}") == "solver"


def test_progress_is_paid_beside_regret_only_if_it_is_asked_for():
    assert load_config("quick").scheduled(0)["progress_weight"] > 0
    assert load_config("quick", ["reward=Regret"]).progress_reward == 0
    assert load_config("quick", ["reward=regret", "progress_reward=1"]).progress_reward == 1


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["judge=expert"], "add `reward: regret`"),
        (["reward=regret", "curriculum.extra_health=3"], "each difficulty anew"),
        (["reward=regret", "rllib.runners=1"], "a PPO run takes it"),
    ],
)
def test_a_slip_is_named(tiny, castle_train, overrides, cause):
    status, _, error = castle_train(tiny, *(f"--set={each}" for each in overrides))
    assert status == 2 and cause in error
