# A first agent for two prisoners, in a minute or two on two cores.
steps: 10_000_000
threads: 2

game:
  pack: standard
  num_players: 2

network:
  shared: [128]
  policy: [128]
  value: [128]

ppo:
  num_envs: 4096
  rollout_steps: 8
  batch_size: 2048
  learning_rate: {start: 5e-3, end: 0}
  entropy: {start: 0.03, end: 0.003, shape: geometric}
  gae_lambda: 0.8
  value_lambda: 0.8
  value_weight: 5

evaluation:
  every: 2_000_000
  episodes: 2000
