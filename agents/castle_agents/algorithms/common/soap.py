"""The SOAP optimiser, on any device."""

from __future__ import annotations

from typing import Any

import pytorch_optimizer
import torch


class SOAP(pytorch_optimizer.SOAP):
    """Finds its bases on the CPU, since torch has no `eigh` on `mps`, and in most releases no `qr` either."""

    def project(self, grad: Any, state: Any, *arguments: Any, **settings: Any) -> Any:
        """As the library's, whose general way takes longer than the products themselves for small layers."""
        if grad.dim() == 1:
            return grad
        if grad.dim() != 2 or not all(map(torch.is_tensor, state["Q"])):
            return super().project(grad, state, *arguments, **settings)
        left, right = state["Q"]
        return left @ grad @ right.T if settings.get("project_type") == "backward" else left.T @ grad @ right

    @staticmethod
    def get_orthogonal_matrix(mat: Any) -> list[Any]:
        """The first bases, from a parameter's preconditioners."""
        bases = pytorch_optimizer.SOAP.get_orthogonal_matrix(_on("cpu", mat))
        return [basis.to(like.device) if len(like) else basis for basis, like in zip(bases, mat, strict=True)]

    def get_orthogonal_matrix_qr(self, state: Any, *arguments: Any, **settings: Any) -> list[Any]:
        """Later bases. The second moments are put in their order."""
        device = state["exp_avg_sq"].device
        moved = {"GG": _on("cpu", state["GG"]), "Q": _on("cpu", state["Q"]), "exp_avg_sq": state["exp_avg_sq"].cpu()}
        bases = super().get_orthogonal_matrix_qr(moved, *arguments, **settings)
        state["exp_avg_sq"] = moved["exp_avg_sq"].to(device)
        return _on(device, bases)


def _on(device: torch.device | str, matrices: list[Any]) -> Any:
    """A dimension that is not preconditioned has an empty list in place of a matrix."""
    return [matrix.to(device) if len(matrix) else matrix for matrix in matrices]
