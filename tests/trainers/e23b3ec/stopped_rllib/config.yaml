format: 1
seed: 0
steps: 3000
game:
  pack: pack.yaml
  num_players: null
  characters: [Smith, Tailor]
  health: null
  chapters: null
network:
  seat_encoder: null
  shared: []
  policy: [2]
  value: [2]
  activation: relu
start_from: null
ppo:
  num_envs: 8
  rollout_steps: 32
  batch_size: 128
  epochs: 1
  keep: 1.0
  optimizer: adam
  learning_rate: 0.001
  entropy: 0.01
  clip: 0.2
  gamma: 1.0
  gae_lambda: 0.9
  value_lambda: null
  value_weight: 0.5
  max_grad_norm: 0.5
  target_kl: null
progress_reward: 1.0
curriculum:
  extra_health: 0.0
  chapters: null
variation:
  share: 0.0
  packs: 2
  nudge: 0.3
  invent: 0.0
  renew_every: 8
teammates: null
env:
  kind: pettingzoo
  wrappers: []
rllib:
  policies: per_seat
  runners: 1
  address: null
evaluation:
  every: 500
  episodes: 50
  seed: 0
checkpoint_seconds: 60.0
device: cpu
threads: 1
precision: auto
