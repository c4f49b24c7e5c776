import os
from unittest.mock import Mock

import pytest
from hypothesis import HealthCheck, settings

from castle_agents.cli import main

# The tests run side by side. On a busy machine torch's threads spin waiting for each other, for up to 50 times as long.
os.environ.setdefault("OMP_NUM_THREADS", "1")

# Seeded, and untimed because a first call may compile. `--hypothesis-profile thorough` searches further.
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, suppress_health_check=HealthCheck)
settings.register_profile("thorough", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--record-playthroughs", action="store_true", help="play the recorded games anew and save them")


@pytest.fixture(autouse=True)
def no_unasked_fits(monkeypatch):
    """A fit takes minutes, so a test that needs one gives its rounds."""
    monkeypatch.setattr("castle_agents.planning.expert.store.FITTING_ROUNDS", 0)


@pytest.fixture
def command(capsys):
    """Runs `castle` in this process, and gives its exit status, stdout and stderr."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def no_curves(monkeypatch):
    """Drawing a run's learning curve takes longer than a tiny run does."""
    monkeypatch.setattr("castle_agents.runs.loop.CurveFile", Mock())


@pytest.fixture
def on_call(monkeypatch):
    """Makes something happen just before the given call of a function."""

    def arrange(owner, name, number, event):
        original, calls = getattr(owner, name), []

        def counted(*arguments):
            calls.append(None)
            if len(calls) == number:
                if isinstance(event, BaseException):
                    raise event
                event()
            return original(*arguments)

        monkeypatch.setattr(owner, name, counted)

    return arrange
