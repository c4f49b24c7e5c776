"""PPO training: the config, the run's folder and the trainer."""
