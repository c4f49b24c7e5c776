# Makes the built-in `apprentice` of the open game. Nearly half of its games are dealt from altered copies of the pack,
# which is what carries over to other cards.
extends: imitate
steps: 21_000_000

game:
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
  varied_cards: {share: 0.45, packs: 24, renew_every: 21_000_000, fitting_rounds: 30}

evaluation:
  every: 3_000_000
  episodes: 2000
