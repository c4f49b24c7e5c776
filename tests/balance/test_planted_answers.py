"""Small packs whose answers can be worked out on paper."""

import numpy as np
import pytest

from castle_agents.balance.games import Series, play_series
from castle_agents.balance.options import verdict_on
from castle_agents.balance.report import balance_report
from castle_agents.evaluation.statistics import Rate, gap_between, wilson
from castle_env.games import Settings
from castle_env.packs.loading import pack_from_data

DEATH = {"damage": {"who": "all", "amount": 99}}
MIGHT_OR_DEATH = {"test": {"need": ["might"], "failure": [DEATH]}}  # the Cook passes half of the time
CLUB = {"name": "Club", "effect": "strike", "trait": "might"}


def card(name, *steps, copies=1):
    return {"name": name, "steps": list(steps), "copies": copies}


def hurt(amount):
    return {"damage": {"amount": amount}}


def choice(**options):
    return {"choice": [{"label": label, "steps": steps} for label, steps in options.items()]}


def pack_of(chapters=(), *, boss=(), dealt=None, shuffle=True, health=10, **rest):
    castle = {"chapters": len(chapters) if dealt is None else dealt, "shuffle": shuffle, "health": health}
    data = {"format": 1, "name": "Planted", "castle": castle, "chapters": list(chapters)}
    return pack_from_data(data | {"bosses": [card("Boss", *boss)]} | rest, "planted")


def cook_on(pack):
    return balance_report(pack, games=20_000, characters=["Cook"])


def named(rows):
    return {row.get("name") or row["label"]: row for row in rows}


def agrees(estimate, truth):
    """Within twice the interval's reach, which must be narrow enough for that to mean something."""
    width = estimate["ci_high"] - estimate["ci_low"]
    return width < 0.2 and abs(estimate["value"] - truth) <= width


@pytest.mark.parametrize("shuffle", [True, False])
def test_the_castle_that_is_worked_out_is_the_one_that_is_played(shuffle):
    chapters = [card(f"Hurts {n}", hurt(n), copies=1 + n % 2) for n in range(1, 6)]
    bosses = [card(f"Hurts {n}", hurt(n)) for n in (6, 7)]
    pack = pack_of(chapters, dealt=7, shuffle=shuffle, health=99, bosses=bosses, start=card("Hurts 8", hurt(8)))
    played = play_series(Series(Settings(pack=pack, num_players=[1, 3]), seed=4), 500)
    assert np.allclose(played.health_lost * played.sizes[:, None], played.castles + 1)


def test_a_lethal_card_leads_and_a_blank_one_is_not_flattered_by_survivors():
    report = cook_on(pack_of([*(card(f"Blank {n}") for n in range(5)), card("Lethal", DEATH)], dealt=3))
    lethal, *blanks = report["chapters"]
    assert (lethal["name"], lethal["effect"]["value"], lethal["deaths"]["value"]) == ("Lethal", -1, 1)
    assert lethal["health_lost"]["value"] == 10
    for blank in blanks:
        # The lethal card is in 2 of 5 castles that hold this one, and in 3 of 5 that do not.
        assert agrees(blank["effect"], 1 / 5)
        assert blank["deaths"]["value"] == 0


def test_two_copies_in_a_castle_count_once():
    report = cook_on(pack_of([card("Risk", MIGHT_OR_DEATH, copies=2), card("Blank", copies=2)], dealt=2))
    assert agrees(named(report["chapters"])["Risk"]["effect"], (4 / 5 * 1 / 2 + 1 / 5 * 1 / 4) - 1)


@pytest.mark.parametrize("shuffle", [True, False])
def test_cards_in_every_castle_are_ranked_by_deaths_and_then_health(shuffle):
    report = cook_on(pack_of([card("Blank"), card("Scratch", hurt(3)), card("Risk", MIGHT_OR_DEATH)], shuffle=shuffle))
    risk, scratch, _ = chapters = report["chapters"]
    assert [(row["name"], row["effect"]) for row in chapters] == [("Risk", None), ("Scratch", None), ("Blank", None)]
    assert agrees(risk["deaths"], 1 / 2)
    assert scratch["health_lost"]["value"] == 3


def test_a_card_that_is_never_dealt_has_no_figures():
    report = cook_on(pack_of([card("First"), card("Spare", choice(A=[], B=[]))], dealt=1, shuffle=False))
    assert report["chapters"][-1] == {"name": "Spare", "effect": None, "deaths": None, "health_lost": None}
    assert [row["verdict"] for row in report["options"]] == ["never offered"] * 2


def test_bosses_are_compared_with_each_other():
    hard, easy = cook_on(pack_of(bosses=[card("Easy"), card("Hard", MIGHT_OR_DEATH)]))["bosses"]
    assert hard["name"] == "Hard"
    assert agrees(hard["effect"], -1 / 2) and agrees(easy["effect"], 1 / 2)


def test_sizes_and_parties():
    everyone_rolls = {"test": MIGHT_OR_DEATH["test"] | {"who": "all"}}
    report = balance_report(pack_of(boss=[choice(Roll=[everyone_rolls], Jump=[DEATH])]), games=20_000)
    odds = {"Cook": 3, "Smith": 3, "Abbot": 2, "Miller": 2, "Tailor": 1, "Tanner": 1}
    truths = {size: [] for size in (1, 2, 3, 4)}
    for row in report["parties"]:
        truths[row["players"]].append(np.prod([odds[name] / 6 for name in row["characters"]]))
        assert agrees(row["win_rate"], truths[row["players"]][-1])
    assert [len(parties) for parties in truths.values()] == [6, 15, 20, 15]
    assert report["parties"][0]["characters"] in (["Cook"], ["Smith"])
    for row, parties in zip(report["sizes"], truths.values(), strict=True):
        assert agrees(row["heuristic"], np.mean(parties)) and agrees(row["random"], np.mean(parties) / 2)


def test_a_decisive_and_a_useless_item():
    psalm = {"name": "Psalm", "effect": "strike", "trait": "wisdom"}
    club, psalm = cook_on(pack_of(boss=[MIGHT_OR_DEATH], items=[psalm, CLUB]))["items"]
    assert club["name"] == "Club" and agrees(club["effect"], 1 / 2)
    assert psalm["effect"]["ci_low"] < psalm["effect"]["value"] == 0 < psalm["effect"]["ci_high"]


def test_a_dominated_option_is_never_worth_taking():
    fork = choice(Safe=[], Twin=[], Rash=[MIGHT_OR_DEATH])
    options = named(cook_on(pack_of([card("Fork", fork)]))["options"])
    assert list(options) == ["Rash", "Safe", "Twin"]
    assert [row["verdict"] for row in options.values()] == ["never worth taking", "no difference", "no difference"]
    assert agrees(options["Rash"]["average_edge"], -1 / 2) and agrees(options["Rash"]["best_edge"], -1 / 2)


def test_an_option_that_is_best_only_when_hurt_is_worth_taking():
    start = card("Fall", {"test": {"need": ["might", "cunning"], "attempts": 2, "failure": [hurt(7)]}})
    fork = choice(Bandage=[{"heal": {"amount": 5}}], Search=[{"draw": 1}])
    report = cook_on(pack_of([card("Fork", fork)], boss=[hurt(4), MIGHT_OR_DEATH], start=start, items=[CLUB]))
    bandage = named(report["options"])["Bandage"]
    assert bandage["verdict"] == "worth taking"
    assert agrees(bandage["average_edge"], 1 / 36 * 1 / 2 - 35 / 36 * 1 / 2)
    assert agrees(bandage["best_edge"], 1 / 2)
    assert bandage["best_position"] == {"card_number": 2, "characters": ["Cook"], "health": [3], "items": [[]]}


def test_a_choice_inside_an_option_that_nobody_takes_is_judged_too():
    inner = choice(Crawl=[], Leap=[MIGHT_OR_DEATH])
    rows = cook_on(pack_of([card("Maze", choice(Leave=[], Enter=[hurt(9), inner]), choice(Last=[], Same=[]))]))
    options = named(rows["options"])
    assert [options[label]["choice"] for label in ("Enter", "Leap", "Last")] == [1, 2, 3]
    assert (options["Enter"]["taken"]["value"], options["Leap"]["verdict"]) == (0, "never worth taking")


def test_an_option_that_nobody_can_pay_for_is_not_condemned():
    toll = {"choice": [{"label": "Pay", "pay": True}, {"label": "Walk"}, {"label": "Jump", "steps": [DEATH]}]}
    verdicts = {row["label"]: row["verdict"] for row in cook_on(pack_of([card("Toll", toll)]))["options"]}
    assert verdicts == {"Pay": "never offered", "Walk": "worth taking", "Jump": "never worth taking"}


def test_a_wide_interval_condemns_nothing():
    assert verdict_on(Rate(-0.1, -0.15, -0.05, 100), Rate(0.0, -0.05, 0.05, 100)) == "unclear"


def test_the_gap_between_shares_covers_the_truth_as_often_as_it_says():
    wins = np.random.default_rng(0).binomial([200, 60], [0.3, 0.1], (4000, 2))
    gaps = [gap_between(wilson(first, 200), wilson(second, 60)) for first, second in wins]
    assert 0.935 < np.mean([gap.low <= 0.2 <= gap.high for gap in gaps]) < 0.965
