"""`start_from`: gives a new run's networks the weights of an earlier run, whichever trainer made them."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace

import torch
import yaml

from castle_agents.networks.architecture import Architecture
from castle_agents.networks.network_policy import NetworkPolicy, SeatNetworks, Weights
from castle_agents.networks.torch_network import TorchNetwork
from castle_agents.networks.weights_file import load_weights
from castle_env.errors import CastleError
from castle_env.plain_text import printable
from castle_env.versions.layout import Layout


def start_from(source: str, networks: Sequence[TorchNetwork], seat: int | None = None) -> None:
    """Copy the weights in a run's folder or a file into `networks`: each seat's, or one for them all.

    The policy's layers must be the same. The new network may add a memory, or read a version whose observation
    extends the old one: it gives those inputs no weight, so it begins by playing as the old one did. The value head is
    copied if it is the same too, and otherwise keeps its first weights. A speaker may be added or left behind, and
    the new network then has its symbols to learn.

    One saved network can start every seat's. If a single network is to play one `seat`, it can start from that seat's.
    """
    try:
        saved = _for_each(load_weights(source, to_play=False), len(networks), seat, source)
    except CastleError as error:
        raise CastleError(f"start_from: {error}") from None
    old, new = saved[0].architecture, networks[0].architecture
    if not _reads_on(old, new):
        raise CastleError(f"start_from: {source} needs `game.version: {old.version.name}`")
    if not _has_same_policy(old, new):
        section = yaml.safe_dump(old.as_section(), default_flow_style=True, sort_keys=False, width=1000).strip()
        raise CastleError(f"start_from: {source} needs `network: {section}`")
    with_value = _has_same_value(old, new)
    if new.value_input and not with_value:
        print(printable(f"note: {source} has no value head that fits this run, so that starts anew"), file=sys.stderr)
    for policy, network in zip(saved, networks, strict=True):
        copy_weights(policy, network, with_value=with_value)


def _for_each(weights: Weights, count: int, seat: int | None, source: str) -> Sequence[NetworkPolicy]:
    if not isinstance(weights, SeatNetworks):
        return [weights] * count
    if seat is not None:
        return [weights.for_seat(seat)]
    if len(weights.seats) != count:
        needed = "a single network is" if count == 1 else f"{count} are"
        raise CastleError(f"{source}: holds a network for each of {len(weights.seats)} seats, where {needed} needed")
    return weights.seats


def _extends(new: Layout, old: Layout) -> bool:
    return new.names[: old.size] == old.names and new.units[: old.size].tolist() == old.units.tolist()


def _reads_on(old: Architecture, new: Architecture) -> bool:
    """Whether the new version shows all that the old one did, in the same places. A user's module cannot be widened."""
    was, now = old.version, new.version
    return was is now or (not old.module and was.actions == now.actions and _extends(now.layout, was.layout))


def _has_same_policy(old: Architecture, new: Architecture) -> bool:
    """Which of its layers the value shares makes no difference to a policy, unless its memory follows them."""

    def policy_alone(each: Architecture) -> Architecture:
        layers = each.shared + each.policy
        return replace(each, version=new.version, shared=(), memory=0, policy=layers, value=(), value_input=None)

    if None in (old.speaker, new.speaker):
        old = replace(old, speaker=new.speaker)
    keeps_memory = not old.memory or (old.memory, old.shared) == (new.memory, new.shared)
    return keeps_memory and policy_alone(old) == policy_alone(new)


def _has_same_value(old: Architecture, new: Architecture) -> bool:
    def reads(each: Architecture) -> object:
        if each.value_input != "features":
            return each.value_input
        return each.shared if each.module or each.seat_encoder or each.shared else "observation"

    states_fit = new.value_input != "state" or _extends(new.version.observer.state, old.version.observer.state)
    return bool(new.value_input) and (reads(old), old.value) == (reads(new), new.value) and states_fit


@torch.no_grad()
def copy_weights(saved: NetworkPolicy, network: TorchNetwork, *, with_value: bool = True) -> None:
    """Give a torch network the weights of a policy that is known to fit it."""
    pairs = [
        *((layer, network.encoder[name]) for name, layer in saved.encoder.items()),
        *zip([*saved.shared, *saved.policy], [*network.shared, *network.policy], strict=True),
        *zip(saved.memory, network.memory, strict=False),
        *zip(saved.speaker, network.speaker, strict=False),
        *(zip(saved.value, network.value, strict=True) if with_value else ()),
    ]
    for (weight, bias), layer in pairs:
        layer.weight.zero_()[:, : weight.shape[1]] = torch.tensor(weight)  # any new inputs come after the old ones
        layer.bias.copy_(torch.tensor(bias))
    if saved.module and network.module:
        network.module.load(saved.module.arrays, saved.module.width)
    network.taught_by = network.taught_by or saved.taught_by
