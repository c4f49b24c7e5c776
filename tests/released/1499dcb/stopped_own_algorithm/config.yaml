format: 1
seed: 0
steps: 1024
game:
  version: dark_castle_v1
  pack: pack.yaml
  num_players: null
  characters: [Smith, Tailor]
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
algorithm:
  name: own_code:Greedy
  arguments:
    num_envs: 256
    learning_rate: 0.003
