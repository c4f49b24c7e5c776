# The private game's `pretrained`: seed 0 of `private/rmappo_signals`, trained on.
format: 1
seed: 3
steps: 28_000_000
start_from: first_stage  # that run

game: {version: private, num_players: 3, signals: 4}
multi_agent: {critic: state, memory: gru}

network:
  policy: [128, 128]
  value: [128, 128]

ppo:
  num_envs: 1024
  rollout_steps: 24
  batch_size: 4096
  epochs: 1
  optimizer: soap
  learning_rate: {start: 2.5e-3, end: 0}
  entropy: {start: 0.015, end: 0.002, shape: geometric}
  gae_lambda: 0.7
  value_lambda: 0.85
  value_weight: 10

progress_reward: {start: 1, end: 0.25}

evaluation:
  every: 4_000_000
  episodes: 4000
