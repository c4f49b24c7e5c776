# Ray RLlib on the smallest solved task, in about 2 minutes. Needs the `ray` extra; docs/cluster.md has the rest.
steps: 120_000

rllib:
  policies: shared  # or per_seat
  runners: 1
  address: null  # a local Ray; give `auto` or HOST:PORT to join a cluster

game:
  pack: guardroom

network:
  policy: [64, 64]
  value: [64, 64]

ppo:
  num_envs: 32
  rollout_steps: 64
  batch_size: 256
  epochs: 4
  learning_rate: {start: 2e-3, end: 0}

evaluation:
  every: 20_000
  episodes: 2000
