# One seat with memory, taught by the expert beside the training set of partners. It makes the built-in `newcomer`.
steps: 4_000_000
threads: 2
start_from: apprentice

game: {version: private, num_players: 3, signals: 4}

teammates:
  policies: [partners/train]
  seat: any

network:
  seat_encoder: {table: 128, seat: 64}
  memory: 128
  policy: [128]

imitation:
  judge: expert
  num_envs: 2048
  buffer_size: 1_000_000
  batch_size: 2048
  learning_rate: {start: 4e-3, end: 0, after: 0.3}
  cross_entropy: {start: 0.5, end: 0, until: 0.7}

evaluation:
  every: 4_000_000
  episodes: 4000
