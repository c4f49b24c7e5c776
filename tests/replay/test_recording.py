"""Recording each kind of env, and replaying what was recorded."""

import json

import gymnasium
import numpy as np
import pytest
import torch

from castle_env import CastleError, dark_castle_v1
from castle_env.games import Settings
from castle_env.recording import DivergenceError, load_recording, record
from castle_env.recording.making import record_game
from support.showing import REFERENCE, crowded_pack, random_game, recorded

ENV_ID = "castle_env:DarkCastle-v1"
ACTIONS = dark_castle_v1.ACTIONS
SMALL = {"pack": REFERENCE / "armoury.yaml"}


def last_legal(masks):
    return masks.shape[-1] - 1 - masks[..., ::-1].argmax(axis=-1)


def finish(env):
    """Play a Gymnasium env on to the end. Returns what it observed."""
    seen = []
    over = False
    while not over:
        observation, _, over, *_ = env.step(last_legal(env.action_masks()))
        seen.append(observation.tolist())
    return seen


def replayed(recording):
    return [match.observe(match.seat)[0].tolist() for match in recording.replay()]


def test_every_env_records_the_same_file(tmp_path):
    aec = record(dark_castle_v1.env(**SMALL), tmp_path / "aec")
    aec.reset(seed=5)
    for _ in aec.agent_iter():
        observation, _, over, _, _ = aec.last()
        aec.step(None if over else last_legal(observation["action_mask"]))
    parallel = record(dark_castle_v1.parallel_env(**SMALL), tmp_path / "parallel")
    observations, _ = parallel.reset(seed=5)
    while parallel.agents:
        observations, *_ = parallel.step({name: last_legal(each["action_mask"]) for name, each in observations.items()})
    team = record(gymnasium.make(ENV_ID, **SMALL), tmp_path / "team")
    team.reset(seed=5)
    seen = finish(team)
    vector = record(gymnasium.make_vec(ENV_ID, num_envs=3, **SMALL), tmp_path / "vector", rows=[0])
    vector.reset(seed=5)
    while not vector.saved:
        vector.step(last_legal(vector.action_masks()))
    assert len({path.read_bytes() for env in (aec, parallel, team, vector) for path in env.saved}) == 1
    assert replayed(load_recording(aec.saved[0]))[1:] == seen


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_vector_env_is_followed_through_resets_and_a_curriculum(tmp_path, mode):
    envs = record(gymnasium.make_vec(ENV_ID, num_envs=3, num_players=[1, 3], autoreset_mode=mode, **SMALL), tmp_path)
    envs.reset(seed=1)
    envs.unwrapped.set_difficulty(health=6)
    wins = []
    for step in range(80):
        envs.note(value=np.arange(3))
        *_, over, _, info = envs.step(last_legal(envs.action_masks()), np.array([True, True, step % 2 == 0]))
        wins += info.get("final_info", info)["is_success"][over].tolist()
    recordings = list(map(load_recording, envs.saved))
    assert len(wins) > 3
    assert [each.outcome == "won" for each in recordings] == wins
    for each in recordings:
        assert each.steps[0].position.health[0] == (6 if each.game.episode else 4)
        assert {step.value for step in each.steps} == {each.game.index}
        assert len(each.restore(len(each.steps)).agents) == len(each.party)


def test_a_recording_is_complete_in_itself(tmp_path):
    original = recorded(2**64 - 1, pack=crowded_pack(), health=9)
    loaded = load_recording(original.save(tmp_path / "new" / "game.json"))
    assert loaded == original
    assert replayed(loaded) == replayed(original)
    assert loaded.steps[0].probabilities == {"pass": 0.5, "turn_card": 0.5}
    assert [step.value for step in loaded.steps[:2]] == [1, 0.5]


@pytest.mark.parametrize("kind", ["aec", "parallel", "gymnasium"])
def test_a_restored_env_plays_on_as_the_game_did(kind):
    recording = recorded(3, chapters=2)
    env = recording.restore(-3, kind)
    assert env.match.observe(env.match.seat)[0].tolist() == replayed(recording)[-4]
    for step in recording.steps[-3:]:
        action = ACTIONS.index(step.action)
        env.step({f"player_{step.position.seat}": action} if kind == "parallel" else action)
    assert env.match.terminated
    assert env.match.observe(env.match.seat)[0].tolist() == replayed(recording)[-1]


def test_a_clone_is_recorded_with_its_own_chance(tmp_path):
    env = record(gymnasium.make(ENV_ID), tmp_path)
    env.reset(seed=0)
    for _ in range(4):
        env.step(last_legal(env.action_masks()))
    twin = env.clone()
    seen, seen_by_twin = finish(env), finish(twin)
    assert seen != seen_by_twin
    assert replayed(load_recording(env.saved[0]))[5:] == seen
    assert replayed(load_recording(twin.saved[0]))[5:] == seen_by_twin


@pytest.mark.parametrize("make", [dark_castle_v1.env, dark_castle_v1.parallel_env])
def test_a_pettingzoo_recorder_clones_without_sharing_its_recorder(make):
    env = record(make())
    env.reset(seed=0)
    twin = env.clone()
    twin.step(0 if make is dark_castle_v1.env else {"player_0": 0})
    assert (len(env.recording().steps), [step.chance is None for step in twin.recording().steps]) == (0, [False])


def test_tensors_with_gradients_are_noted():
    odds, value = torch.full((1, len(ACTIONS)), 0.5, requires_grad=True), torch.ones(1, 1, requires_grad=True)
    env = record(gymnasium.make(ENV_ID))
    env.reset(seed=0)
    env.note(odds.bfloat16(), [value[0]])
    env.step(0)
    made = record_game(Settings(), (0, 0, 0), [0], probabilities=odds, values=value)
    assert made == env.recording()
    assert (made.steps[0].probabilities, made.steps[0].value) == ({"pass": 0.5, "turn_card": 0.5}, 1)


@pytest.mark.parametrize("number", [np.nan, np.inf, -np.inf])
def test_figures_that_are_not_finite_are_kept_in_valid_json(tmp_path, number):
    env = record(gymnasium.make(ENV_ID))
    env.reset(seed=0)
    env.note([number] + [0.25] * (len(ACTIONS) - 1), number)
    env.step(0)
    path = env.recording().save(tmp_path / "game.json")
    json.loads(path.read_bytes(), parse_constant=pytest.fail)
    loaded = load_recording(path)
    assert loaded == env.recording()
    np.testing.assert_equal([loaded.steps[0].value, *loaded.steps[0].probabilities.values()], [number, number, 0.25])


def test_masked_logits_are_left_out_with_a_warning():
    with pytest.warns(UserWarning, match="softmax"):
        made = record_game(Settings(), (0, 0, 0), [0], probabilities=[[2, -1] + [-np.inf] * (len(ACTIONS) - 2)])
    assert made.steps[0].probabilities is None


def test_a_game_that_a_time_limit_cuts_short_is_saved(tmp_path):
    env = record(gymnasium.make(ENV_ID, max_episode_steps=3), tmp_path)
    env.reset(seed=0)
    while not env.step(last_legal(env.action_masks()))[3]:
        assert not env.saved
    assert len(replayed(load_recording(*env.saved))) == 4


def test_a_wrapper_may_end_a_recorded_aec_game():
    env = record(dark_castle_v1.env())
    env.reset(seed=0)
    env.step(0)
    env.truncations.update(dict.fromkeys(env.agents, True))
    for _ in env.agent_iter():
        env.step(None)
    assert len(env.recording().steps) == 1


def test_a_game_whose_start_was_not_seen_is_refused():
    env = record(recorded(0, **SMALL).restore(2, "gymnasium").clone())
    with pytest.raises(CastleError, match="has not seen all of this game"):
        finish(env)


def test_an_illegal_action_is_recorded_as_the_one_that_was_played():
    env = record(dark_castle_v1.env())
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="cannot take"):
        env.step(ACTIONS.index("ward"))
    assert ([step.action for step in env.recording().steps], env.recording().outcome) == (["pass"], "unfinished")


def test_keep_filters_and_no_file_is_replaced(tmp_path):
    env = record(dark_castle_v1.env(**SMALL), tmp_path, keep=lambda recording: recording.game.seed == 1)
    for seed in (0, 1, 1):
        list(random_game(env, seed))
    assert sorted(tmp_path.iterdir()) == sorted(env.saved)
    first, second = env.saved
    with pytest.raises(CastleError, match="already exists"):
        recorded(0, **SMALL).save(first)
    assert first.read_bytes() == second.read_bytes()


def test_a_divergence_names_its_step():
    recording = recorded(0, pack=REFERENCE / "crossroads.yaml")
    hurt = next(
        n for n, step in enumerate(recording.steps) if step.position.health != recording.steps[0].position.health
    )
    text = json.dumps(recording.pack)
    for key in ("amount", "attack"):
        text = text.replace(f'"{key}": ', f'"{key}": 1')
    changed = recording.model_copy(update={"pack": json.loads(text)})
    with pytest.raises(DivergenceError, match=f"no longer replays at step {hurt}: "):
        replayed(changed)
    assert changed.restore(hurt - 1).agents


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data.update(format=2), "format 1, not 2"),
        (lambda data: data.update(env="dark_castle_v9"), "recorded on 'dark_castle_v9'"),
        (lambda data: data.pop("env"), "not a recording"),
        (lambda data: data["steps"][1].update(value="high"), "steps.1.value"),
        (lambda data: data["steps"][1].update(probabilities={"pass": 2}), "between 0 and 1"),
        (lambda data: data["steps"][1].update(action="fly"), "step 1: the action 'fly' is not legal"),
        (lambda data: data["end"].update(health=[9, 9]), r"health was \[9, 9\]"),
        (lambda data: data["settings"].update(health=0), "settings: health must be"),
        (lambda data: data["settings"].update(helth=3), "settings: there is no argument 'helth'"),
        (lambda data: data["pack"].pop("bosses"), "pack.*bosses"),
        (lambda data: data["pack"]["start"].update(name="Attic"), "step [12]: the card"),
    ],
)
def test_a_damaged_file_gets_one_message(tmp_path, edit, message):
    data = recorded(0, **SMALL).model_dump(mode="json")
    edit(data)
    (tmp_path / "bad.json").write_text(json.dumps(data), encoding="utf-8")
    with pytest.raises(CastleError, match=f"(?s)bad.json.*{message}"):
        replayed(load_recording(tmp_path / "bad.json"))


@pytest.mark.parametrize("content", [b"", b'{"format": 1, "en', b"\xff\x00\xfe", b"[" * 100_000, b"[]"], ids=len)
def test_other_files_are_not_recordings(tmp_path, content):
    (tmp_path / "other.json").write_bytes(content)
    with pytest.raises(CastleError, match="not a recording"):
        load_recording(tmp_path / "other.json")


@pytest.mark.parametrize(
    ("action", "extras", "message"),
    [
        ("ward", {}, "step 0 of the game .* cannot take"),
        ("pass", {"values": [1, 2]}, "1 actions, but values for 2"),
        ("pass", {"probabilities": [[1]]}, "one number for each"),
        ("pass", {"probabilities": [[-3] * len(ACTIONS)]}, "softmax"),
    ],
)
def test_record_game_checks_what_it_is_given(action, extras, message):
    with pytest.raises(CastleError, match=message):
        record_game(Settings(), (0, 0, 0), [ACTIONS.index(action)], **extras)
