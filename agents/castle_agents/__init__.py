"""Policies, training, the solver and benchmarks for the Dark Castle environment."""
