"""Measures how fast the environment and its training run."""
