"""The verdict, on games whose figures can be worked out by hand."""

from dataclasses import replace

import pytest

import castle_agents
from castle_agents.planning.expert import Expert
from castle_agents.planning.solver import Solver
from castle_agents.replay import review as reviewing
from castle_agents.replay.review import judged, review
from castle_agents.replay.verdict import remark, verdict
from castle_env import dark_castle_v0
from castle_env.games import Settings
from castle_env.recording.format import PlayedGame
from castle_env.recording.making import record_game
from support.showing import REFERENCE, pack_of, recorded


def at_the_gap(option, outcome):
    """The Smith rolls might on three faces of six, and cunning on one. Failing is death."""
    tests = [
        {"test": {"need": [need], "failure": [{"damage": {"amount": 99}}]}} for need in ("might", "cunning", "might")
    ]
    options = [
        {"label": label, "steps": [test]} for label, test in zip(("Leap", "Dodge", "Leap too"), tests, strict=True)
    ]
    settings = Settings(pack=pack_of(bosses=[{"name": "Gap", "steps": [{"choice": options}]}]), characters=["Smith"])
    actions = [dark_castle_v0.ACTIONS.index(name) for name in ("turn_card", option) if name]
    games = (record_game(settings, (seed, 0, 0), actions) for seed in range(100))
    return judged(review(next(game for game in games if game.outcome == outcome)), Solver())


def figures(findings):
    return {finding.label: finding.figure for finding in findings}


@pytest.mark.parametrize(
    ("option", "outcome", "luck", "decisions", "headline"),
    [
        ("option_1", "lost", "-50.0", "0.0", "Lost to luck, with no mistake found."),
        ("option_1", "won", "+50.0", "0.0", "Won, with no mistake found."),
        ("option_2", "lost", "-16.7", "-33.3", "Lost more to decisions than to luck."),
        ("option_2", "won", "+83.3", "-33.3", "Won in spite of 1 mistake."),
    ],
)
def test_the_result_is_split_into_luck_and_decisions(option, outcome, luck, decisions, headline):
    found = verdict(at_the_gap(option, outcome))
    assert figures(found.ledger) == {"At the start": "50.0%", "Luck": luck, "Decisions": decisions}
    assert (found.headline, found.basis.split(",")[0]) == (headline, "Exact")
    assert found.cards.rows[0][:2] + found.cards.rows[0][3:5] == [" 1 Gap", 1, luck, decisions]


def test_the_key_moments_give_the_card_the_better_move_and_then_the_luck():
    found = verdict(at_the_gap("option_2", "lost"))
    card, blunder, roll = found.key_moments
    assert (card.label, card.step, card.figure) == ("Card 1", 1, "-50.0")
    assert card.words == "Gap turned the game, from 50% to 0%: luck -16.7, decisions -33.3."
    assert (blunder.step, blunder.figure, blunder.words) == (
        1,
        "-33.3",
        "Gap. Smith: which option? Played: Dodge. Better: Leap.",
    )
    assert (roll.step, roll.figure, roll.words.endswith("Smith dies.")) == (2, "-16.7", True)
    assert found.ledger[2].words == "1 mistake; choosing 33.3"


def test_tied_actions_are_all_best():
    moment = at_the_gap("option_3", "lost").moments[1]
    assert [action.words for action in moment.best_actions] == ["Leap", "Leap too"]
    assert remark(moment) == "No action was better."


def test_a_cost_within_the_judges_error_is_no_mistake(monkeypatch):
    judge_decisions = reviewing.judge_decisions
    monkeypatch.setattr(
        reviewing,
        "judge_decisions",
        lambda *arguments, progress: judge_decisions(*arguments)._replace(is_mistake=[False] * 2),
    )
    reviewed = at_the_gap("option_2", "lost")
    found = verdict(reviewed)
    assert (reviewed.mistakes, [moment.step for moment in found.key_moments]) == ([], [1, 2])
    assert (found.ledger[-1].figure, found.ledger[-1].words) == (
        "-33.3",
        "0 mistakes and some close calls; choosing 33.3",
    )
    assert found.headline == "Lost more to decisions than to luck."
    assert remark(reviewed.moments[1]) == "Within the judge's error of the best."


def test_an_unfinished_game_ends_with_its_chance():
    assert figures(verdict(at_the_gap(None, "unfinished")).ledger)["At the end"] == "50.0%"


def test_with_the_solver_every_step_adds_up_and_each_card_has_its_line():
    solver = Solver()
    for seed in range(10):
        reviewed = judged(
            review(recorded(seed, pack=REFERENCE / "crossroads.yaml", characters=["Smith", "Tailor"])), solver
        )
        *decisions, _ = moments = reviewed.moments
        assert [each.chance - each.regret + each.luck for each in decisions] == pytest.approx(
            [each.chance for each in moments[1:]]
        )
        turned = [event.partition("turns the card: ")[2] for each in moments for event in each.scene.events]
        assert [row[0][3:] for row in verdict(reviewed).cards.rows] == list(filter(None, turned))


@pytest.mark.parametrize(
    ("regret", "headline"),
    [
        (0.19, "Lost more to luck than to decisions."),
        (0.21, "Lost about as much to decisions as to luck."),
        (0.29, "Lost about as much to decisions as to luck."),
        (0.31, "Lost more to decisions than to luck."),
    ],
)
def test_a_close_case_is_called_close(regret, headline):
    reviewed = at_the_gap("option_2", "lost")
    turn, choice, end = reviewed.moments
    moments = turn, replace(choice, regret=regret, luck=regret - 0.5), end
    assert verdict(replace(reviewed, moments=moments)).headline == headline


def test_the_experts_verdict_has_the_regret_that_the_benchmark_found_in_that_game():
    expert = Expert()
    results = castle_agents.evaluate("heuristic", episodes=62, judge="expert")
    regrets = results.games["heuristic"]["regret"]
    assert regrets.min() < 0
    for row in (61, regrets.argmin(), regrets.argmax()):
        reviewed = judged(review(results.recording("heuristic", row)), expert)
        assert min(moment.regret for moment in reviewed.moments) >= 0
        found = verdict(reviewed)
        assert float(figures(found.ledger)["Decisions"]) == pytest.approx(-100 * max(regrets[row], 0), abs=0.051)
        if row == 61:
            assert found.headline == "Lost more to luck than to decisions."
            assert abs(float(figures(found.ledger).get("Unexplained", 0))) < 1
            assert "less overlaps and the judge's corrections" in found.ledger[2].words


@pytest.mark.parametrize(
    ("by", "outcome", "headline"),
    [
        ("human", "won", "Won in spite of 1 mistake of yours."),
        ("default", "won", "Won, with no mistake of yours. Your defaults made 1 mistake."),
        ("random", "lost", "Lost more to decisions than to luck. You made no mistake. Your partners made 1 mistake."),
    ],
)
def test_people_are_told_whose_the_mistakes_were(by, outcome, headline):
    reviewed = at_the_gap("option_2", outcome)
    turn, choice, end = reviewed.moments
    choice = replace(choice, recorded=choice.recorded.model_copy(update={"by": by}))
    recording = reviewed.recording.model_copy(update={"play": PlayedGame(seats=["human"])})
    found = verdict(replace(reviewed, recording=recording, moments=(turn, choice, end)))
    assert found.headline == headline
    assert any("Played by a default: Dodge" in each.words for each in found.key_moments) == (by == "default")
