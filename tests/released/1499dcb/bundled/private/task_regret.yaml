format: 1
seed: 0
steps: 400000
game:
  version: dark_castle_private_v0
  pack: guardroom
  num_players: null
  characters: [Smith, Tailor]
  health: null
  chapters: null
  signals: 5
evaluation:
  every: 400000
  episodes: 500
  seed: 0
  judge: none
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
  speaker: [32]
  value: [64]
  activation: relu
start_from: null
ppo:
  num_envs: 1024
  rollout_steps: 8
  batch_size: 1024
  epochs: 1
  learning_rate:
    start: 0.008
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy:
    start: 0.3
    end: 0.005
    after: 0.0
    until: 1.0
    shape: geometric
  clip: 0.2
  gamma: 0.6
  gae_lambda: 0.5
  value_weight: 1.0
  max_grad_norm: 0.5
  optimizer: soap
  value_lambda: null
progress_reward: 0.0
reward: regret
judge: solver
losses: {}
curriculum:
  extra_health: 0.0
  chapters: null
multi_agent:
  critic: state
  memory: none
  memory_size: 64
  networks: shared
  normalize_advantages: steps
  normalize_values: false
  separate_optimizers: false
