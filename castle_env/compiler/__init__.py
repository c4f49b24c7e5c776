"""How this project uses Numba: its decorators, its cache, vector operations and threads. No rule lives here."""
