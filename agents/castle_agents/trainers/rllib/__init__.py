"""Training with Ray RLlib. Only `limits` and `cluster` can be imported without the `ray` extra."""
