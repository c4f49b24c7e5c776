"""The walk of a private team follows the very game that the env plays."""

import zlib
from typing import ClassVar

import numpy as np
import pytest

from castle_agents import evaluate, prove
from castle_agents.benchmark import proof
from castle_agents.planning.solver import Solver
from castle_agents.planning.step_values import step_values
from castle_agents.planning.teams import walk
from castle_agents.planning.teams.moves import after_answers
from castle_env.games import ObservedBatch, Phase, Settings
from castle_env.turns import turns_named
from castle_env.versions import PRIVATE_V0
from support.private import random_actions
from support.table import make_pack

# Every kind of team decision: turning, resting, mending, paying, and stepping forward.
EVERY_STEP = make_pack(
    "[{draw: 3}, {fight: {dice: [might], attack: 1, loot: 0}}]",
    "choice: [{label: Pay, pay: true}, {label: Refuse, steps: [{damage: {who: chosen, amount: 1}}]}]",
    items=["mend 1", "reroll", "strike wisdom"],
    boss="[{test: {who: chosen, need: cunning, failure: [{damage: {who: roller, amount: 2}}]}}]",
    castle={"chapters": 2, "shuffle": False, "health": 2, "party": ["Smith", "Tailor"]},
)


class Fickle:
    """Every number that it sees changes what it does, so a walk that got one wrong would follow another team."""

    seen: ClassVar = set()  # by the copies of all seats

    def act(self, observations, masks):
        self.seen.update(map(bytes, observations))
        choices = map(np.flatnonzero, masks)
        return [legal[zlib.crc32(seen) % len(legal)] for seen, legal in zip(observations, choices, strict=True)]


@pytest.mark.slow
@pytest.mark.parametrize("signals", [0, 2])
def test_the_exact_win_probability_is_that_of_real_games(signals):
    exact = prove(Fickle(), EVERY_STEP, signals=signals)
    games = evaluate([Fickle()], env="private", pack=EVERY_STEP, signals=signals, episodes=4000, threads=1).games
    rates = games["Fickle"]["luck_adjusted"]
    assert exact.states and exact.regret > 0.05
    assert exact.win_probability == pytest.approx(rates.mean(), abs=4 * rates.std() / len(rates) ** 0.5)


@pytest.mark.parametrize("signals", [0, 2])
def test_it_meets_every_view_that_real_games_show_while_decisions_matter(signals):
    team, settings = Fickle(), Settings(turns_named("private"), pack=EVERY_STEP, signals=signals)
    team.seen.clear()
    prove(team, EVERY_STEP, signals=signals)
    walked, solution, batch = set(team.seen), Solver().solution(settings), ObservedBatch(PRIVATE_V0, settings, 500)
    batch.deal(0, 0, np.arange(len(batch)))
    shown = set()
    while not batch.finished.all():
        observations, masks, _ = batch.observe()
        shown.update(map(bytes, observations[np.isnan(solution.values_of_any_play(batch.positions()))]))
        batch.advance(team.act(observations, masks))
    assert len(shown) > 50
    assert shown <= walked


def test_what_follows_a_teams_answers_is_worth_what_the_judge_says():
    settings, generator = Settings(turns_named("private"), pack=EVERY_STEP, signals=0), np.random.default_rng(0)
    batch, solver, phases = ObservedBatch(PRIVATE_V0, settings, 500), Solver(), set()
    batch.deal(0, 0, np.arange(len(batch)))
    for _ in range(30):
        answers = random_actions(batch.observe_all().masks, generator)
        rows, after = after_answers(batch, answers)
        means = np.bincount(rows, solver.solution(settings).position_values(after.positions())) / np.bincount(rows)
        values = step_values(solver, batch)
        assert means == pytest.approx(values.best - values.costs(answers).team, abs=1e-12)
        phases.update(batch.games["phase"].tolist())
        batch.advance_all(answers, deals_again=True)
    assert phases >= {Phase.TURN, Phase.REST, Phase.MEND, Phase.PAY, Phase.STEP_FORWARD}


class Remembering(Fickle):
    """All that it has seen in a game sways each choice."""

    def for_seat(self, seat):
        return Remembering()

    def reset(self, done):
        self.past = np.zeros(len(done), np.int64) if np.all(done) else np.where(done, 0, self.past)

    def act(self, observations, masks):
        for row in np.flatnonzero(masks.sum(axis=1) > 1):
            self.past[row] = zlib.crc32(observations[row], self.past[row])
        choices = map(np.flatnonzero, masks)
        return [legal[past % len(legal)] for past, legal in zip(self.past, choices, strict=True)]


def test_a_team_with_memory_is_walked_through_its_histories():
    hazard = "test: {need: might, failure: [{damage: {amount: 2}}]}"
    castle = {"chapters": 3, "health": 3, "party": ["Smith", "Cook"]}
    pack = make_pack(hazard, hazard, hazard, boss=hazard, castle=castle)
    exact = prove(Remembering(), pack, signals=0)
    games = evaluate([Remembering()], env="private", pack=pack, signals=0, episodes=4000, threads=1).games
    rates = games["Remembering"]["luck_adjusted"]
    assert exact.states and exact.regret > 0.02
    assert exact.win_probability == pytest.approx(rates.mean(), abs=4 * rates.std() / len(rates) ** 0.5)


@pytest.mark.parametrize(
    ("policy", "limit", "reason"),
    [
        ("random", None, "at random"),
        ("heuristic", "MOST_STATES", "states"),
        (Remembering(), "MOST_HISTORIES", "memory"),
    ],
)
def test_a_team_that_cannot_be_walked_is_estimated_and_never_called_optimal(policy, limit, reason, monkeypatch):
    monkeypatch.setattr(proof, "SAMPLED_GAMES", 200)
    if limit:
        monkeypatch.setattr(walk, limit, 20)
    found = prove(policy, "guardroom")
    assert (found.states, found.is_optimal) == (None, False)
    assert reason in found.why_estimated
    assert found.ci_low < found.win_probability < found.ci_high < found.optimum
