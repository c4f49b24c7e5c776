# Three prisoners with four symbols, taught as a team by the expert, in a few minutes on two cores.
steps: 2_000_000
threads: 2

game:
  version: private
  num_players: 3
  signals: 4

network:
  seat_encoder: {table: 96, seat: 48}
  policy: []
  speaker: [64]

imitation:
  judge: expert
  # The judge's choice hangs on what a seat cannot see, so only the expected cost is left at the end.
  cross_entropy: {start: 0.5, end: 0, until: 0.7}

evaluation:
  every: 1_000_000
  episodes: 2000
