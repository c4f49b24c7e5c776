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
  value: [128, 128]
  activation: relu
start_from: null
teammates: null
imitation:
  judge: solver
  num_envs: 1024
  rollout_steps: 4
  explore: 0.3
  label_confident: 0.25
  buffer_size: 100000
  reuse: 3.0
  batch_size: 512
  optimizer: soap
  learning_rate:
    start: 0.008
    end: 0.0
    after: 0.1
    until: 1.0
    shape: linear
  entropy:
    start: 0.05
    end: 0.0003
    after: 0.0
    until: 1.0
    shape: geometric
  cross_entropy:
    start: 0.5
    end: 0.0
    after: 0.0
    until: 0.7
    shape: linear
  copy_symbols: 0.003
  guess_health: 0.003
  max_grad_norm: 1.0
  varied_cards: null
