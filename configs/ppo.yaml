# One policy for every party size.
format: 1
seed: 0
steps: 140_000_000
threads: 2  # set it to 1 where anything else runs: two threads that wait for each other are far slower than one

game:
  pack: standard
  num_players: [1, 2, 3, 4]

network:
  seat_encoder: {table: 96, seat: 64}
  policy: []
  value: []

ppo:
  num_envs: 2048
  rollout_steps: 32
  batch_size: 4096
  epochs: 2
  learning_rate: {start: 3e-3, end: 0}
  entropy: {start: 0.03, end: 0.003, shape: geometric}
  gae_lambda: 0.75
  value_weight: 2

# Cleared cards show the way at first; in the end only the escape counts.
progress_reward: {start: 0.5, end: 0, until: 0.8}

variation:
  share: 0.25
  packs: 1
  renew_every: 4

evaluation:
  every: 5_000_000
  episodes: 8000
