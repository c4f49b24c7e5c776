"""Loads configs, and carries out their seeds, sweeps and jobs."""
