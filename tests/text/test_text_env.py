"""The text env, and prompts in every form of env."""

import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import castle_agents
from castle_env import CastleError, IllegalActionError, dark_castle_private_v0, dark_castle_v0, dark_castle_v1
from castle_env.recording import load_recording, record
from castle_env.text import Prompt, TextEnv

both_games = pytest.mark.parametrize("game", [dark_castle_v1, dark_castle_private_v0], ids=["open", "private"])


def last_name(prompt):
    return [*prompt.actions][-1]


@both_games
def test_every_form_gives_the_same_prompts_and_plays_the_same_game(game):
    arguments = {"chapters": 1, "num_players": 3}
    text, aec, parallel = game.text_env(**arguments), game.env(**arguments), game.parallel_env(**arguments)
    vector = gymnasium.make_vec("DarkCastle-v0", 2, version=game.ENV_NAME, **arguments)
    every_seat = game.vector_env(2, **arguments)
    for env in (aec, parallel, vector, every_seat):
        env.reset(seed=5)
    prompt, _ = text.reset(seed=5)
    while prompt.actions:
        prompts = [parallel.prompt(agent) for agent in parallel.agents]
        assert every_seat.prompts()[0] == prompts == [aec.prompt(agent) for agent in aec.agents]
        actions = [each.number_of(last_name(each)) if each.actions else 0 for each in prompts]
        for asked in (each for each in prompts if each.actions):
            assert asked == prompt == aec.prompt() == vector.prompts()[0] and asked.seat == prompt.seat
            aec.step(actions[asked.seat])
            vector.step([actions[asked.seat], 0], [True, False])
            prompt, reward, terminated, *_ = text.step(last_name(prompt))
        parallel.step(dict(zip(parallel.agents, actions, strict=True)))
        masks = every_seat.batch.observe_all().masks
        every_seat.step([actions, masks[1].argmax(axis=1)])
    assert terminated and reward == aec.rewards["player_0"] and "The game is" in prompt and "Answer" not in prompt


def test_the_rules_begin_every_prompt_and_the_rest_is_short():
    env, prompts = dark_castle_v0.text_env(), []
    for seed in range(2):
        prompts.append(env.reset(seed=seed)[0])
        while prompts[-1].actions:
            prompts.append(env.step(last_name(prompts[-1]))[0])
    (rules,) = {prompt.rules for prompt in prompts}
    assert all(prompt.startswith(rules) and prompt.count("THE AIM") == 1 for prompt in prompts)
    assert np.mean([len(prompt) - len(rules) - len(", as <answer>name</answer>") for prompt in prompts]) < 450
    short = prompts[3].without_cards()
    assert rules.startswith(short.rules) and len(short) < len(prompts[3]) / 2 and short.seat == prompts[3].seat
    assert "I19" in short and "C48" not in short and short.messages[1] == prompts[3].messages[1]
    system, user = prompts[3].messages
    assert (system["role"], user["role"]) == ("system", "user")
    assert f"{system['content']}\n\n{user['content']}" == prompts[3]


@both_games
def test_it_passes_gymnasiums_checks(game):
    env = game.text_env(history=True, pack="guardroom")
    with pytest.warns(UserWarning):  # the checker's answers are gibberish
        check_env(env, skip_render_check=True)


def test_its_spaces_hold_a_packs_own_letters():
    pack = dark_castle_v0.env(pack="guardroom").batch.settings.pack
    pack = pack.model_copy(update={"bosses": (pack.bosses[0].model_copy(update={"name": "Žalářník 龍"}),)})
    env = dark_castle_v0.text_env(pack=pack)
    prompt, _ = env.reset(seed=0)
    assert "龍" in prompt and prompt in env.observation_space


@both_games
def test_with_regret_each_answer_earns_minus_its_own_cost(game):
    env = castle_agents.WithRegret(game.text_env(pack="guardroom", history=True))
    assert isinstance(env, TextEnv) and env.judge.name == "solver"
    generator, rewards = np.random.default_rng(0), []
    prompt, info = env.reset(seed=0)
    for _ in range(80):
        name = str(generator.choice([*prompt.actions]))
        cost = info["action_costs"][game.ACTIONS.index(name)]
        assert env.clone(0).step(name)[1] == -cost
        prompt, reward, terminated, _, info = env.step(f"I will think first.\nAnswer: {name.upper()}")
        assert reward == -cost and not info["unusable_answer"]
        rewards.append(reward)
        if terminated:
            prompt, info = env.reset()
    assert min(rewards) < -0.01 and max(rewards) == 0


def test_an_unusable_answer_is_paid_least_and_the_game_goes_on():
    env = castle_agents.WithRegret(dark_castle_v1.text_env(pack="guardroom"))
    env.reset(seed=0)
    passed = env.clone(1).step("pass")[0]
    with pytest.warns(UserWarning, match="'pass or turn card' does not name one of pass, turn_card") as warned:
        for answer in ("pass or turn card", "rest", ""):
            prompt, reward, *_, info = (env := env.clone(1)).step(answer)
            assert (prompt, reward, info["unusable_answer"]) == (passed, -1, True)
            env.reset(seed=0)
    assert len(warned) == 1


def test_mistakes_are_named():
    env = dark_castle_v1.text_env(strict=True)
    with pytest.raises(CastleError, match=r"call reset\(\)"):
        env.step("pass")
    prompt, _ = env.reset(seed=0)
    for answer, message in (("rest", "names rest, which is not one of pass, turn_card"), (1, "takes an action's name")):
        with pytest.raises(IllegalActionError, match=message):
            env.step(answer)
    assert env.prompt() == prompt
    limited = gymnasium.wrappers.TimeLimit(env, 5)
    for mistake, message in (
        (lambda: TextEnv(dark_castle_v1.env()), "a PettingZoo env has prompt"),
        (lambda: TextEnv(env), "in words already"),
        (lambda: dark_castle_v1.text_env(unusable_reward="low"), "must be a number"),
        (lambda: dark_castle_v1.text_env(history="all"), "history"),
        (lambda: dark_castle_v1.text_env(players=2), "did you mean 'num_players'"),
        (lambda: castle_agents.WithRegret(limited), "directly round the text env, and inside TimeLimit"),
        (lambda: record(limited), "directly round the text env"),
        (lambda: dark_castle_v1.env().prompt(), "no game yet"),
        (lambda: dark_castle_v1.vector_env().prompts(), "no game yet"),
        (lambda: dark_castle_v1.env().prompt("player_7"), "there is no agent"),
    ):
        with pytest.raises(CastleError, match=message):
            mistake()


@both_games
def test_one_seat_plays_in_words_beside_teammates(game):
    seat = castle_agents.WithTeammates(game.env(pack="guardroom"), "heuristic", seat=1)
    env = castle_agents.WithRegret(TextEnv(seat, history=True))
    prompt, _ = env.reset(seed=0)
    while prompt.actions:
        assert prompt.seat == 1 and "You play Tailor." in prompt
        prompt, reward, terminated, _, info = env.step(last_name(prompt))
        assert reward <= -info["regret_share"]
    assert terminated and "turns the card" in prompt.history


def test_its_games_can_be_recorded(tmp_path):
    env, names = record(dark_castle_v1.text_env(pack="guardroom"), tmp_path), []
    prompt, _ = env.reset(seed=0)
    while prompt.actions:
        names.append(last_name(prompt))
        prompt, *_ = env.step(names[-1])
    assert [step.action for step in load_recording(env.saved[0]).steps] == names


def test_a_prompt_and_an_env_survive_pickling():
    env = dark_castle_private_v0.text_env(history=True)
    prompt = env.reset(seed=0)[0].with_remark("Think. ")
    again = pickle.loads(pickle.dumps(prompt))
    assert again == prompt and vars(again) == vars(prompt) and "Think. Answer" in again
    assert pickle.loads(pickle.dumps(env)).step("signal_2")[0] == env.step("signal_2")[0]
    assert Prompt("R", "T", {"pass": "P"}, "So. ").startswith("R\n\nT\npass: P\n\nSo. Answer with the name of one")


@both_games
def test_async_vector_env_gives_the_prompts_that_sync_does(game):
    def prompts(kind):
        envs = kind([game.text_env] * 2)
        first = envs.reset(seed=0)[0]
        second = envs.step([last_name(prompt) for prompt in first])[0]
        envs.close()
        return first, second

    first, second = prompts(gymnasium.vector.AsyncVectorEnv)
    assert (first, second) == prompts(gymnasium.vector.SyncVectorEnv) and first != second
