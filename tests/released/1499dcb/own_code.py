import torch
from pettingzoo.utils import BaseWrapper

from castle_agents import Update


class Wrapper(BaseWrapper):
    pass


class Loss(torch.nn.Module):
    def __init__(self, *given):
        super().__init__()
        self.guess = torch.nn.Parameter(torch.ones(1))

    def forward(self, batch):
        return self.guess.square().sum()


class Greedy:
    def __init__(self, setup, num_envs, learning_rate):
        self.setup = setup
        self.network = setup.make_network()
        self.optimizer = torch.optim.Adam(self.network.parameters(), learning_rate)
        setup.restore(self.network, self.optimizer)
        self.envs = setup.make_env(num_envs, reward="progress")
        self.envs.reset(**setup.reset_arguments)

    def update(self, steps_done):
        observations, info = self.envs.reset()
        logits = self.network.masked_logits(torch.as_tensor(observations), torch.as_tensor(info["action_mask"]).bool())
        loss = -logits.log_softmax(1).max(1).values.mean()
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        figures = {"loss": loss.item(), "learning_rate": self.optimizer.param_groups[0]["lr"]}
        return Update(self.envs.num_envs, 0, 0, self.envs.episodes.max() + 1, figures)

    def weights(self):
        return self.network.export()

    def state(self):
        return self.setup.state_of(self.network, self.optimizer)
