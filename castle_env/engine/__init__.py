"""The rules, written once and compiled with Numba. Private: use the envs."""
