# One policy for every party size: the default recipe, for longer.
steps: 100_000_000

game:
  num_players: [1, 2, 3, 4]

network:
  seat_encoder: {table: 96, seat: 48}
  policy: []
  value: [64]

evaluation:
  every: 5_000_000
  episodes: 4000
