import numpy as np
import pytest
import typer

from castle_env.packs.loading import load_pack
from scripts.speed import beside_pufferlib, loops, paired_loops, pool, report, timing


def test_loops_take_turns_and_a_rate_is_steps_over_seconds():
    calls, clock = [], [0.0]

    def loop(name, steps, seconds):
        def run():
            calls.append(name)
            clock[0] += seconds
            return steps

        return run

    rates = timing.rates({"a": loop("a", 10, 2.0), "b": loop("b", 3, 1.0)}, rounds=2, seconds=1, clock=lambda: clock[0])
    assert rates == {"a": [5, 5], "b": [3, 3]}
    assert "".join(calls) == "aabbaabb"


def test_the_benchmarks_sampler_picks_evenly_among_legal_actions():
    masks, actions = np.zeros((6000, 37), np.int8), np.empty(6000, np.int64)
    masks[:, [0, 9, -1]] = 1
    loops._pick_legal(masks, 0, actions)
    picked, counts = np.unique(actions, return_counts=True)
    assert picked.tolist() == [0, 9, 37 - 1]
    assert counts == pytest.approx([2000] * 3, abs=150)


def test_a_pool_is_timed_beside_one_pack_in_each_loop():
    rows = pool.figures("generated-small:0-2", rounds=1, seconds=0)
    assert [name for name, _ in rows[-len(pool.LOOPS) :]] == [f"{name}, beside `standard`" for name in pool.LOOPS]
    assert all(float(figure.split()[0]) > 0 for _, figure in rows[-len(pool.LOOPS) :])


def test_the_tenfold_pack_is_ten_times_the_size():
    assert len(loops.tenfold_pack().chapters) == 10 * len(load_pack("standard").chapters)


@pytest.mark.filterwarnings("error", "ignore:.*DarkCastle-v0 is out of date")  # an illegal action would warn
def test_a_peer_that_is_missing_is_named_and_left_out(monkeypatch, capsys):
    def missing():
        raise ImportError("no such module")

    monkeypatch.setattr(report, "PEERS", {report.HANABI: missing, report.TICTACTOE: lambda: lambda: 1})
    text = "\n".join(
        report.report(with_peers=True, with_training=False, with_startup=False, with_pool=False, rounds=1, seconds=0)
    )
    assert f"| {report.AEC} | {report.TICTACTOE} |" in text
    assert report.HANABI not in text
    assert "OpenSpiel Hanabi is left out" in capsys.readouterr().err


@pytest.mark.filterwarnings("error")  # an action that is illegal when it is played again would warn
@pytest.mark.parametrize("name", [name for name in paired_loops.STEPPING if "threads" not in name])
def test_a_paired_loop_does_the_same_work_at_each_call(name):
    loop = paired_loops.STEPPING[name]()
    assert loop() == loop() > 0


class StandInForRware:
    def __init__(self, observations, actions, *_, **settings):
        self.observations, self.actions = observations, actions

    def reset(self):
        pass

    def step(self):
        self.observations[:, 0] += self.actions


@pytest.mark.filterwarnings("error")  # an illegal action would warn
def test_the_table_beside_rware_counts_the_numbers_that_each_loop_writes():
    lines = beside_pufferlib.compare(StandInForRware, games=16, rounds=1, seconds=0).splitlines()
    everything, with_state, asked, rware = (int(line.split("|")[3].replace(",", "")) for line in lines[2:6])
    assert (everything, with_state - asked, rware) == (4 * 308 + 461, 461, 4 * 27)
    assert 308 < asked < 4 * 308


def test_an_rware_that_is_missing_or_stands_still_is_not_timed(monkeypatch, tmp_path):
    with pytest.raises(typer.BadParameter, match="install pufferlib"):
        beside_pufferlib.load_rware(tmp_path)
    monkeypatch.setattr(StandInForRware, "step", lambda self: None)
    with pytest.raises(SystemExit, match="changed none of RWARE's observations"):
        beside_pufferlib.rware(StandInForRware, 4)()
