"""Escape the Dark Castle as a reinforcement-learning environment."""
