"""A run's config, folder, logs, checkpoints and loop, whatever the algorithm."""
