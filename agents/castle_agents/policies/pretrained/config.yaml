format: 1
seed: 0
steps: 140000000
game:
  pack: standard
  num_players: [1, 2, 3, 4]
  characters: null
  health: null
  chapters: null
network:
  seat_encoder:
    table: 96
    seat: 64
  shared: []
  policy: []
  value: []
  activation: relu
start_from: null
ppo:
  num_envs: 2048
  rollout_steps: 32
  batch_size: 4096
  epochs: 2
  learning_rate:
    start: 0.003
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
  gae_lambda: 0.75
  value_weight: 2.0
  max_grad_norm: 0.5
  target_kl: null
progress_reward:
  start: 0.5
  end: 0.0
  after: 0.0
  until: 0.8
  shape: linear
curriculum:
  extra_health: 0.0
  chapters: null
variation:
  share: 0.25
  packs: 1
  nudge: 0.3
  renew_every: 4
teammates: null
env:
  kind: vector
  wrappers: []
rllib: null
evaluation:
  every: 5000000
  episodes: 8000
  seed: 0
checkpoint_seconds: 60.0
device: cpu
threads: 1
precision: auto
