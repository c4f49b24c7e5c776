format: 1
seed: 0
steps: 1500000
game:
  version: dark_castle_v1
  pack: standard
  num_players: [2]
  characters: null
  health: null
  chapters: null
  signals: null
evaluation:
  every: 1500000
  episodes: 2000
  seed: 0
  judge: auto
callbacks: []
checkpoint_seconds: 60.0
device: cpu
threads: 2
precision: auto
network:
  module: null
  seat_encoder:
    table: 96
    seat: 48
  shared: []
  memory: null
  policy: []
  speaker: null
  value: [128, 128]
  activation: relu
start_from: null
teammates: null
imitation:
  judge: expert
  num_envs: 1024
  rollout_steps: 8
  explore: 0.3
  label_confident: 0.25
  buffer_size: 400000
  reuse: 3.0
  batch_size: 1024
  optimizer: soap
  learning_rate:
    start: 0.008
    end: 0.0
    after: 0.1
    until: 1.0
    shape: linear
  entropy:
    start: 0.003
    end: 0.0003
    after: 0.0
    until: 1.0
    shape: geometric
  cross_entropy:
    start: 1.0
    end: 0.3
    after: 0.0
    until: 1.0
    shape: linear
  copy_symbols: 0.003
  guess_health: 0.003
  max_grad_norm: 1.0
  varied_cards: null
