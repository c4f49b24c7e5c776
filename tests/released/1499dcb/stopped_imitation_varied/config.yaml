format: 1
seed: 0
steps: 1024
game:
  version: dark_castle_v1
  pack: pack.yaml
  num_players: null
  characters: null
  health: null
  chapters: null
  signals: null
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
  speaker: null
  value: [128, 128]
  activation: relu
start_from: null
teammates: null
imitation:
  judge: expert
  num_envs: 32
  rollout_steps: 8
  explore: 0.3
  label_confident: 0.25
  buffer_size: 512
  reuse: 1.0
  batch_size: 128
  optimizer: adam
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
  varied_cards:
    share: 0.5
    packs: 2
    nudge: 0.3
    invent: 0.7
    renew_every: 512
    fitting_rounds: 0
