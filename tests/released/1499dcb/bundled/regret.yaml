format: 1
seed: 0
steps: 1100000
game:
  version: dark_castle_v1
  pack: standard
  num_players: [2]
  characters: null
  health: null
  chapters: null
  signals: null
evaluation:
  every: 1100000
  episodes: 1000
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
  value: [64]
  activation: relu
start_from: null
ppo:
  num_envs: 2048
  rollout_steps: 4
  batch_size: 1024
  epochs: 1
  learning_rate:
    start: 0.008
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy:
    start: 0.05
    end: 0.003
    after: 0.0
    until: 1.0
    shape: geometric
  clip: 0.2
  gamma: 0.0
  gae_lambda: 0.9
  value_weight: 1.0
  max_grad_norm: 0.5
  optimizer: soap
  value_lambda: null
  keep: 0.5
  target_kl: null
progress_reward: 0.0
reward: regret
judge: auto
losses: {}
curriculum:
  extra_health: 0.0
  chapters: null
teammates: null
variation:
  share: 0.0
  packs: 2
  nudge: 0.3
  invent: 0.0
  renew_every: 8
env:
  kind: vector
  wrappers: []
