format: 1
seed: 0
steps: 4000000
game:
  version: dark_castle_private_v0
  pack: standard
  num_players: [3]
  characters: null
  health: null
  chapters: null
  signals: 0
evaluation:
  every: 4000000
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
    table: 128
    seat: 64
  shared: []
  memory: null
  policy: [128]
  speaker: null
  value: [128, 128]
  activation: relu
start_from: null
teammates: null
imitation:
  judge: expert
  num_envs: 2048
  rollout_steps: 8
  explore: 0.3
  label_confident: 0.25
  buffer_size: 600000
  reuse: 3.0
  batch_size: 2048
  optimizer: soap
  learning_rate:
    start: 0.006
    end: 0.0
    after: 0.05
    until: 1.0
    shape: linear
  entropy:
    start: 0.003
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
