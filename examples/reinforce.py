"""REINFORCE as an algorithm of your own. Train it with `castle train examples/reinforce.yaml`."""

import numpy as np
import torch

from castle_agents import TrainerState, TrainingSetup, Update


class Reinforce:
    """Each update plays one game in each env, and makes the decisions of the games that went best more likely."""

    def __init__(
        self, setup: TrainingSetup, num_envs: int = 256, learning_rate: float = 3e-3, entropy: float = 0.01
    ) -> None:
        self.setup = setup
        self.learning_rate = learning_rate
        self.entropy = entropy
        self.network = setup.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters())
        setup.restore(self.network, self.optimizer)
        self.envs = setup.make_env(num_envs, reward="progress")
        self.envs.reset(**setup.reset_arguments)

    def update(self, steps_done: int) -> Update:
        observations, info = self.envs.reset()
        playing = np.ones(self.envs.num_envs, bool)
        returns = np.zeros(self.envs.num_envs)
        log_probs = []
        entropies = []
        steps = wins = 0
        while playing.any():
            masks = self.tensor(info["action_mask"]).bool()
            policy = torch.distributions.Categorical(
                logits=self.network.masked_logits(self.tensor(observations), masks)
            )
            actions = policy.sample()
            log_probs.append(policy.log_prob(actions) * self.tensor(playing))
            entropies.append(policy.entropy()[self.tensor(playing)])
            observations, rewards, terminated, truncated, info = self.envs.step(actions.numpy(force=True))
            returns += rewards * playing
            steps += playing.sum()
            if "final_info" in info:
                wins += (info["final_info"]["is_success"] & playing).sum()
            playing = playing & ~(terminated | truncated)

        advantages = self.tensor((returns - returns.mean()) / (returns.std() + 1e-8))
        entropy = torch.cat(entropies).mean()
        loss = -(torch.stack(log_probs) * advantages).sum() / steps - self.entropy * entropy
        self.optimizer.param_groups[0]["lr"] = self.learning_rate * (1 - steps_done / self.setup.steps)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        self.network.refuse_divergence()
        figures = {"loss": loss.item(), "entropy": entropy.item()}
        return Update(steps, self.envs.num_envs, wins, self.envs.episodes.max() + 1, figures)

    def weights(self) -> object:
        return self.network.export()

    def state(self) -> TrainerState:
        return self.setup.state_of(self.network, self.optimizer)

    def tensor(self, array: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(array, device=self.setup.device)
