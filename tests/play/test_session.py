"""A game of `castle play` apart from how it is shown: saving, taking back, going on, and the defaults."""

import json

import pytest

from castle_agents.planning.expert import Expert
from castle_agents.play.hints import JudgeAdviser
from castle_agents.play.routine import DEFAULTS, kinds_in
from castle_agents.play.starting import continued_session
from castle_agents.replay.review import judged, review
from castle_agents.replay.verdict import verdict
from castle_env import CastleError, IllegalActionError
from castle_env.recording import load_recording
from castle_env.versions import V0
from support import own_policies
from support.serving import answer, play_on, session_of
from support.showing import pack_of, recorded


@pytest.fixture
def path(tmp_path):
    return tmp_path / "game.json"


def continued(path, *named, others=None):
    return play_on(continued_session(path, named, others, None, None)[0])


def moves(session):
    return [(step.action, step.probabilities) for step in session.recording.steps]


def test_every_move_is_saved_with_who_made_it_and_how_long_they_took(path, monkeypatch):
    session = session_of(path, "human", "heuristic", pack="guardroom")
    monkeypatch.setattr(session, "_asked_at", session._asked_at - 30)
    session.note_hint(0)
    session.answer(0, 1)
    saved = load_recording(path)
    (step,) = saved.steps
    assert (step.by, step.hinted, 30 <= step.seconds < 40, saved.play.hints) == ("human", True, True, 1)
    answer(play_on(session), 0, "pass")
    saved = load_recording(path)
    assert saved == session.recording
    assert [(step.by, step.hinted) for step in saved.steps[1:3]] == [("human", None), ("heuristic", None)]


def test_a_partner_with_memory_plays_the_same_after_a_move_is_taken_back_or_the_game_is_continued(tmp_path):
    game = {"env": "private", "chapters": 2}
    straight, winding = (session_of(tmp_path / name, "human", "pretrained", "pretrained", **game) for name in "ab")
    for number in range(10):
        answer(straight, 0)
        if number == 4:
            answer(winding, 0, winding.question_for(0).choices[-1].name).take_back([0])
        if number == 7:
            winding = continued(tmp_path / "b")
        answer(winding, 0)
    assert moves(winding) == moves(straight)
    assert any(odds for _, odds in moves(straight))
    assert [taken.seat for taken in load_recording(tmp_path / "b").play.taken_back] == [0]


def test_people_answer_a_simultaneous_step_in_any_order_and_a_waiting_answer_is_saved(path):
    session = session_of(path, "human", "heuristic", "human", env="private", chapters=1)
    answer(session, 2, "signal_4")
    assert (session.asked_people(), session.recording.steps) == ([0], [])
    with pytest.raises(IllegalActionError):
        answer(session, 2, "signal_1")
    session = answer(continued(path), 0, "signal_1")
    assert [step.action for step in session.recording.steps[0:3:2]] == ["signal_1", "signal_4"]
    answer(session, 2, "turn_card").take_back([2])
    assert (session.asked_people(), len(session.recording.steps)) == ([0, 2], 3)


def test_a_released_recording_goes_on_with_its_seats_and_any_other_is_left_as_it_is(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    unfinished = recorded(0, pack="guardroom").model_copy(update={"outcome": "unfinished"})
    unfinished = unfinished.model_copy(update={"steps": unfinished.steps[:2], "end": unfinished.steps[2].position})
    before = unfinished.save(path).read_bytes()
    session = continued(path, "human", "human")
    assert answer(session, *session.asked_people()).play.seats == ["human", "human"]
    assert (path.read_bytes(), len(load_recording("runs/played/seed0.json").steps)) == (before, 3)

    unfinished.model_copy(update={"policy": "random + human"}).save(path, overwrite=True)
    continued(path).save()
    assert load_recording(path).play.seats == ["random", "human"]


def test_a_policy_that_names_no_version_goes_on_in_the_saved_games(path, monkeypatch):
    old = session_of(path, "human", "human", pack="guardroom").recording.model_copy(update={"env": V0.name})
    old.save(path, overwrite=True)
    monkeypatch.setattr(own_policies, "made", [])
    session = continued(path, *["support.own_policies:First"] * 2)
    assert {seen.shape[1] for policy in own_policies.made for seen, _ in policy.calls} == {V0.layout.size}
    assert session.recording.env == V0.name


def test_two_games_never_write_over_each_other(path, capsys):
    first = session_of(path, "human", "human", pack="guardroom")
    answer(continued(path), 0, "pass")
    answer(first, 0, "turn_card")
    assert [load_recording(each).steps[0].action for each in (path, path.with_stem("game-2"))] == ["pass", "turn_card"]
    assert "changed by something else" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ({"seats": ["human", "some_module:make"]}, "needs some_module:make, and importing"),
        ({"seats": ["human", "some_module:make@any"]}, "needs some_module:make, and importing"),
        ({"seats": [" some_module:make:size=2", "human"]}, "needs some_module:make, and importing"),
        ({"seats": ["human"]}, "it names 1 seats, but the party has 2"),
        ({"waiting": [{"seat": 1, "action": "rest", "by": "human", "seconds": 1}]}, "'rest' is not open to seat 1"),
        ({"hints": -1}, "play.hints"),
    ],
)
def test_a_file_that_was_edited_is_refused_and_imports_nothing(path, edit, message):
    session_of(path, "human", "human", pack="guardroom")
    data = json.loads(path.read_bytes())
    path.write_text(json.dumps(data | {"play": data["play"] | edit}), encoding="utf-8")
    with pytest.raises(CastleError, match=message):
        continued(path)


def long_fight(path, env="open", **game):
    """Nobody here can roll a double, so each round costs each fighter 1 health."""
    characters = [{"name": name, "die": ["might"] * 4 + ["cunning", "wisdom"]} for name in ("Ox", "Ass")]
    steps = [{"draw": 1}, {"fight": {"dice": ["wisdom"] * 30, "attack": 1}}]
    items = [{"name": "Rag", "effect": "ward"}]
    pack = pack_of(characters=characters, items=items, bosses=[{"name": "Wall", "steps": steps}])
    session = session_of(path, "human", "human", env=env, pack=pack, characters="Ox,Ass", health=10, **game)
    session.set_defaults([0, 1], list(DEFAULTS))
    return session


def test_defaults_answer_until_a_blow_would_halve_a_person_and_taking_back_passes_over_them(path):
    session = answer(answer(long_fight(path), 0, "turn_card"), 0, "take_offered")
    scene = session.question_for(0)
    assert (scene.question, [each.health for each in scene.prisoners]) == ("Ox: rest this round?", [6, 6])
    assert [step.by for step in session.recording.steps[2:]] == ["default"] * 12
    assert "Ox, by default: Take the blow of 1" in session.frames(None)[-1].defaults
    session.take_back([0, 1])
    assert session.question_for(0).question == "Ox: who gets Rag?"
    session.set_defaults([0], ["blow"])
    assert answer(session, 0, "take_offered").question_for(0).prisoners[0].health == 10


def test_a_symbol_is_shown_again_until_health_has_moved(path):
    session = long_fight(path, "private")
    for seat, name in ((0, "signal_3"), (1, "signal_2"), (0, "turn_card"), (1, "pass"), (0, "take_offered")):
        answer(session, seat, name)
    scene = session.question_for(0)
    assert (scene.choices[0].name, scene.prisoners[0].health) == ("signal_1", 8)
    assert [each.signal for each in scene.prisoners] == [3, 2]


def test_a_failed_roll_offers_the_next_attempt_until_the_last(path):
    ox = {"name": "Ox", "die": ["might"] * 4 + ["cunning", "wisdom"]}
    boss = {"name": "Gate", "steps": [{"draw": 1}, {"test": {"who": "you", "need": ["double"], "attempts": 2}}]}
    pack = pack_of(characters=[ox], items=[{"name": "Coin", "effect": "reroll"}], bosses=[boss])
    session = session_of(path, "human", pack=pack, characters="Ox")
    while "Use an item?" not in session.question_for(0).question:
        answer(session, 0)
    assert session.question_for(0).choices[0].words == "Use your next attempt"
    assert answer(session, 0, "pass").question_for(0).choices[0].words.endswith(", and fail the test")


def test_whoever_follows_every_hint_is_charged_with_no_mistake_of_their_defaults(path):
    expert = Expert()
    adviser = JudgeAdviser(lambda: expert)
    session = session_of(path, "human", "heuristic", seed=2)
    session.set_defaults([0], kinds_in(0))
    while not play_on(session).is_over:
        session.answer(0, adviser.advise(session.history, 0).action)
    assert "You made no mistake. Your defaults made " in verdict(judged(review(session.recording), expert)).headline
