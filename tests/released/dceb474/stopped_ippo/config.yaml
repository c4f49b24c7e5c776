format: 1
seed: 0
steps: 16384
game:
  version: dark_castle_v0
  pack: pack.yaml
  num_players: null
  characters: [Smith, Tailor]
  health: null
  chapters: null
  signals: null
evaluation:
  every: 4096
  episodes: 50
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
  policy: [3]
  value: [2]
  activation: tanh
start_from: null
ppo:
  num_envs: 64
  rollout_steps: 32
  batch_size: 1024
  epochs: 1
  learning_rate: 0.001
  entropy: 0.01
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.9
  value_weight: 0.5
  max_grad_norm: 0.5
  optimizer: adam
  value_lambda: null
progress_reward: 1.0
curriculum:
  extra_health: 0.0
  chapters: null
multi_agent:
  critic: own
  memory: none
  memory_size: 64
  networks: per_seat
