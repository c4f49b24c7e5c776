# Two prisoners, taught by the expert, in about the time that `quick` takes.
format: 1
seed: 0
steps: 1_500_000
threads: 2

game:
  version: dark_castle_v1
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
