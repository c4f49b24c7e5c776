format: 1
seed: 0
steps: 120000
game:
  version: dark_castle_v0
  pack: guardroom
  num_players: null
  characters: [Smith, Tailor]
  health: null
  chapters: null
  signals: null
evaluation:
  every: 20000
  episodes: 2000
  seed: 0
  judge: auto
callbacks: []
checkpoint_seconds: 60.0
device: cpu
threads: 1
precision: auto
network:
  module: null
  seat_encoder: null
  shared: []
  memory: null
  policy: [64, 64]
  speaker: null
  value: [64, 64]
  activation: relu
start_from: null
ppo:
  num_envs: 32
  rollout_steps: 64
  batch_size: 256
  epochs: 4
  learning_rate:
    start: 0.002
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy: 0.01
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.9
  value_weight: 0.5
  max_grad_norm: 0.5
progress_reward: 1.0
rllib:
  policies: shared
  runners: 1
  address: null
env:
  kind: pettingzoo
