format: 1
seed: 0
steps: 98304
game:
  version: dark_castle_v0
  pack: pack.yaml
  num_players: null
  characters: null
  health: null
  chapters: null
  signals: null
evaluation:
  every: 1000000
  episodes: 2000
  seed: 0
  judge: auto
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
  policy: [2]
  speaker: null
  value: [2]
  activation: relu
start_from: null
ppo:
  num_envs: 512
  rollout_steps: 64
  batch_size: 2048
  epochs: 2
  learning_rate: 0.001
  entropy: 0.01
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.9
  value_weight: 0.5
  max_grad_norm: 0.5
  optimizer: adam
  value_lambda: null
  keep: 1.0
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
