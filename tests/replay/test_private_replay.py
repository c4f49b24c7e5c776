"""The replay of a private game: what it advises, and what it says that each seat knew."""

import numpy as np
import pytest

import castle_agents
from castle_agents.planning.solver import Solver
from castle_agents.replay import terminal
from castle_agents.replay.review import judged, review
from castle_agents.replay.verdict import news_heading, remark, verdict
from castle_env import dark_castle_private_v0 as private
from castle_env.games import PASS, Positions, Settings
from castle_env.recording.making import record_game
from castle_env.turns import PRIVATE
from support.showing import pack_of

SOLVER = Solver()


def at_the_door(*answers, seed=0):
    """Whoever turns the card must roll might or die. The Smith does on 3 faces, the Abbot on 2, the Tailor on 1."""
    test = {"test": {"need": ["might"], "failure": [{"damage": {"amount": 99}}]}}
    pack = pack_of(bosses=[{"name": "Door", "steps": [test]}])
    game = Settings(PRIVATE, pack=pack, characters=["Tailor", "Abbot", "Smith"], signals=0)
    return judged(review(record_game(game, (seed, 0, 0), list(map(private.ACTIONS.index, answers)))), SOLVER)


def value_by_trying(reviewed, steps, answers):
    """The team's chance after these answers to a step, from playing it under every pick that chance can make."""
    start = reviewed.games.select([steps[0]])
    offers = {}
    for step, answer in zip(steps, answers, strict=True):
        moment = reviewed.moments[step]
        if answer != PASS:
            offers[moment.seat] = answer
    is_rest = any(choice.name == "rest" for choice in reviewed.moments[steps[0]].scene.choices)
    if not offers and not is_rest:
        offers = {reviewed.moments[step].seat: reviewed.moments[step].scene.choices[1].action for step in steps}

    def after(chosen):
        position = start.positions()[0]
        for _ in steps:
            if position.is_chance or position.is_over or position.decision != start.positions()[0].decision:
                break
            is_chosen = position.seat == chosen
            position = position.child(offers[chosen] if is_chosen else PASS)
            if is_chosen:
                break
        return worth(position)

    return np.mean([after(chosen) for chosen in offers or [None]])


def worth(position):
    if position.is_over:
        return float(position.won)
    if position.is_chance:
        return sum(odds * worth(position.child(outcome)) for outcome, odds in position.chance_outcomes())
    return np.nanmax(SOLVER.action_values(Positions.stack([position])))


def test_an_answer_is_priced_with_the_others_held_fixed_and_the_step_is_counted_once():
    reviewed = at_the_door("turn_card", "turn_card", "pass")
    tailor, abbot, smith, _ = reviewed.moments
    assert tailor.win_after == pytest.approx({"pass": 2 / 6, "turn_card": 1.5 / 6})
    assert abbot.win_after == pytest.approx({"pass": 1 / 6, "turn_card": 1.5 / 6})
    assert smith.win_after == pytest.approx({"pass": 1.5 / 6, "turn_card": 2 / 6})
    # The Abbot is not the best to turn the card, but with the Tailor volunteering, passing would be worse.
    assert [each.better and each.better.name for each in (tailor, abbot, smith)] == ["pass", None, "turn_card"]
    assert sum(each.regret for each in reviewed.moments) == pytest.approx(3 / 6 - 1.5 / 6)
    assert remark(abbot) == "No action was better, given the others' answers."
    assert remark(tailor).startswith("it cost 8.33 points of win probability, given the others' answers. Better: Leave")
    assert tailor.regret > tailor.cost and remark(tailor).count("points") == 1


def test_chances_pick_is_luck_and_is_told_with_the_others_answers():
    games = [at_the_door("turn_card", "pass", "turn_card", seed=seed) for seed in range(8)]
    assert len({verdict(each).ledger[2].figure for each in games}) == 1
    assert {each.moments[0].settlement for each in games} == {
        f"Tailor and Smith volunteer, and chance picks {name}." for name in ("Tailor", "Smith")
    }
    assert games[0].moments[1].other_answers == ("Tailor: Turn the card", "Smith: Turn the card")
    assert at_the_door("pass", "pass", "turn_card").moments[0].settlement == "Only Smith volunteers."
    assert at_the_door("turn_card").moments[0].settlement == ""


@pytest.fixture(scope="module")
def random_games():
    results = castle_agents.evaluate("random", env="private", pack="guardroom", episodes=12)
    return [judged(review(results.recording("random", row)), SOLVER) for row in range(12)]


def test_the_better_move_does_beat_the_played_one(random_games):
    checked = 0
    for reviewed in random_games:
        whole_steps = reviewed.games.episodes["steps"][:-1]
        for step in (step for step in reviewed.mistakes if reviewed.moments[step].other_answers):
            steps, moment = np.flatnonzero(whole_steps == whole_steps[step]), reviewed.moments[step]
            played = np.array([reviewed.moments[each].taken.action for each in steps])
            advised = np.where(steps == step, moment.better.action, played)
            values = [value_by_trying(reviewed, steps, answers) for answers in (played, advised)]
            assert values[1] > values[0]
            assert values == pytest.approx([moment.win_after[each.name] for each in (moment.taken, moment.better)])
            checked += 1
    assert checked > 10


def test_the_ledger_adds_up(random_games):
    for reviewed in random_games:
        moments = reviewed.moments
        assert moments[0].chance + sum(each.luck - each.regret for each in moments) == pytest.approx(moments[-1].chance)


def test_each_seat_is_shown_all_since_its_own_last_decision_with_what_it_could_not_see(random_games, capsys):
    reviewed = max(random_games, key=lambda each: len(each.moments))
    step, moment = next(
        (step, each)
        for step, each in enumerate(reviewed.moments)
        if each.seat == 1 and each.taken and not each.is_signal and any(told.roller == 0 for told in each.news)
    )
    asked, other = (moment.scene.prisoners[seat].name for seat in (1, 0))
    assert moment.scene.events == ()  # the action before was only the first seat's answer
    assert news_heading(moment) == f"Since {asked} decided at step {moment.news_from}"
    for told in moment.news:
        assert told.roller is None or told.is_hidden_from(1) == (told.roller != 1)
    terminal.print_all(reviewed, step)
    text = capsys.readouterr().out.split("\nStep ")[1]
    for words in (f"[only {other} sees this]", f"{asked} could not see", f"At the same time, unseen: {other}: "):
        assert words in text
