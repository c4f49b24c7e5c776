"""Trains with an algorithm of the user's own, which a config names."""
