"""TorchRL's Gymnasium wrappers."""

import gymnasium
import pytest

from castle_env import dark_castle_v1

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.* cannot take action")]
ENV_ID = "castle_env:DarkCastle-v1"


@pytest.fixture
def torchrl():
    return pytest.importorskip("torchrl.envs", reason="needs the `torchrl` extra")


@pytest.mark.parametrize("options", [{}, {"mask_in_observation": True}], ids=str)
def test_gymenv_builds_the_env_and_plays_a_game(torchrl, options):
    env = torchrl.GymEnv(ENV_ID, categorical_action_encoding=True, **options)
    torchrl.check_env_specs(env)
    assert env.rollout(1000)["next", "terminated"][-1]


def test_its_mask_transform_reads_the_mask_in_the_observation(torchrl):
    import torch

    env = torchrl.GymEnv(ENV_ID, categorical_action_encoding=True, mask_in_observation=True, strict=True)
    as_bools = torchrl.DTypeCastTransform(torch.int8, torch.bool, in_keys=["action_mask"], in_keys_inv=[])
    env = env.append_transform(as_bools).append_transform(torchrl.ActionMask())
    assert env.rollout(1000)["next", "terminated"][-1]


@pytest.mark.parametrize("mode", ["SameStep", "Disabled"])
def test_the_native_vector_env_rolls_out_as_sync_does(torchrl, mode):
    import torch

    def always_pass(tensordict):
        return tensordict.set("action", torch.zeros(2, dtype=torch.int64))

    rollouts = []
    for arguments in (
        {"autoreset_mode": mode},
        {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}},
    ):
        envs = gymnasium.make_vec(ENV_ID, 2, pack="guardroom", **arguments)
        env = torchrl.GymWrapper(envs, categorical_action_encoding=True)
        envs.reset(seed=[1, 2])
        rollouts.append(env.rollout(100, always_pass, break_when_any_done=False))
    native, sync = rollouts
    assert native["next", "done"].sum() > 2
    for key in ("observation", ("next", "observation"), ("next", "reward"), ("next", "done")):
        assert torch.equal(native[key], sync[key])


def test_its_pettingzoo_wrapper_reads_each_games_result(torchrl):
    game = dark_castle_v1.parallel_env(pack="guardroom", strict=True)
    env = torchrl.PettingZooWrapper(game, categorical_actions=True, use_mask=True, seed=0)
    steps = env.rollout(400, break_when_any_done=False)["next", "player"]
    assert steps["reward"].sum() > 0 and (steps["info", "is_success"].flatten() == steps["reward"].flatten()).all()
