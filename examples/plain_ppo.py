"""Masked PPO in plain PyTorch on the vector env, to start your own algorithm from. Run: python examples/plain_ppo.py"""

import gymnasium
import numpy as np
import torch
from gymnasium.vector import AutoresetMode, VectorEnv
from torch import Tensor, nn
from torch.distributions import Categorical

import castle_agents

TASK = "guardroom"
STEPS = 983_040
ENVS, ROLLOUT, EPOCHS, MINIBATCH = 256, 32, 2, 1024
LEARNING_RATE, GAE_LAMBDA, CLIP, ENTROPY = 2e-3, 0.9, 0.2, 0.01


def layers(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU(), nn.Linear(64, outputs))


class Agent(nn.Module):
    """One network plays every seat, since observations and actions are relative to whoever is asked."""

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.actor, self.critic = layers(inputs, actions), layers(inputs, 1)

    def forward(self, observations: Tensor, masks: Tensor) -> tuple[Categorical, Tensor]:
        logits = self.actor(observations).masked_fill(~masks, -1e8)
        return Categorical(logits=logits, validate_args=False), self.critic(observations)[:, 0]

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """All that `evaluate` and `castle benchmark` ask of a policy."""
        return self(torch.tensor(observations), torch.tensor(masks))[0].mode.numpy()


@torch.no_grad()
def collect(agent: Agent, envs: VectorEnv, seen: Tensor) -> tuple[list[Tensor], Tensor]:
    """Play on from `seen`. Gives the decisions, flattened, and what is seen after the last."""
    steps = []
    for _ in range(ROLLOUT):
        masks = torch.from_numpy(envs.unwrapped.action_masks())
        choice, values = agent(seen, masks)
        actions = choice.sample()
        observations, rewards, terminated, truncated, _ = envs.step(actions.numpy())
        goes_on = torch.from_numpy(~(terminated | truncated))  # the step limit is far above any real game
        steps.append((seen, masks, actions, choice.log_prob(actions), values, torch.tensor(rewards).float(), goes_on))
        seen = torch.from_numpy(observations)
    *decisions, values, rewards, goes_on = (torch.stack(column) for column in zip(*steps, strict=True))

    advantages = torch.zeros_like(values)
    later_value, later_advantage = agent.critic(seen)[:, 0], 0.0
    for step in reversed(range(ROLLOUT)):  # no discount: a late escape is as good as an early one
        advantages[step] = rewards[step] - values[step] + goes_on[step] * (later_value + GAE_LAMBDA * later_advantage)
        later_value, later_advantage = values[step], advantages[step]
    return [column.flatten(0, 1) for column in (*decisions, advantages, advantages + values)], seen


def loss_of(agent: Agent, minibatch: list[Tensor]) -> Tensor:
    observations, masks, actions, old_log_probs, advantages, returns = minibatch
    choice, values = agent(observations, masks)
    ratio = (choice.log_prob(actions) - old_log_probs).exp()
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    return (0.5 * (values - returns) ** 2 - gain - ENTROPY * choice.entropy()).mean()


def train(seed: int = 0) -> Agent:
    torch.manual_seed(seed)
    # A finished game is dealt again in the same step, so every row of every step is a real decision.
    envs = gymnasium.make_vec(
        "castle_env:DarkCastle-v1", ENVS, pack=TASK, reward="progress", autoreset_mode=AutoresetMode.SAME_STEP
    )
    seen = torch.from_numpy(envs.reset(seed=seed)[0])
    agent = Agent(seen.shape[1], envs.single_action_space.n)
    optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE)
    updates = STEPS // (ENVS * ROLLOUT)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, updates)
    for _ in range(updates):
        rollout, seen = collect(agent, envs, seen)
        for _ in range(EPOCHS):
            for rows in torch.randperm(ENVS * ROLLOUT).split(MINIBATCH):
                optimizer.zero_grad()
                loss_of(agent, [column[rows] for column in rollout]).backward()
                nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
                optimizer.step()
        schedule.step()
    return agent


if __name__ == "__main__":
    torch.set_num_threads(1)  # more only slow a network this small
    print(castle_agents.evaluate({"trained": train()}, pack=TASK))
