"""Playing a seeded series of games, and its statistics."""
