# For any solved task: `castle train task --set game.pack=spoils`. The pack's own party plays.
steps: 20_000_000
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
  batch_size: 2048
  learning_rate: {start: 1e-2, end: 0}
  entropy: {start: 0.3, end: 0.005, shape: geometric}
  gae_lambda: 0.8
  value_lambda: 0.9
  value_weight: 10

progress_reward: {start: 1, end: 0, until: 0.25}

evaluation:
  every: 4_000_000
  episodes: 10_000
