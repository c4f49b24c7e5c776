"""The private game's turns: signals, simultaneous team decisions, and the public news that each seat gathers."""
