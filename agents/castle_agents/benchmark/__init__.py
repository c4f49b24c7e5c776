"""Plays policies on the same seeded games, and turns the outcomes into figures, tables and plots."""
