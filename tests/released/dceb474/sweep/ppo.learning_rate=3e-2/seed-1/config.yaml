format: 1
seed: 1
steps: 2048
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
  shared: [2]
  policy: []
  value: []
  activation: relu
start_from: null
ppo:
  num_envs: 64
  rollout_steps: 32
  batch_size: 1024
  epochs: 1
  learning_rate: 0.03
  entropy: 0.01
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.9
  value_weight: 0.5
  max_grad_norm: 0.5
  optimizer: adam
  value_lambda: null
  keep: 1.0
  target_kl: null
progress_reward: 1.0
curriculum:
  extra_health: 0.0
  chapters: null
variation:
  share: 0.0
  packs: 2
  nudge: 0.3
  invent: 0.0
  renew_every: 8
teammates: null
env:
  kind: vector
  wrappers: []
