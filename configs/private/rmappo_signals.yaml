# Recurrent MAPPO with four symbols to agree on.
format: 1
seed: 0
steps: 10_000_000

game: {version: private, num_players: 3, signals: 4}
multi_agent: {critic: state, memory: gru}

network:
  policy: [128, 128]
  value: [128, 128]

ppo:
  num_envs: 512
  rollout_steps: 32
  batch_size: 2048
  epochs: 1
  optimizer: soap
  learning_rate: {start: 3e-3, end: 0}
  entropy: {start: 0.04, end: 0.003, shape: geometric}
  gae_lambda: 0.8
  value_weight: 5

evaluation:
  every: 1_000_000
  episodes: 1000
