"""Seating a team, playing seeded games, and the figures that come of them."""
