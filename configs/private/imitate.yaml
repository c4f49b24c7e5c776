# Three prisoners with four symbols, taught as a team by the expert, in a few minutes on two cores.
format: 1
seed: 0
steps: 3_000_000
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

evaluation:
  every: 1_000_000
  episodes: 2000
