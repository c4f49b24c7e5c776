"""Thin adapters over the engine: AEC, Parallel, Gymnasium and Gymnasium vector."""
