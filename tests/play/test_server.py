"""The game's server: who may ask, what a bad request does, and what a seat of the private game is sent."""

import json
import socket
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from castle_agents.play.web.guard import is_ours
from castle_agents.play.web.server import listen
from castle_env.recording import load_recording
from support.serving import answer, fetch, fitting_adviser, served, session_of
from support.showing import pack_of

SEED_THAT_PICKS_THE_FIRST = 876544  # to turn the card, if the heuristic volunteers too


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.json"


def test_a_stale_doubled_malformed_or_foreign_request_changes_nothing(path):
    with served(session_of(path, "human", "human", pack="guardroom")) as (link,):
        first = {"turn": fetch(link + "state")[1]["turn"], "action": 1}
        status, state = fetch(link + "move", first, Origin=link.rsplit("/", 2)[0])
        assert (status, state["now"]["situation"]) == (200, "fight")
        saved, move = path.read_bytes(), {"turn": state["turn"], "action": 0}
        for wanted, address, body, headers in (
            (409, link + "move", first, {}),
            (409, link + "move", move | {"action": 1}, {}),
            (409, link + "move", move | {"action": 10**30}, {}),
            (409, link + "take-back", {"turn": first["turn"]}, {}),
            (409, link + "hint", {"turn": first["turn"]}, {}),
            (409, link + "defaults", {"kinds": ["everything"]}, {}),
            (409, link + "replay", None, {}),
            (400, link + "move", move | {"action": "0"}, {}),
            (400, link + "move", move | {"action": False}, {}),
            (400, link + "move", move | {"seat": 1}, {}),
            (400, link + "move", b"\xff{", {}),
            (413, link + "move", b" " * 5000, {}),
            (415, link + "move", move, {"Content_Type": "text/plain"}),
            (405, link + "move", None, {}),
            (404, link[:-2] + "%C3%A9/move", move, {}),
            (404, link.rsplit("/", 2)[0] + "/", None, {}),
            (403, link + "move", move, {"Origin": "http://elsewhere.example"}),
            (403, link + "move", move, {"Origin": "null"}),
            (400, link + "move", move, {"Host": "elsewhere.example"}),
            (400, link + "state", None, {"Host": "localhost.elsewhere.example"}),
        ):
            assert fetch(address, body, **headers)[0] == wanted, (address, body, headers)
        assert (path.read_bytes(), fetch(link + "state", Host="localhost:1")[1]["turn"]) == (saved, state["turn"])

        assert fetch(link + "take-back", {"turn": state["turn"]})[1]["now"]["situation"] == "door"
        assert fetch(link + "move", first)[0] == 409  # the same question, but asked anew


def test_a_server_on_every_address_answers_to_addresses_but_to_no_strange_name():
    hosts = ("192.0.2.7:8000", "[::1]:8000", socket.gethostname(), "elsewhere.example", "x@localhost", "[", "")
    assert [is_ours(host, "0.0.0.0") for host in hosts] == [True] * 3 + [False] * 4
    assert not is_ours(hosts[0], "127.0.0.1")


def test_a_private_seat_is_sent_nothing_that_it_may_not_see(tmp_path):
    """In two games, the first person has different items and wounds, and answers at different times."""

    def sent_to_the_second(item, amount, answers_first):
        steps = [{"draw": 1}, {"damage": {"who": "you", "amount": 4}}, {"choice": [{"label": "A"}, {"label": "B"}]}]
        items = [{"name": item, "effect": "armour", "amount": amount}]
        pack = pack_of(items=items, bosses=[{"name": "Boss", "steps": steps}])
        game = {"env": "private", "pack": pack, "characters": "Smith,Cook,Abbot", "secret_code": True}
        session = session_of(tmp_path / f"{item}.json", "human", "human", f"heuristic:{code}", seed=seed, **game)
        with served(session) as (first, second):
            sent = [fetch(second)[1]]

            def move(link, name):
                state = fetch(link + "state")[1]
                action = next(each["action"] for each in state["choices"] if each["name"] == name)
                assert fetch(link + "move", {"turn": state["turn"], "action": action})[0] == 200

            for own, others in (("signal_1", "signal_2"), ("pass", "turn_card")):
                if answers_first:
                    move(first, others)
                sent.append(fetch(second + "state?seen=0.0")[1])
                move(second, own)
                if not answers_first:
                    move(first, others)
            move(first, "take_offered")
            sent.append(fetch(second + "state?seen=0.0")[1])
            assert fetch(second + "replay")[0] == fetch(second + "verdict")[0] == 409
            assert fetch(second + "move", {"turn": sent[-1]["turn"], "action": 4})[0] == 409  # the first's question
            return json.dumps(sent), fetch(first + "state")[1]["now"]["prisoners"][0]["health"]

    seed, code = SEED_THAT_PICKS_THE_FIRST, "2413"
    (one, health), (other, other_health) = sent_to_the_second("Mail", 1, True), sent_to_the_second("Plate", 3, False)
    assert (one == other, health, other_health) == (True, 11, 13)
    assert "Smith takes an item" in one
    assert not any(secret in one for secret in (str(seed), code, "Mail", "from the weakest"))


@pytest.mark.slow
def test_a_killed_server_loses_nothing_and_the_game_goes_on(path):
    def start(*arguments):
        command = [sys.executable, "-m", "castle_agents", "play", *map(str, arguments), "--web"]
        server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        servers.append(server)
        return server, server.stdout.readline().strip()

    servers = []
    try:
        server, link = start("--pack", "guardroom", "--seed", 1, "--record", path)
        assert link.startswith("http://127.0.0.1:")
        state = fetch(link + "move", {"turn": "0.0", "action": 1})[1]
        server.kill()
        assert load_recording(path).steps[0].by == "human"
        server, new_link = start(path)
        again = fetch(new_link + "state")[1]
        assert (again["turn"], again["now"], again["defaults"]) == (state["turn"], state["now"], state["defaults"])
        assert new_link.split("/")[3] != link.split("/")[3]
        server.send_signal(2)
        out, err = server.communicate(timeout=60)
        assert (server.returncode, out, f"castle play {path} --web" in err, "Traceback" in err) == (0, "", True, False)
    finally:
        for server in servers:
            server.kill()
            server.communicate()


SLOW = """
import pathlib, time

class Slow:
    def act(self, observations, masks):
        pathlib.Path("thinking").touch()
        time.sleep(600)
"""


@pytest.mark.slow
def test_ctrl_c_stops_the_server_while_a_hint_and_a_partner_think(tmp_path):
    (tmp_path / "slow.py").write_text(SLOW, encoding="utf-8")
    words = ["play", "human", "slow:Slow", "--web", "--pack", "guardroom", "--seed", "1", "--hints", "slow:Slow"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-m", "castle_agents", *words], cwd=tmp_path, **pipes) as server:
        try:
            link = urlsplit(server.stdout.readline().strip())
            with closing(HTTPConnection(link.netloc)) as hint, closing(HTTPConnection(link.netloc)) as move:
                for connection, name, more in ((hint, "hint", {}), (move, "move", {"action": 0})):
                    body = json.dumps({"turn": "0.0"} | more)
                    connection.request("POST", link.path + name, body, {"Content-Type": "application/json"})
                    while not (tmp_path / "thinking").exists() and server.poll() is None:
                        time.sleep(0.05)
                    (tmp_path / "thinking").unlink()
                server.send_signal(2)
                err = server.communicate(timeout=60)[1]
        finally:
            server.kill()
    assert (server.returncode, "Traceback" in err, err.count("To go on with it")) == (0, False, 2)


def test_no_request_waits_for_a_fit_and_only_a_hint_that_is_given_counts(path):
    session = session_of(path, "human", "human", pack="guardroom")
    with fitting_adviser() as (adviser, is_fitted), served(session, adviser) as (link,):
        assert fetch(link + "hint", {"turn": "0.0"}) == (200, None)
        assert fetch(link + "progress")[1]["words"].startswith("Fitting the expert: 25% done, with about ")
        assert fetch(link + "state")[1]["hints"] == 0
        is_fitted.set()
        while (hint := fetch(link + "hint", {"turn": "0.0"})[1]) is None:
            pass
        assert (hint["source"], fetch(link + "state")[1]["hints"]) == ("the solver", 1)


def test_a_partner_is_told_who_took_back_what_but_nothing_that_was_hidden(path):
    session = session_of(path, "human", "human", env="private", pack="guardroom", characters="Smith,Cook")
    for seat, name in ((0, "signal_1"), (1, "signal_2"), (0, "turn_card")):
        answer(session, seat, name)
    with served(session) as (smith, cook):

        def notices_after(name, link, **more):
            assert fetch(link + name, {"turn": session.turn} | more)[0] == 200
            return [fetch(each + "state")[1]["notices"] for each in (smith, cook)]

        assert notices_after("take-back", smith) == [[], []]  # Cook never knew of that answer
        own, (told,) = notices_after("take-back", smith)
        assert (own, told.startswith("Smith took a move back.")) == ([], True)
        assert told.endswith("You lose 1 answer: Show signal 2.")
        assert notices_after("move", cook, action=session.question_for(1).choices[0].action) == [[], []]


def test_replies_do_not_wait_for_nagles_algorithm():
    with (
        listen("127.0.0.1", 0) as listening,
        socket.create_connection(listening.getsockname()),
        listening.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
