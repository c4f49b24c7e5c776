# For any solved task: `castle train task --set game.pack=spoils`. The pack's own party plays.
format: 1
seed: 0
steps: 8_000_000
threads: 2

game:
  pack: guardroom

network:
  seat_encoder: {table: 64, seat: 48}
  policy: []
  value: [64]

ppo:
  num_envs: 2048
  rollout_steps: 8
  keep: 0.5
  batch_size: 4096
  epochs: 1
  optimizer: soap
  learning_rate: {start: 1.5e-2, end: 0}
  entropy: {start: 0.1, end: 0.003, shape: geometric}
  gae_lambda: 0.7
  value_lambda: 0.85
  value_weight: 10

progress_reward: {start: 1, end: 0, until: 0.5}

evaluation:
  every: 2_000_000
  episodes: 10_000
