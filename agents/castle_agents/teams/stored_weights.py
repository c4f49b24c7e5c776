from castle_agents.networks.stored_weights import StoredWeights  # noqa: F401
from castle_agents.teams.loading import read_weights, weights_named  # noqa: F401
