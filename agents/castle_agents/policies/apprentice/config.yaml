# The first stage of the built-in `apprentice` of the open game, which `second_stage.yaml` goes on from. The shipped one
# was dealt 24 altered copies of `standard`, for which these generated packs stand in.
extends: imitate
steps: 21_000_000

game:
  pack: [standard, "generated:0-23"]
  num_players: [1, 2, 3, 4]

network:
  seat_encoder: {table: 128, seat: 64}
  policy: [128]

imitation:
  num_envs: 2048
  buffer_size: 1_200_000
  reuse: 4
  batch_size: 2048
  learning_rate: {start: 6e-3, end: 0, after: 0.05}
  cross_entropy: {start: 1.0, end: 0.2}

evaluation:
  every: 3_000_000
  episodes: 2000
  pack: standard
