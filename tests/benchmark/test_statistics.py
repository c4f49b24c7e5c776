import numpy as np
import pytest

from castle_agents.evaluation.statistics import (
    across_runs,
    interquartile_mean,
    mean_of,
    paired_difference,
    share_of,
    wilson,
)


@pytest.mark.parametrize(("wins", "games"), [(0, 20), (1, 29), (81, 263), (20, 20)])
def test_wilsons_ends_are_where_the_score_test_just_rejects(wins, games):
    rate = wilson(wins, games)
    assert 0 <= rate.low <= wins / games <= rate.high <= 1
    assert rate.high - rate.low > 0.1
    for end in (rate.low, rate.high):
        assert (wins / games - end) ** 2 == pytest.approx(1.959964**2 * end * (1 - end) / games)
    assert share_of(np.arange(games) < wins) == pytest.approx(rate)


def test_replaying_the_same_games_does_not_narrow_an_interval():
    won = np.arange(200) < 70
    assert share_of([won] * 3)[:3] == pytest.approx(share_of(won)[:3])
    assert share_of([won] * 3).episodes == 600


def covered(estimate, truth, trials=400):
    generator = np.random.default_rng(0)
    return np.mean([(rate := estimate(generator)).low <= truth <= rate.high for _ in range(trials)])


def test_intervals_cover_the_truth_19_times_in_20():
    def paired(generator):
        luck = generator.random(500)
        return paired_difference(np.where(generator.random(500) < 0.8, luck, generator.random(500)) < 0.45, luck < 0.4)

    def three_sizes(generator):
        return share_of(
            np.where(generator.random((3, 300)) < 0.7, generator.random(300), generator.random((3, 300))) < 0.4
        )

    assert 0.92 < covered(paired, 0.05) < 0.98
    assert 0.92 < covered(three_sizes, 0.4) < 0.98
    assert 0.92 < covered(lambda generator: mean_of(generator.exponential(2, 500)), 2) < 0.98


def test_pairing_finds_a_gain_that_separate_intervals_would_miss():
    better, worse = np.arange(1000) < 420, np.arange(1000) < 400
    assert share_of(better).low < share_of(worse).high
    assert paired_difference(better, worse).low > 0
    assert paired_difference(worse, worse).low < 0 < paired_difference(worse, worse).high


def test_the_interquartile_mean_leaves_out_the_extremes():
    assert interquartile_mean([100, 3, 4, -50, 5, 6, 7, 0]) == 4.5
    assert interquartile_mean([1, 2, 6]) == 3


def test_the_bootstrap_counts_both_the_runs_and_the_dice():
    luck = np.random.default_rng(0).random(2000)
    alike, unlike = (np.array([luck < skill for skill in skills]) for skills in ([0.4] * 3, [0.2, 0.4, 0.6]))
    assert across_runs(alike)[:3] == pytest.approx(share_of(alike[0])[:3], abs=0.002)
    assert across_runs(unlike)[:3] == pytest.approx((0.4, 0.2, 0.6), abs=0.04)
    gain = across_runs(alike, [luck < 0.38])
    assert 0 < gain.low < gain.value < gain.high < 0.04
    assert across_runs(alike, unlike).low < -0.15
