"""Reads the checkpoints from before all trainers shared one network, whose parameters had other names.

Those checkpoints also do not say which parameter each of the optimiser's entries belongs to. So each function here
gives the old name of every parameter and buffer, keyed by today's name, in the order that the old optimiser had.
"""

from __future__ import annotations

from collections.abc import Sequence

from castle_agents.networks.torch_network import TorchNetwork

_KINDS = ("weight", "bias")


def names_in_maskable_policy(network: TorchNetwork) -> dict[str, str]:
    """As in SB3's policy, which both `ppo` and RLlib trained. Its `Sequential`s counted their activations too."""
    hidden_policy, hidden_value = len(network.policy) - 1, len(network.value) - 1
    layers = {
        **{f"encoder.{name}": f"features_extractor.encoder.{name}" for name in network.encoder},
        **{f"shared.{n}": f"features_extractor.layers.{2 * n}" for n in range(len(network.shared))},
        **{f"policy.{n}": f"mlp_extractor.policy_net.{2 * n}" for n in range(hidden_policy)},
        **{f"value.{n}": f"mlp_extractor.value_net.{2 * n}" for n in range(hidden_value)},
        f"policy.{hidden_policy}": "action_net",
        f"value.{hidden_value}": "value_net",
    }
    return {name: f"features_extractor.{name}" for name in _of_module(network)} | _of_layers(layers)


def names_in_multi_agent_run(networks: Sequence[TorchNetwork]) -> dict[str, str]:
    """Today's names begin with the network's number. Seats that share a critic have it under the first one's."""
    actors, critics = dict[str, str](), dict[str, str]()
    for number, network in enumerate(networks):
        first, *later = (name for name, _ in network.named_layers() if name.startswith(("shared.", "policy.")))
        names = {name: name for name in _of_module(network)} | _of_layers({first: "first.0"})
        if network.memory:
            names |= {f"memory.{n}.{kind}": f"gru.{kind}_{of}" for kind in _KINDS for n, of in enumerate(("ih", "hh"))}
        names |= _of_layers({name: f"policy.{n}" for n, name in enumerate(later)})
        actors |= {f"{number}.{name}": f"actors.{number}.{old}" for name, old in names.items()}
        if not number or network.value is not networks[0].value:
            value = range(len(network.value))
            critics |= _of_layers({f"{number}.value.{n}": f"critics.{number}.value.{n}" for n in value})
    return actors | critics


def _of_layers(layers: dict[str, str]) -> dict[str, str]:
    return {f"{name}.{kind}": f"{old}.{kind}" for name, old in layers.items() for kind in _KINDS}


def _of_module(network: TorchNetwork) -> list[str]:
    return [name for name, _ in (*network.named_parameters(), *network.named_buffers()) if name.startswith("module.")]
