"""Games of `castle play`, as sessions and on a server of the test's own."""

import json
import threading
from contextlib import contextmanager
from functools import cache
from http.client import HTTPConnection
from urllib.parse import urlsplit

from castle_agents.planning.solver import Solver
from castle_agents.play.hints import JudgeAdviser, PolicyAdviser
from castle_agents.play.starting import game_for, new_session
from castle_agents.play.web.server import address_of, listen, serve, server_for
from castle_agents.play.web.table import WebTable
from castle_agents.progress import Progress
from castle_agents.replay.review import judged, review

LOOPBACK = "127.0.0.1"


def session_of(path, *seats, env="open", seed=1, secret_code=False, **game):
    """A new game that is saved to `path`, played up to the first question for a person."""
    session, _ = new_session(game_for(seats, env=env, players=len(seats), **game), seats, seed, secret_code, path)
    session.save()
    return play_on(session)


def play_on(session):
    while session.advance():
        pass
    return session


def answer(session, seat, name=None):
    """Give the answer of that name, or else the first, and let the others play on."""
    choices = session.question_for(seat).choices
    session.answer(seat, next(choice for choice in choices if name in (None, choice.name)).action)
    return play_on(session)


@contextmanager
def served(session, adviser=None):
    """Serves a small game on loopback, judged by the solver, and gives the address of each link."""
    solver = Solver()
    is_private = session.settings.is_private
    usual = PolicyAdviser("heuristic", session.settings, 0) if is_private else JudgeAdviser(lambda: solver)
    table = WebTable(session, adviser or usual, lambda recording: judged(review(recording), solver))
    table.begin()
    with listen(LOOPBACK, 0) as listening:
        server, port = server_for(table, LOOPBACK), listening.getsockname()[1]
        thread = threading.Thread(target=serve, args=(server, table, listening))
        thread.start()
        try:
            yield [address_of(link, LOOPBACK, port) for link in table.links]
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def fitting_adviser():
    """A judge's hints, which wait a quarter of the way through a fit until the event is set."""
    is_fitted = threading.Event()

    def fitted():
        with Progress("Fitting the expert", 8) as bar:
            bar.update(1)
            bar.update(2)
            is_fitted.wait(120)
        return Solver()

    yield JudgeAdviser(cache(fitted)), is_fitted
    is_fitted.set()


def fetch(address, body=None, **headers):
    """A GET, or with a body a POST. Returns the status, and the reply as data or as text."""
    parts = urlsplit(address)
    connection = HTTPConnection(parts.netloc, timeout=120)
    content = body if isinstance(body, bytes | None) else json.dumps(body)
    headers = {"Content-Type": "application/json"} | {name.replace("_", "-"): each for name, each in headers.items()}
    connection.request("GET" if body is None else "POST", f"{parts.path}?{parts.query}", content, headers)
    response = connection.getresponse()
    text = response.read().decode()
    connection.close()
    return response.status, json.loads(text) if response.getheader("Content-Type") == "application/json" else text
