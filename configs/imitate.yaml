# Two prisoners, taught by the expert, in about the time that `quick` takes.
steps: 1_500_000
threads: 2

game:
  pack: standard
  num_players: 2

network:
  seat_encoder: {table: 96, seat: 48}
  policy: []

imitation:
  judge: expert

evaluation:
  every: 1_500_000
  episodes: 2000
