format: 1
seed: 0
steps: 1024
game:
  version: dark_castle_private_v0
  pack: pack.yaml
  num_players: null
  characters: [Smith, Tailor]
  health: null
  chapters: null
  signals: 2
evaluation:
  every: 512
  episodes: 20
  seed: 0
  judge: none
callbacks: []
checkpoint_seconds: 60.0
device: cpu
threads: 1
precision: float32
network:
  module: null
  seat_encoder: null
  shared: []
  memory: null
  policy: [2]
  speaker: [2]
  value: [2]
  activation: tanh
start_from: null
ppo:
  num_envs: 32
  rollout_steps: 8
  batch_size: 128
  epochs: 1
  learning_rate:
    start: 0.01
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
  optimizer: adam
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
  normalize_advantages: choices
  normalize_values: true
  separate_optimizers: true
