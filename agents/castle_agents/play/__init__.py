"""People and policies at one table, in the terminal."""
