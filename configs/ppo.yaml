# One policy for every party size, in about 30 minutes on 2 cores.
format: 1
seed: 0
steps: 200_000_000
threads: 2

game:
  pack: standard
  num_players: [1, 2, 3, 4]

network:
  shared: [256]
  policy: [128]
  value: [128]

ppo:
  num_envs: 2048
  rollout_steps: 64
  batch_size: 4096
  epochs: 2
  learning_rate: {start: 1e-3, end: 0}
  entropy: {start: 0.01, end: 0.0005, shape: geometric}
  gae_lambda: 0.9

# Cleared cards show the way at first; in the end only the escape counts.
progress_reward: {start: 1, end: 0, until: 0.6}

variation:
  share: 0.25

evaluation:
  every: 5_000_000
  episodes: 8000
