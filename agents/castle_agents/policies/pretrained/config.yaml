format: 1
seed: 3
steps: 300000000
game:
  version: dark_castle_v0
  pack: standard
  num_players: [1, 2, 3, 4]
  characters: null
  health: null
  chapters: null
network:
  seat_encoder:
    table: 96
    seat: 48
  shared: []
  policy: []
  value: [64]
  activation: relu
start_from: first_stage  # the run of first_stage.yaml
ppo:
  num_envs: 8192
  rollout_steps: 8
  batch_size: 16384
  epochs: 1
  keep: 0.5
  optimizer: soap
  learning_rate:
    start: 0.005
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  entropy:
    start: 0.008
    end: 0.0015
    after: 0.0
    until: 1.0
    shape: geometric
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.7
  value_lambda: 0.85
  value_weight: 30.0
  max_grad_norm: 0.5
  target_kl: null
progress_reward: 0.0
curriculum:
  extra_health: 0.0
  chapters: null
variation:
  share: 0.4
  packs: 4
  nudge: 0.3
  invent: 0.7
  renew_every: 3
teammates: null
env:
  kind: vector
  wrappers: []
rllib: null
evaluation:
  every: 20000000
  episodes: 12000
  seed: 0
checkpoint_seconds: 60.0
device: cpu
threads: 2
precision: auto
