"""Policies such as users write, good and bad, for specs like `support.own_policies:First`."""

import sys

import numpy as np

from castle_env.dark_castle_v0 import ACTIONS

made = []
not_a_factory = 3


class First:
    def __init__(self):
        self.calls = []
        made.append(self)

    def act(self, observations, masks):
        self.calls.append((observations.copy(), masks.copy()))
        return masks.argmax(axis=1)


class Remembers(First):
    """Takes its first or last legal action by turns, counted in each game."""

    choices = None

    def reset(self, done):
        if self.choices is None:
            self.choices = np.zeros(len(done), int)
        self.choices[done] = 0

    def act(self, observations, masks):
        first, last = super().act(observations, masks), masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)
        self.choices += first != last
        return np.where(self.choices % 2, last, first)


class HasAPlan(First):
    def plan(self, batch):
        raise AssertionError("a user's policy was shown the position")


class Chatty(First):
    def act(self, observations, masks):
        print("thinking")
        return super().act(observations, masks).tolist()


class RaisesAtRest:
    def act(self, observations, masks):
        if masks[:, ACTIONS.index("rest")].any():
            raise KeyError("tired")
        return masks.argmax(axis=1)


class Exits:
    def act(self, observations, masks):
        sys.exit(0)


class Greedy:
    def act(self, observations, masks):
        return bytearray(2**60)


class Learning(First):
    """Answers in tensors, which still carry their gradients."""

    def act(self, observations, masks):
        import torch

        return torch.as_tensor(masks.argmax(axis=1))

    def explain(self, observations, masks):
        import torch

        one = torch.ones(len(masks), 1, requires_grad=True, dtype=torch.bfloat16)
        return torch.as_tensor(masks / masks.sum(axis=1, keepdims=True)) * one, one / 4


class ReadsPositions:
    def __init__(self):
        self.seen = []

    def act_on_positions(self, positions):
        self.seen.append(positions)
        return positions.masks().argmax(axis=1)


class AlwaysPasses:
    def act(self, observations, masks):
        masks[:] = True
        return np.zeros(len(masks), int)


def needs_arguments(size):
    return First()


def returns_nothing():
    return None
