# For any solved task: `castle train task --set game.pack=spoils`. The pack's own party plays.
format: 1
seed: 0
steps: 8_000_000

game:
  pack: guardroom

network:
  policy: [64, 64]
  value: [64, 64]

ppo:
  num_envs: 1024
  rollout_steps: 32
  batch_size: 2048
  epochs: 2
  learning_rate: {start: 3e-3, end: 0}
  entropy: {start: 0.1, end: 0.003, shape: geometric}
  gae_lambda: 0.7

progress_reward: {start: 1, end: 0, until: 0.5}

evaluation:
  every: 2_000_000
  episodes: 10_000
