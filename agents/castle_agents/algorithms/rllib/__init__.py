"""Training with Ray RLlib. Only `config` and `cluster` can be imported without the `ray` extra."""
