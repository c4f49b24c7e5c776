"""Signals and simultaneous steps, a sentence of docs/private.md at a time."""

from collections import Counter

import numpy as np
import pytest

import castle_agents
from castle_agents.planning.solver.tasks import TASKS
from castle_env import CastleError, IllegalActionError, dark_castle_v0
from castle_env import dark_castle_private_v0 as private
from castle_env.games import SIT_OUT
from castle_env.games.laps import NO_ACTION, played_last
from support.private import Party, random_actions

FIGHT = "fight: {dice: [might, might, might, might, cunning, cunning, cunning, cunning], attack: 1}"
SEEDS = range(90)
PAYING = "draw: 3, choice: [{label: Pay, pay: true, steps: []}, {label: Leave, steps: []}], " + FIGHT


def shares(outcomes):
    return {outcome: round(count / len(SEEDS) * len(set(outcomes))) for outcome, count in Counter(outcomes).items()}


def rounds(party):
    """Each seed's game, from the deal."""
    for seed in SEEDS:
        party.views, _ = party.env.reset(seed=seed)
        yield party


@pytest.mark.parametrize(("volunteers", "picked"), [([1], [1]), ([0, 2], [0, 2]), ([], [0, 1, 2])])
def test_chance_picks_evenly_among_the_volunteers_or_else_among_all(volunteers, picked):
    answers = ["turn_card" if seat in volunteers else "pass" for seat in range(3)]
    assert shares([int(party.do(*answers).game["you"]) for party in rounds(Party(FIGHT))]) == dict.fromkeys(picked, 1)


@pytest.mark.parametrize(("answers", "rested"), [("pass pass pass", {()}), ("pass rest rest", {(1,), (2,)})])
def test_at_most_one_rests_and_nobody_has_to(answers, rested):
    seen = (party.alone(0, "turn_card").do(*answers.split()).sees(0)["seats"] for party in rounds(Party(FIGHT)))
    assert {tuple(place for place, seat in enumerate(seats) if seat["news"]["rested"]) for seats in seen} == rested


def about_to_pay(party):
    """Seat 0 holds two items, seat 1 one, and seat 2 none."""
    party.alone(0, "turn_card").alone(0, "take_offered").alone(0, "take_offered").alone(0, "give_offered_to_1")
    return party.alone(0, "option_1")


def test_payers_name_their_item_and_otherwise_chance_picks_a_holder_and_then_an_item():
    party = Party(PAYING, items=["armour 1", "mend 1", "heal 1"])
    assert about_to_pay(party).legal == [
        {"pass", "discard_first", "discard_second"},
        {"pass", "discard_first"},
        {"pass"},
    ]
    second = party.game["hands"][0, 1]
    assert party.alone(0, "discard_first").game["hands"][0].tolist() == [second, 0]
    held = Counter(tuple(about_to_pay(each).do("pass", "pass").game["hands"][:2, 0]) for each in rounds(party))
    assert sorted(held) == [(2, 1), (3, 0), (3, 1)]
    assert 35 < held[3, 0] < 55


def test_everyone_signals_before_a_turn_and_a_rest_and_the_latest_stays_in_view():
    party = Party(FIGHT, signals=3)
    assert party.legal == [{"signal_1", "signal_2", "signal_3"}] * 3
    party.do("signal_3", "signal_1", "signal_2")
    assert party.legal == [{"pass", "turn_card"}] * 3
    seen = party.alone(2, "turn_card").sees(1)
    assert (seen["signalling"], seen["decision"]["rest"]) == (1, 1)
    assert [max(seat["signal"], key=seat["signal"].get) for seat in seen["seats"][:3]] == ["1", "2", "3"]


def test_the_spaces_do_not_depend_on_the_signals():
    first, *others = (private.env(signals=signals) for signals in (0, 2, 8))
    for env in others:
        assert (env.observation_spaces, env.action_spaces) == (first.observation_spaces, first.action_spaces)


@pytest.mark.parametrize("signals", [1, 9, -1, True, 2.0, "4"])
def test_other_numbers_of_signals_are_refused(signals):
    with pytest.raises(CastleError, match="signals must be 0, or a whole number from 2 to 8"):
        private.env(signals=signals)


def test_the_open_game_has_no_signals():
    with pytest.raises(CastleError, match="signals belong to the private game"):
        dark_castle_v0.env(signals=4)


def test_a_step_that_lacks_an_answer_changes_nothing():
    party = Party(FIGHT)
    before = party.env.batch.episodes.tobytes()
    for actions in ({"player_0": 1, "player_1": 0}, {"player_0": 1, "player_1": 0, "player_2": 2}):
        with pytest.raises(IllegalActionError, match="player_2"):
            party.env.step(actions)
    assert party.env.batch.episodes.tobytes() == before


def test_a_seats_news_runs_from_its_own_last_decision():
    party = Party("draw: 2, " + FIGHT, items=["armour 1", "mend 1"]).alone(0, "turn_card")
    party.alone(0, "give_offered_to_1").alone(0, "give_offered_to_1")
    assert party.sees(0)["seats"][0]["news"]["gave_to"]["1"] == 1
    assert party.sees(2)["seats"][1]["news"]["gave_to"]["1"] == 2


@pytest.mark.parametrize("game", [private, dark_castle_v0])
@pytest.mark.parametrize("players", [1, 3])
def test_the_three_forms_play_the_same_games_and_no_answer_shows_early(game, players):
    settings = {"num_players": players, "reward": "progress", "strict": True, "max_steps": 60}
    aec, parallel, batched = game.env(**settings), game.parallel_env(**settings), game.vector_env(1, **settings)
    generator, (views, _) = np.random.default_rng(0), batched.reset(seed=5)
    for episode in range(4):
        aec.reset(seed=5, options={"episode": episode})
        seen, _ = parallel.reset(seed=5, options={"episode": episode})
        while parallel.agents:
            actions, steps = random_actions(views["action_mask"], generator), aec.batch.episodes["steps"][0]
            assert np.array_equal(batched.state()[0], parallel.state())
            while aec.batch.episodes["steps"][0] == steps:
                for seat, agent in enumerate(aec.agents):
                    for other in (seen[agent]["observation"], aec.observe(agent)["observation"]):
                        assert np.array_equal(views["observation"][0, seat], other)
                    assert np.array_equal(views["action_mask"][0, seat], seen[agent]["action_mask"])
                aec.step(actions[0, aec.agents.index(aec.agent_selection)])
            seen, rewards, terminations, truncations, _ = parallel.step(dict(zip(seen, actions[0], strict=True)))
            views, reward, terminated, truncated, info = batched.step(actions)
            assert rewards == aec.rewards == dict.fromkeys(seen, reward[0])
            assert (terminations["player_0"], truncations["player_0"]) == (terminated[0], truncated[0])
        assert np.array_equal(info["final_obs"][0]["observation"], [view["observation"] for view in seen.values()])
        assert np.array_equal(info["final_state"][0], parallel.state())


def open_actions(dealt, games):
    """For private games as they were dealt and the actions taken in each: those that play them in the open game."""
    batch = dealt.select(np.arange(len(dealt)))
    taken = np.full((max(map(len, games)), len(batch)), SIT_OUT)
    for row, game in enumerate(games):
        taken[: len(game), row] = game
    played = []
    for step in taken:
        batch.advance(step)
        played.append(np.where(step[:, None] == SIT_OUT, NO_ACTION, played_last(batch)))
    return [game[game != NO_ACTION] for game in np.concatenate(played, axis=1)]


def test_a_seed_deals_the_open_games_castle_and_dice():
    results = castle_agents.evaluate("random", env="private", players=[2, 4], episodes=40)
    for played in results._played["random"].series:
        dealt = played.dealt(np.arange(40))
        for row, actions in enumerate(open_actions(dealt, played.actions)):
            env = dark_castle_v0.env(num_players=played.settings.sizes[0], strict=True)
            env.reset(seed=0, options={"index": played.index, "episode": row})
            for action in actions:
                env.step(action)
            assert env.position().is_over and env.batch.games["cleared"][0] == played.outcomes["cleared"][row]


@pytest.mark.parametrize(
    "task", [pytest.param(task, marks=[] if task in ("guardroom", "spoils") else pytest.mark.slow) for task in TASKS]
)
def test_fed_the_open_optimums_choices_it_wins_at_the_exact_rate(task):
    found = {env: castle_agents.evaluate("optimal", pack=task, env=env, episodes=200) for env in ("open", "private")}
    games, optimum = found["private"].games["optimal"], found["open"].report["optimum"]
    assert np.array_equal(games["won"], found["open"].games["optimal"]["won"])
    assert games["luck_adjusted"] == pytest.approx(optimum, abs=1e-8)
    assert found["private"].report["policies"][0]["ceiling"] == pytest.approx(optimum, abs=1e-12)


def test_a_loaded_planner_answers_for_each_seat_of_a_parallel_env():
    def wins(game):
        env = game.parallel_env(pack="guardroom", strict=True)
        policy = castle_agents.load("optimal", env=env)
        for seed in range(20):
            views, _ = env.reset(seed=seed)
            while env.agents:
                views, rewards, *_ = env.step({agent: policy.act(*seen.values()) for agent, seen in views.items()})
            yield rewards["player_0"]

    assert list(wins(private)) == list(wins(dark_castle_v0))
