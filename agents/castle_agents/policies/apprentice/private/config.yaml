# Makes the built-in `apprentice` of the private game.
extends: private/imitate
steps: 5_600_000

network:
  seat_encoder: {table: 128, seat: 64}
  policy: [128]
  speaker: [64, 64]

imitation:
  num_envs: 2048
  buffer_size: 600_000
  batch_size: 2048
  learning_rate: {start: 6e-3, end: 0, after: 0.05}

evaluation:
  every: 5_600_000
