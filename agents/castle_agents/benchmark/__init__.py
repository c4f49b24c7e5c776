"""Plays policies on the same seeded games, and reports on them: `castle benchmark` and `castle_agents.evaluate`."""
