# A first agent for two prisoners, in about 3 minutes on one core.
format: 1
seed: 0
steps: 8_000_000

game:
  pack: standard
  num_players: 2

network:
  shared: [128]
  policy: [128]
  value: [128]

ppo:
  num_envs: 512
  rollout_steps: 64
  keep: 0.5
  batch_size: 2048
  epochs: 1
  optimizer: soap
  learning_rate: {start: 4e-3, end: 0}
  entropy: {start: 0.03, end: 0.003, shape: geometric}
  gae_lambda: 0.8
  value_weight: 5

evaluation:
  every: 2_000_000
  episodes: 2000
