format: 1
seed: 0
steps: 10000000
game:
  version: dark_castle_v0
  pack: standard
  num_players: [2]
  characters: null
  health: null
  chapters: null
  signals: null
evaluation:
  every: 2000000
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
  seat_encoder: null
  shared: [128]
  memory: null
  policy: [128]
  speaker: null
  value: [128]
  activation: relu
start_from: null
ppo:
  num_envs: 4096
  rollout_steps: 8
  batch_size: 2048
  epochs: 1
  learning_rate:
    start: 0.005
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy:
    start: 0.03
    end: 0.003
    after: 0.0
    until: 1.0
    shape: geometric
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.8
  value_weight: 5.0
  max_grad_norm: 0.5
  optimizer: soap
  value_lambda: null
  keep: 0.5
  target_kl: null
progress_reward: 1.0
reward: win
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
