# One policy for every party size.
format: 1
seed: 0
steps: 100_000_000
threads: 2

game:
  pack: standard
  num_players: [1, 2, 3, 4]

network:
  seat_encoder: {table: 96, seat: 48}
  policy: []
  value: [64]

ppo:
  num_envs: 4096
  rollout_steps: 8
  keep: 0.5
  batch_size: 8192
  epochs: 1
  optimizer: soap
  learning_rate: {start: 8e-3, end: 0}
  entropy: {start: 0.03, end: 0.003, shape: geometric}
  gae_lambda: 0.7
  value_lambda: 0.85
  value_weight: 30

# Cleared cards show the way at first; in the end only the escape counts.
progress_reward: {start: 2, end: 0, until: 0.6}

variation:
  share: 0.25
  packs: 2
  invent: 0.7
  renew_every: 8

evaluation:
  every: 5_000_000
  episodes: 4000
