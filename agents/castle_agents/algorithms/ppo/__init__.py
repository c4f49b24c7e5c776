"""Masked PPO on the compiled batch. `trainer` makes an update, from the rollout and the learning in `fast_ppo`."""
