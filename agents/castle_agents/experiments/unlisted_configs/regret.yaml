# PPO for two prisoners, paid minus the expert's regret in place of the escape. Taught by a judge.
steps: 1_100_000
threads: 2

game:
  pack: standard
  num_players: 2

reward: regret

network:
  seat_encoder: {table: 96, seat: 48}
  policy: []
  value: [64]

ppo:
  num_envs: 2048
  rollout_steps: 4
  batch_size: 1024
  learning_rate: {start: 8e-3, end: 0}
  entropy: {start: 0.05, end: 0.003, shape: geometric}
  gamma: 0    # the judge has looked ahead already, so each decision answers for its own regret alone
  gae_lambda: 0.9
  value_weight: 1

evaluation:
  every: 1_100_000
  episodes: 1000
