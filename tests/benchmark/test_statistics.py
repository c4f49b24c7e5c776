import numpy as np
import pytest

from castle_agents.evaluation.statistics import (
    _student_quantile,
    interquartile_mean,
    mean_of,
    paired_difference,
    parts_of,
    pooled_difference,
    pooled_win_rate,
    ratio_of,
    share_of,
    wilson,
)
from scripts.checks import seed_intervals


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


def test_an_interval_over_runs_counts_both_the_runs_and_the_dice():
    luck = np.random.default_rng(0).random(2000)
    alike, unlike = (np.array([luck < skill for skill in skills]) for skills in ([0.4] * 3, [0.35, 0.4, 0.45]))
    assert pooled_win_rate(alike) == pytest.approx(share_of(alike[0]))
    rates = unlike.mean(axis=1)
    reach = np.hypot(4.303 * rates.std(ddof=1) / np.sqrt(3), 0.02)
    assert pooled_win_rate(unlike)[:3] == pytest.approx(rates.mean() + np.array([0, -reach, reach]), abs=0.002)
    gain = pooled_difference(alike, np.array([luck < 0.38]))
    assert 0 < gain.low < gain.value < gain.high < 0.04
    assert pooled_difference(alike, unlike).low < -0.1


def test_a_run_is_compared_with_its_own_twin():
    luck = np.random.default_rng(0).random(2000)
    before, after = (np.array([luck < skill + gain for skill in (0.2, 0.4, 0.6)]) for gain in (0, 0.05))
    assert pooled_difference(after, before).low < 0 < pooled_difference(after, before, same_runs=True).low


@pytest.mark.parametrize(("freedom", "tabled"), [(1, 12.706), (2, 4.303), (4, 2.776), (29, 2.045), (999, 1.962)])
def test_students_quantiles_are_those_of_the_tables(freedom, tabled):
    assert _student_quantile(freedom) == pytest.approx(tabled, abs=1e-3)


@pytest.mark.parametrize("runs", [2, 3, 5])
def test_intervals_over_seeds_cover_the_truth_19_times_in_20(runs):
    for held in seed_intervals.coverage(runs, spread=0.03, games=2000, trials=400):
        assert 0.93 < held < 0.99


@pytest.mark.parametrize("games", [1, 2, 50])
def test_no_interval_has_zero_width_for_want_of_data(games):
    alike = np.zeros((2, games))
    rates = mean_of(alike), ratio_of(alike[0], alike[0] + 1), pooled_win_rate(alike), pooled_difference(alike, alike)
    assert all(rate.high - rate.low >= min(1, 3 / games) / 2 for rate in rates)


@pytest.mark.parametrize(
    ("total", "estimates", "parts"),
    [
        (6, [1, 0, 5], [1, 0, 5]),
        (12, [1, 0, 5], [2, 0, 10]),
        (6, [5, -2, 3, 0], [4, 0, 2, 0]),
        (5.5, [6, -2, 0.5, 1], [5.25, 0, 0, 0.25]),
        (1, [1, -2], [1, 0]),
        (0, [1, -2], [0, 0]),
        (0, [], []),
    ],
)
def test_parts_are_never_negative_and_add_up_to_the_whole(total, estimates, parts):
    assert parts_of(total, estimates).tolist() == pytest.approx(parts)
