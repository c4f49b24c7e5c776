"""Fit the value network of `search` to the heuristic's games, and write the file that it reads."""

import json

import numpy as np
import torch
import typer
from torch import nn

from castle_agents.planning import value_network
from castle_agents.planning.playouts import play_out
from castle_env.games import ObservedBatch, Settings
from castle_env.versions import V0
from castle_env.versions.v0.layout import NAMES

PRESENT = [place for place, name in enumerate(NAMES) if name.endswith(".present")]
HEALTHS = (None, None, None, None, 5, 8, 12, 22)  # beside the usual game, so that it can judge other castles
BATCH = 2048


def positions(games: int, seed: int) -> list[torch.Tensor]:
    """Features, who is present, and whether the game was won, from each point between two cards."""
    parts = []
    for number, health in enumerate(HEALTHS):
        chapters = None if health is None else min(15, health - 3)
        batch = ObservedBatch(
            V0, Settings(num_players=[1, 2, 3, 4], health=health, chapters=chapters), games // len(HEALTHS)
        )
        batch.deal(seed, number, np.arange(len(batch)))
        seen = []
        for depth in range(1, int(batch.games["length"][0])):
            play_out(batch, depth=depth)
            rows = np.flatnonzero(~batch.finished)
            observations = batch.observe(0).observations[rows]
            seen.append((observations[:, value_network.FEATURES], observations[:, PRESENT], rows))
        won = play_out(batch).astype(np.float32)
        parts += [(features, present, won[rows]) for features, present, rows in seen]
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True)]


def main(games: int = 300_000, updates: int = 20_000, seed: int = 0) -> None:
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    features, present, won = positions(games, seed)
    first, second = (
        nn.Linear(value_network.FEATURE_COUNT, value_network.HIDDEN),
        nn.Linear(value_network.HIDDEN, value_network.HIDDEN),
    )
    last = nn.Linear(value_network.HIDDEN, 1)
    optimiser = torch.optim.Adam(nn.ModuleList([first, second, last]).parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=updates)
    losses = []
    for _ in range(updates):
        rows = torch.randint(len(won), (BATCH,))
        team = (first(features[rows]).relu() * present[rows, :, None]).sum(dim=1)
        loss = nn.functional.binary_cross_entropy_with_logits(last(second(team).relu())[:, 0], won[rows])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
    print(f"{len(won):,} positions; cross-entropy {np.mean(losses[-500:]):.4f}")
    layers = {"first": first.weight.T, "first_bias": first.bias, "second": second.weight.T, "second_bias": second.bias}
    layers |= {"last": last.weight[0], "last_bias": last.bias[0]}
    rounded = {name: tensor.detach().double().round(decimals=5).tolist() for name, tensor in layers.items()}
    value_network.FILE.write_text(json.dumps({"format": 1, "layers": rounded}) + "\n", encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
