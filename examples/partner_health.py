"""An extra loss of your own. From the project's folder: castle train examples/partner_health.yaml"""

from typing import Any

from torch import Tensor, nn

SEATS = 4


class GuessHealth(nn.Module):
    """Asks the policy's features for every prisoner's health, most of which a seat in the private game cannot see."""

    def __init__(self, setup: Any, width: int = 32) -> None:
        super().__init__()
        self.columns = [setup.state_names.index(f"table.seats[{seat}].health") for seat in range(SEATS)]
        self.guess = nn.Sequential(nn.Linear(setup.feature_size, width), nn.ReLU(), nn.Linear(width, SEATS))

    def forward(self, batch: Any) -> Tensor:
        """One loss for each decision. The state is only a target here, so the policy still plays on its own view."""
        return (self.guess(batch.features) - batch.states[:, self.columns]).square().mean(dim=1)
