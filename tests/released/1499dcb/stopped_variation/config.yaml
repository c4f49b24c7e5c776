format: 1
seed: 0
steps: 1024
game:
  version: dark_castle_v1
  pack: pack.yaml
  num_players: [2, 3]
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
  shared: [2]
  memory: null
  policy: []
  speaker: null
  value: []
  activation: relu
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
  keep: 0.5
  target_kl: null
progress_reward:
  start: 2.0
  end: 0.0
  after: 0.0
  until: 0.9
  shape: linear
reward: win
judge: auto
losses: {}
curriculum:
  extra_health: 0.0
  chapters: null
teammates: null
variation:
  share: 0.5
  packs: 2
  nudge: 0.3
  invent: 0.7
  renew_every: 1
env:
  kind: vector
  wrappers: []
