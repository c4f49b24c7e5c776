"""A score says what it is, is the same on any number of threads, and outlives a policy that cannot finish."""

import csv
import json
import os
import signal
import threading
import time

import numpy as np
import pytest

import castle_agents
from castle_agents import TooLargeError
from castle_agents.benchmark.plots import plots_of
from castle_agents.benchmark.tables import written_as
from castle_agents.evaluation import series
from castle_agents.evaluation.threads import map_in_threads, stop_if_abandoned
from support.own_policies import First, ReadsPositions

OWN = "support.own_policies"
SHORT = {"episodes": 6, "chapters": 2}


def test_a_row_that_sees_everything_or_was_taught_is_marked_in_every_format():
    pupil = First()
    pupil.taught_by = "expert"
    policies = {"blind": "random", "seer": ReadsPositions(), "pupil": pupil}
    report = castle_agents.evaluate(policies, env="private", cross_play=True, **SHORT).report
    found = [(policy["sees_everything"], policy["taught_by"]) for policy in report["policies"]]
    assert found == [(False, None), (True, None), (False, "expert")]
    for style in ("text", "markdown", "latex", "html"):
        text = written_as(style, report, details=True)
        assert text.count("seer") == text.count("seer (sees everything)") > 4
        assert text.count("pupil") == text.count("pupil (taught by the expert)") > 4
        assert "blind (" not in text
        assert ("reads whole positions" in text) == (style != "latex") and "met its test" not in text
    for row in csv.DictReader(written_as("csv", report).splitlines()):
        assert row["sees_everything"] == str(int("seer" in (row["policy"], row["teammates"])))
        assert bool(row["taught_by"]) == ("pupil" in (row["policy"], row["teammates"]))
    for figure in plots_of(report).values():
        named = [text.get_text() for text in figure.findobj(lambda each: "seer" in getattr(each, "get_text", str)())]
        assert named and all("sees everything" in text for text in named)


def test_one_seat_that_sees_everything_marks_its_team():
    [row] = castle_agents.evaluate([["random", ReadsPositions()]], env="private", **SHORT).report["policies"]
    assert row["sees_everything"]


@pytest.mark.parametrize(
    ("policies", "baseline"),
    [
        (["random+heuristic:3142", "heuristic:3142+random"], "random+heuristic:3142"),
        (["random", "heuristic:3142", "heuristic+random"], "random"),
        (["heuristic:3142", "plain=heuristic"], "plain"),
    ],
)
def test_the_default_baseline_is_the_plain_heuristic_or_the_first_row(policies, baseline):
    assert castle_agents.evaluate(policies, env="private", **SHORT).report["baseline"] == baseline


def test_only_worse_says_who_is_the_baseline_and_whose_losses_are_kept(castle, tmp_path):
    errors = castle("mine=random", "heuristic", "--episodes", 20, "--record", tmp_path, "--only-worse")[2]
    assert "The baseline is heuristic. Keeping losses of mine," in errors


@pytest.mark.parametrize("env", ["open", "private"])
def test_results_are_the_same_on_any_number_of_threads(env, monkeypatch):
    monkeypatch.setattr(series, "_FEWEST_GAMES_TO_SHARE", 8)
    monkeypatch.setattr(series, "_GAMES_JUDGED_AT_ONCE", 8)
    policies = ["pretrained", "heuristic+random", "optimal", f"{OWN}:Remembers"]
    one, three = (castle_agents.evaluate(policies, env=env, pack="guardroom", episodes=50, threads=n) for n in (1, 3))
    assert one.report == three.report
    assert all(one.decisions[name].tolist() == three.decisions[name].tolist() for name in policies)


@pytest.mark.slow
def test_so_are_the_experts():
    one, three = (castle_agents.evaluate("expert", judge="expert", episodes=200, threads=n).report for n in (1, 3))
    assert one == three


@pytest.mark.parametrize("thread_safe", [False, True])
def test_a_users_policy_stays_on_the_callers_thread_unless_it_says_otherwise(thread_safe):
    class Noting:
        def act(self, observations, masks):
            threads.add(threading.current_thread())
            return masks.argmax(axis=1)

    policy, threads = Noting(), set()
    if thread_safe:
        policy.thread_safe = True
    castle_agents.evaluate([policy], episodes=1024, chapters=0, threads=2)
    assert (threading.current_thread() in threads) != thread_safe


def test_threads_raise_the_earliest_tasks_error_and_drop_the_later_tasks():
    later_failed = threading.Event()

    def work(task):
        if task == 0:
            later_failed.wait(10)
        elif task == 1:
            later_failed.set()
        else:
            for _ in range(1000):
                stop_if_abandoned()
                time.sleep(0.01)
            finished.append(task)
        raise ValueError(task)

    finished = []
    with pytest.raises(ValueError, match="0"):
        map_in_threads(work, range(6), 3)
    assert not finished


@pytest.mark.parametrize(("large", "cause"), [("optimal", "too large to solve"), (f"{OWN}:Greedy", "out of memory")])
def test_a_policy_that_is_too_large_costs_the_others_nothing(castle, large, cause):
    status, out, err = castle(large, "random", "heuristic", "--episodes", 20, "--json")
    report = json.loads(out)
    assert (status, cause in err, report["unfinished"]) == (2, True, [large])
    assert report["policies"] == json.loads(castle("random", "heuristic", "--episodes", 20, "--json")[1])["policies"]


def test_in_python_the_error_holds_the_finished_rows():
    with pytest.raises(TooLargeError) as raised:
        castle_agents.evaluate(["optimal", "random"], episodes=5)
    assert list(raised.value.results.games) == ["random"] == [raised.value.results.report["baseline"]]
    assert "Left out, as unfinished: optimal." in raised.value.__notes__[0]


class Endless:
    """A planner that is still thinking when the signal comes."""

    def __init__(self, signal):
        self.signal = signal

    def act_on_positions(self, positions):
        os.kill(os.getpid(), self.signal)
        time.sleep(60)
        return np.zeros(len(positions), int)


@pytest.mark.skipif(os.name != "posix", reason="on Windows, os.kill ends a process without asking it")
@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_stopping_a_slow_policy_keeps_the_rows_of_the_quick_ones(castle, monkeypatch, sent):
    monkeypatch.setattr(f"{OWN}.Endless", Endless, raising=False)
    before = signal.getsignal(signal.SIGTERM)
    status, out, _ = castle(f"slow={OWN}:Endless:signal={int(sent)}", "heuristic", "--episodes", 20)
    assert status == 128 + sent and signal.getsignal(signal.SIGTERM) is before
    assert "Left out, as unfinished: slow." in out and out.splitlines()[3].startswith("heuristic ")
