format: 1
seed: 0
steps: 1024
game:
  version: dark_castle_v0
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
  keep: 1.0
  target_kl: null
progress_reward: 1.0
reward: win
judge: auto
losses:
  own:
    name: own_code:Loss
    arguments: {}
    weight:
      start: 1.0
      end: 0.5
      after: 0.0
      until: 1.0
      shape: linear
curriculum:
  extra_health:
    start: 4.0
    end: 0.0
    after: 0.0
    until: 1.0
    shape: linear
  chapters: null
teammates: null
variation:
  share: 0.0
  packs: 2
  nudge: 0.3
  invent: 0.0
  renew_every: 8
env:
  kind: pettingzoo
  wrappers: ['own_code:Wrapper']
