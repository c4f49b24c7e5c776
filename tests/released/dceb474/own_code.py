from torch import nn


class Narrow(nn.Sequential):
    def __init__(self, observation_space, width=2):
        super().__init__(nn.Linear(observation_space.shape[0], width), nn.LayerNorm(width), nn.GELU())


class Quiet:
    def on_end(self):
        pass
