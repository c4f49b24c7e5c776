"""A benchmark keeps the games that a reader had finished when its client failed."""

import json

import pytest

import castle_agents
from castle_env import CastleError

GAME = {"pack": "guardroom", "episodes": 24}


class Client:
    def __init__(self, games):
        self.games, self.seen = games, set()

    def act_on_text(self, prompts):
        self.seen |= {prompt.game for prompt in prompts}
        if len(self.seen) > self.games:
            raise ConnectionError("out of credit")
        return [[*prompt.actions][-1] for prompt in prompts]


def test_the_error_holds_the_benchmark_of_the_first_games():
    with pytest.raises(CastleError, match="out of credit") as caught:
        castle_agents.evaluate({"model": Client(20), "heuristic": "heuristic"}, **GAME)
    expected = castle_agents.evaluate({"model": Client(20), "heuristic": "heuristic"}, **GAME | {"episodes": 16})
    assert caught.value.results.report == expected.report


def test_the_command_prints_them(command, monkeypatch):
    monkeypatch.setattr("support.own_policies.Client", Client, raising=False)
    policy = "support.own_policies:Client:games=20"
    status, out, err = command("benchmark", policy, "--pack", "guardroom", "--episodes", 24, "--json")
    assert (status, "out of credit" in err, json.loads(out)["policies"][0]["episodes"]) == (2, True, 16)
