format: 1
seed: 0
steps: 20000000
game:
  version: dark_castle_private_v0
  pack: standard
  num_players: [3]
  characters: null
  health: null
  chapters: null
  signals: 0
evaluation:
  every: 2000000
  episodes: 1000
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
  policy: [128, 128]
  speaker: null
  value: [128, 128]
  activation: relu
start_from: null
ppo:
  num_envs: 512
  rollout_steps: 32
  batch_size: 2048
  epochs: 1
  learning_rate:
    start: 0.003
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy:
    start: 0.04
    end: 0.003
    after: 0.0
    until: 1.0
    shape: geometric
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.8
  value_weight: 5.0
  max_grad_norm: 0.5
  optimizer: soap
  value_lambda: null
progress_reward: 1.0
reward: win
judge: auto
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
