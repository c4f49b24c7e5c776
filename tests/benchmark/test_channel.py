"""What the seats hear on a changed channel, and what a team's symbols are found to mean."""

import csv

import numpy as np
import pytest

import castle_agents
from castle_agents.benchmark.tables import written_as
from castle_agents.evaluation.runner import play_games
from castle_agents.teams.channel import Channel
from castle_agents.teams.team import Team
from castle_env.dark_castle_private_v0 import ACTIONS
from castle_env.games import Settings
from castle_env.turns import PRIVATE
from castle_env.versions import PRIVATE_V0

SIGNAL = ACTIONS.index("signal_1")
GAME = {"env": "private", "chapters": 3, "episodes": 150}


def read(observations):
    return PRIVATE_V0.layout.views_of(observations * PRIVATE_V0.layout.units)


class Speaker:
    """Shows the symbol that `say` picks, notes what it hears, and plays on regardless."""

    def __init__(self, say):
        self.say, self.heard = say, []

    def for_seat(self, seat):
        return self

    def act(self, observations, masks):
        seen = read(observations)
        symbols = seen["seats"]["signal"][:, :3] @ np.arange(1, 9)
        self.heard += np.column_stack([seen["seat"].argmax(axis=1), symbols])[symbols[:, 0] > 0].tolist()
        return np.where(masks[:, SIGNAL], SIGNAL + self.say(seen), masks.argmax(axis=1))


def heard_on(channel, say):
    """The listener's seat, its own symbol and the next two seats', at each decision on the intact channel and this."""
    intact, changed = Speaker(say), Speaker(say)
    castle_agents.evaluate([intact], **GAME)
    castle_agents.evaluate([changed], channel=channel, **GAME)
    before, after = np.array(intact.heard, int), np.array(changed.heard[len(intact.heard) :], int)
    assert np.array_equal(before[:, :2], after[:, :2])  # a seat always knows its own symbol
    return before, after


def test_a_muted_channel_carries_nothing():
    before, after = heard_on("muted", lambda seen: 2)
    assert (before[:, 2:] == 3).all() and (after[:, 2:] == 0).all()


def test_a_shuffled_channel_keeps_each_seats_frequencies_and_nothing_else():
    before, after = heard_on("shuffled", lambda seen: np.where(seen["seat"][:, 1], seen["health"] % 2, 3).astype(int))
    real, heard = before[before[:, 0] == 0], after[after[:, 0] == 0]
    assert (heard[:, 3] == 4).all() and set(heard[:, 2]) == {1, 2}
    assert heard[:, 2].mean() == pytest.approx(real[:, 2].mean(), abs=0.05)
    assert abs(np.corrcoef(real[:, 2], heard[:, 2])[0, 1]) < 0.08


def test_a_permuted_channel_relabels_every_symbol_and_keeps_them_apart():
    before, after = heard_on("permuted", lambda seen: (seen["health"] % 4).astype(int))
    assert (before[:, 2:] != after[:, 2:]).all() and set(after[before[:, 2] == 3, 2]) == {1, 2, 4}
    assert np.array_equal(before[:, 2] == before[:, 3], after[:, 2] == after[:, 3])


@pytest.mark.parametrize("name", ["shuffled", "permuted"])
def test_what_is_heard_does_not_depend_on_the_games_alongside(name):
    settings, channel = Settings(PRIVATE, chapters=2), Channel(name, np.ones((4, 4), int))
    team = Team(["heuristic"] * 3, settings=settings)
    whole, few = (play_games(team.on_channel(channel), settings, 12, 0, at_once=rows).tobytes() for rows in (12, 5))
    assert whole == few != play_games(team, settings, 12, 0).tobytes()


def test_the_row_is_the_channels_and_is_paired_with_the_intact_game():
    game = GAME | {"health": 7, "episodes": 400}
    [intact] = castle_agents.evaluate("heuristic", **game).report["policies"]
    report = castle_agents.evaluate(["heuristic", "random"], channel="permuted", **game).report
    row, deaf = report["policies"]
    assert (report["channel"], row["channel"]["intact"]["win_rate"]) == ("permuted", intact["win_rate"])
    assert row["channel"]["difference"]["value"] == pytest.approx(row["win_rate"] - intact["win_rate"])
    assert row["channel"]["difference"]["ci_high"] < 0 == deaf["channel"]["difference"]["value"]
    assert "on a permuted channel" in written_as("text", report)
    first = next(csv.DictReader(written_as("csv", report).splitlines()))
    assert (first["channel"], float(first["intact"])) == ("permuted", intact["win_rate"])


def test_a_recording_holds_what_a_network_thought_of_what_it_heard():
    recording = castle_agents.evaluate("pretrained", channel="shuffled", **GAME | {"episodes": 4}).recording(
        "pretrained", 3
    )
    assert recording.policy == "pretrained on a shuffled channel"
    assert all(step.probabilities[step.action] == max(step.probabilities.values()) for step in recording.steps)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--channel muted", "needs signals to carry"),
        ("--channel muted --env private --signals 0", "needs signals to carry"),
        ("--channel loud --env private", "channel must be one of"),
    ],
)
def test_a_channel_that_cannot_be_is_refused(castle, arguments, cause):
    status, _, error = castle("random", *arguments.split())
    assert status == 2 and cause in error


def test_symbols_mean_what_their_owner_put_in_them():
    policies = {
        "parity": Speaker(lambda seen: (seen["health"] % 2).astype(int)),
        "hands": Speaker(lambda seen: (seen["hands"]["values"].any(axis=2).sum(axis=1) > 0).astype(int)),
        "depth": Speaker(lambda seen: (seen["depth"] % 4).astype(int)),
        "noise": "random",
    }
    report = castle_agents.evaluate(policies, **GAME).report
    parity, hands, depth, noise = (policy["runs"][0]["symbols"][0] for policy in report["policies"])
    assert (parity["seats"], noise["seats"]) == ([0], [0, 1, 2])
    assert 0.7 < parity["bits_of_health"] <= 1 and parity["bits_of_hands"] < 0.1 < hands["bits_of_hands"]
    assert parity["likeliest"][1][13:15] == [2, 1] and parity["symbols"][3]["mean_health"] is None
    assert hands["symbols"][0]["mean_items"] == 0 and hands["symbols"][1]["mean_items"] >= 1
    assert depth["bits_of_health"] == depth["bits_of_hands"] == 0
    assert noise["bits_of_health"] < 0.01 and [each["share"] for each in noise["symbols"]] == pytest.approx(
        [0.25] * 4, abs=0.02
    )
    assert "What each signal tells" in written_as("text", report, details=True)
