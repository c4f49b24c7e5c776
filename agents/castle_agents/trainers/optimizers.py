"""The optimisers that `ppo.optimizer` can name."""

from __future__ import annotations

from typing import Any

import torch


def optimizer_arguments(name: str) -> dict[str, Any]:
    """The part of SB3's `policy_kwargs` that picks one."""
    if name == "adam":
        return {"optimizer_class": torch.optim.Adam, "optimizer_kwargs": {"eps": 1e-5, "fused": True}}
    from pytorch_optimizer import SOAP  # slow to import

    settings = {"betas": (0.9, 0.99), "weight_decay": 0.01, "precondition_frequency": 20}
    return {"optimizer_class": SOAP, "optimizer_kwargs": settings}
