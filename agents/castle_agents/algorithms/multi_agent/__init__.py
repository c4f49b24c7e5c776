"""Masked multi-agent PPO on the batched env: IPPO and MAPPO, with or without memory."""
