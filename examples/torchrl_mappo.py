"""TorchRL's MAPPO on the Parallel env, with a central critic on `state()`. Run: python examples/torchrl_mappo.py"""

import numpy as np
import torch
from tensordict.nn import TensorDictModule
from torch import Tensor, nn
from torchrl.collectors import Collector
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives.multiagent import MAPPOLoss

import castle_agents
from castle_env import dark_castle_v1

TASK = "guardroom"
STEPS = 32_768
ROLLOUT, EPOCHS, MINIBATCH = 2048, 6, 256
SEATS = "player"  # TorchRL stacks player_0 and player_1 under this key


class Actor(MLP):
    """Every seat shares it, and shows it only that seat's observation."""

    @torch.no_grad()
    def act(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        """All that `evaluate` and `castle benchmark` ask of a policy."""
        return np.where(masks, self(torch.tensor(observations)).numpy(), -np.inf).argmax(-1)


class CentralCritic(nn.Module):
    """One value of the whole table, repeated for each seat."""

    def __init__(self, inputs: int, seats: int) -> None:
        super().__init__()
        self.layers, self.seats = MLP(inputs, 1, num_cells=[64, 64]), seats

    def forward(self, state: Tensor) -> Tensor:
        return self.layers(state).unsqueeze(-2).expand(*state.shape[:-1], self.seats, 1)


def train(seed: int = 0) -> Actor:
    torch.manual_seed(seed)
    game = dark_castle_v1.parallel_env(pack=TASK, reward="progress", flat=True)
    env = PettingZooWrapper(game, return_state=True, seed=seed)
    network = Actor(game.observation_space("player_0").shape[0], len(dark_castle_v1.ACTIONS), num_cells=[64, 64])
    # A seat that is not asked has `pass` alone in its mask, so it adds nothing to the policy's gradient.
    actor = ProbabilisticActor(
        TensorDictModule(network, [(SEATS, "observation")], [(SEATS, "logits")]),
        in_keys={"logits": (SEATS, "logits"), "mask": (SEATS, "action_mask")},
        out_keys=[(SEATS, "action")],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = CentralCritic(game.state_space.shape[0], len(game.possible_agents))
    mappo = MAPPOLoss(actor, TensorDictModule(critic, ["state"], [(SEATS, "value")]), entropy_coeff=0.01)
    mappo.set_keys(**{key: (SEATS, key) for key in ("action", "value", "reward", "done", "terminated")})
    mappo.make_value_estimator(gamma=1.0, lmbda=0.8)
    optimizer = torch.optim.Adam(mappo.parameters(), 2e-3)

    collector = Collector(
        env, actor, frames_per_batch=ROLLOUT, total_frames=STEPS, auto_register_policy_transforms=False
    )
    for rollout in collector:
        with torch.no_grad():
            mappo.value_estimator(
                rollout, params=mappo.critic_network_params, target_params=mappo.target_critic_network_params
            )
        for _ in range(EPOCHS):
            for rows in torch.randperm(ROLLOUT).split(MINIBATCH):
                losses = mappo(rollout[rows])
                optimizer.zero_grad()
                (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
                nn.utils.clip_grad_norm_(mappo.parameters(), 0.5)
                optimizer.step()
    return network


if __name__ == "__main__":
    torch.set_num_threads(1)  # more only slow a network this small
    print(castle_agents.evaluate({"trained": train()}, pack=TASK))
