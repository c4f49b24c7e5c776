"""Either game as a BenchMARL task, on the batched env. Needs the `benchmarl` extra."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from benchmarl.environments import TaskClass
from benchmarl.experiment import Callback
from tensordict import TensorDict
from torchrl.data import Binary, Categorical, Composite, Unbounded
from torchrl.envs import EnvBase, Transform

from castle_agents.adapters.rewards import rewarded
from castle_agents.evaluation.runner import VALIDATION_INDEX
from castle_agents.evaluation.statistics import wilson
from castle_env.envs.multi_agent import DarkCastleMultiAgentEnv
from castle_env.versions import game_named

GROUP = "prisoners"
_FLAGS = ("done", "terminated", "truncated")
_EPISODES_BETWEEN_RESUMPTIONS = 2**40  # more than any run plays in one row


class CastleTask(TaskClass):
    """Either game as a BenchMARL task, with masks and the global state. It needs the `benchmarl` extra.

    Args:
        env: `"open"` or `"private"`.
        max_steps: The step at which a game is cut short.
        reward: `"win"`, `"progress"`, or `"regret"` for the reward of `WithRegret`.
        **game: The arguments of `vector_env`, and two more. `judge` prices the regret, and `reward_scale` multiplies
            any reward.
    """

    def __init__(self, env: str = "private", *, max_steps: int = 400, reward: str = "progress", **game: Any) -> None:
        super().__init__(env, {"version": game_named(env).name, "max_steps": max_steps, "reward": reward, **game})

    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: Any, device: Any) -> Callable[[], EnvBase]:
        return lambda: _Env(*rewarded(partial(DarkCastleMultiAgentEnv, num_envs), **self.config), seed, device)

    def get_env_transforms(self, env: EnvBase) -> list[Transform]:
        # BenchMARL gives its two envs one seed. It shows us the one for evaluation here, and nowhere else before use.
        env.first_index = VALIDATION_INDEX
        return [_NewGamesOnResuming()]

    def supports_continuous_actions(self) -> bool:
        return False

    def supports_discrete_actions(self) -> bool:
        return True

    def has_render(self, env: EnvBase) -> bool:
        return False

    def max_steps(self, env: EnvBase) -> int:
        return self.config["max_steps"]

    def group_map(self, env: EnvBase) -> dict[str, list[str]]:
        return {GROUP: [f"player_{seat}" for seat in range(env.full_action_spec_unbatched[GROUP].shape[0])]}

    def observation_spec(self, env: EnvBase) -> Composite:
        return _only(env, (GROUP, "observation"))

    def action_mask_spec(self, env: EnvBase) -> Composite:
        return _only(env, (GROUP, "action_mask"))

    def state_spec(self, env: EnvBase) -> Composite:
        return _only(env, "state")

    def info_spec(self, env: EnvBase) -> Composite:
        return _only(env, "info")

    def action_spec(self, env: EnvBase) -> Composite:
        return env.full_action_spec_unbatched

    @staticmethod
    def log_info(batch: Any) -> dict[str, float]:
        won = batch["next", "info", "is_success"][batch["next", "done"]]
        return {"collection/info/win_rate": float(won.mean())} if len(won) else {}

    @staticmethod
    def env_name() -> str:
        return "dark_castle"


class LogWinRate(Callback):
    """Logs each evaluation's `eval/win_rate`, with its 95% interval. Put one among an experiment's `callbacks`."""

    def on_evaluation_end(self, rollouts: list[Any]) -> None:
        # A rollout may go on into further games. Counting those would favour the short ones.
        ends = [each["next", "info", "is_success"][each["next", "done"]] for each in rollouts]
        rate = wilson(sum(bool(won[:1].any()) for won in ends), len(rollouts))
        figures = {"eval/win_rate": rate.value, "eval/win_rate_low": rate.low, "eval/win_rate_high": rate.high}
        self.experiment.logger.log(figures, step=self.experiment.n_iters_performed)


class _NewGamesOnResuming(Transform):
    """Moves a restored run on to games that it has not played. Of an env, a checkpoint keeps only the transforms."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("resumptions", torch.tensor(0))
        self._first_step: Any = None

    def _reset(self, tensordict: Any, tensordict_reset: Any) -> Any:
        self._first_step = tensordict_reset
        return tensordict_reset

    def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *_: Any) -> None:
        """torch's hook for reading a module's own part of a checkpoint. Some stored ones have no such part."""
        self.resumptions.fill_(int(state.get(f"{prefix}resumptions", 0)) + 1)
        first_step = self.parent.base_env.skip_to(int(self.resumptions) * _EPISODES_BETWEEN_RESUMPTIONS)
        # The collector resets before it is restored and never again, so the tensors that it holds are written over.
        if self._first_step is not None:
            self._first_step.update_(first_step)


def _only(env: EnvBase, key: str | tuple[str, str]) -> Composite:
    spec = env.full_observation_spec_unbatched.clone()
    for other in {(GROUP, "observation"), (GROUP, "action_mask"), "state", "info"} - {key}:
        del spec[other]
    if isinstance(key, str):
        del spec[GROUP]
    return spec


class _Env(EnvBase):
    """TorchRL sees a game's end and then resets it, where ours is dealt again at once. So that reset only looks."""

    def __init__(self, envs: DarkCastleMultiAgentEnv, reward_scale: float, seed: int | None, device: Any) -> None:
        super().__init__(device=device, batch_size=(envs.num_envs,))
        self._envs, self._seed, self._fresh = envs, seed, np.zeros(envs.num_envs, bool)
        self._reward_scale = reward_scale
        self.first_index = 0  # that of the first row's games
        version, seats = envs.batch.version, envs.num_players
        actions = len(version.actions)
        views = {
            "observation": Unbounded((seats, version.layout.size)),
            "action_mask": Binary(actions, (seats, actions), dtype=torch.bool),
        }
        shared = {"state": Unbounded((version.observer.state.size,)), "info": {"is_success": Unbounded((1,))}}
        self.full_observation_spec_unbatched = Composite({GROUP: Composite(views, shape=(seats,)), **shared})
        self.full_action_spec_unbatched = Composite(
            {GROUP: Composite(action=Categorical(actions, (seats,)), shape=(seats,))}
        )
        self.full_reward_spec_unbatched = Composite(reward=Unbounded((1,)))
        self.full_done_spec_unbatched = Composite({flag: Binary(1, dtype=torch.bool) for flag in _FLAGS})

    def _set_seed(self, seed: int | None) -> None:
        self._seed, self._fresh[:] = seed, False

    def _reset(self, tensordict: Any = None, **options: Any) -> TensorDict:
        asked = None if tensordict is None else tensordict.get("_reset", None)
        wanted = ~self._fresh & (True if asked is None else asked.reshape(-1).numpy(force=True))
        if wanted.any():
            self._views, _ = self._envs.reset(
                seed=self._seed, options={"reset_mask": wanted, "index": self.first_index}
            )
            self._seed = None
        return self._first_step()

    def skip_to(self, episode: int) -> TensorDict:
        """Deal this episode in every row, and return what a reset would."""
        self._views, _ = self._envs.reset(seed=self._seed, options={"index": self.first_index, "episode": episode})
        self._seed, self._fresh[:] = None, True
        return self._first_step()

    def rand_action(self, tensordict: Any = None) -> Any:
        """A legal action for each seat, each as likely as another. An off-policy warm-up draws these."""
        masks = torch.tensor(self._views["action_mask"], dtype=torch.float32)
        actions = torch.multinomial(masks.flatten(0, 1), 1).view(masks.shape[:2])
        drawn = TensorDict({GROUP: TensorDict({"action": actions}, actions.shape)}, self.batch_size, self.device)
        return drawn if tensordict is None else tensordict.update(drawn)

    def _first_step(self) -> TensorDict:
        never = np.zeros(self._envs.num_envs, bool)
        return self._packed(self._views, self._envs.state(), never, never, never)

    def _step(self, tensordict: Any) -> TensorDict:
        self._views, rewards, terminated, truncated, info = self._envs.step(
            tensordict[GROUP, "action"].numpy(force=True)
        )
        self._fresh = ended = terminated | truncated
        views, states = {name: each.copy() for name, each in self._views.items()}, self._envs.state().copy()
        for row in np.flatnonzero(ended):
            states[row] = info["final_state"][row]
            for name, each in views.items():
                each[row] = info["final_obs"][row][name]
        packed = self._packed(views, states, terminated, truncated, info["is_success"])
        return packed.set("reward", torch.tensor(self._reward_scale * rewards[:, None], dtype=torch.float32))

    def _packed(self, views: Any, states: Any, terminated: Any, truncated: Any, won: Any) -> TensorDict:
        own = {"observation": views["observation"], "action_mask": views["action_mask"].view(bool)}
        flags = dict(zip(_FLAGS, np.stack([terminated | truncated, terminated, truncated])[..., None], strict=True))
        shared = {"state": states, "info": {"is_success": won[:, None].astype(np.float32)}, **flags}
        group = TensorDict(own, (self._envs.num_envs, self._envs.num_players))
        return TensorDict({GROUP: group, **shared}, self.batch_size, self.device)
