# A task that has been released never changes. To change one, add another with the same name and the next version.
# `game`, `teammates`, `steps` and `evaluation` are as in a training config.

- &large
  name: open-2
  version: 1
  about: Credit assignment under luck
  game: {version: dark_castle_v1, pack: standard, num_players: 2}
  steps: 20_000_000
  seeds: [0, 1, 2, 3, 4]
  evaluation: &curve {every: 1_000_000, early: 3, episodes: 1000, seed: 0, judge: none, keep: last}
  test: {episodes: 20_000, seed: 0, score: win_rate}
- <<: *large
  name: open-4
  game: {version: dark_castle_v1, pack: standard, num_players: 4}
- <<: *large
  name: silent-3
  about: Hidden information
  game: {version: dark_castle_private_v0, pack: standard, num_players: 3, signals: 0}
- <<: *large
  name: signals-3
  about: Learning a code
  game: {version: dark_castle_private_v0, pack: standard, num_players: 3, signals: 4}
- <<: *large
  name: strangers-3
  about: Ad-hoc teamwork
  game: {version: dark_castle_private_v0, pack: standard, num_players: 3, signals: 4}
  teammates: {policies: [partners/train], seat: any}
  test: {partners: test, episodes: 200, seed: 0, judge: expert, score: luck_adjusted}
- <<: *large
  name: generated-3
  about: Generalisation
  game: {version: dark_castle_v1, pack: "generated:train", num_players: 3}
  evaluation: {<<: *curve, pack: "generated:900000-900099"}
  test: {pack: "generated:test", episodes: 20_000, seed: 0, score: lead}

# The solved tasks. Each has its pack's own party.
- &solved
  <<: *large
  name: guardroom
  about: Resting
  game: {version: dark_castle_v1, pack: guardroom, characters: [Smith, Tailor]}
  steps: 2_000_000
  evaluation: {<<: *curve, every: 200_000, early: 1}
  test: {episodes: 2000, seed: 0, judge: solver, score: regret}
- <<: *solved
  name: forked_stair
  about: Choosing
  game: {version: dark_castle_v1, pack: forked_stair, characters: [Miller]}
- <<: *solved
  name: blind_corners
  about: Turning
  game: {version: dark_castle_v1, pack: blind_corners, characters: [Cook, Tanner]}
- <<: *solved
  name: last_match
  about: Using items
  game: {version: dark_castle_v1, pack: last_match, characters: [Abbot]}
- <<: *solved
  name: spoils
  about: Giving items
  game: {version: dark_castle_v1, pack: spoils, characters: [Smith, Tailor]}
- <<: *solved
  name: chain_gang
  about: Resting and turning
  game: {version: dark_castle_v1, pack: chain_gang, characters: [Cook, Tailor, Abbot]}
- <<: *solved
  name: short_straws
  about: Choosing and turning
  game: {version: dark_castle_v1, pack: short_straws, characters: [Smith, Miller, Tanner, Tailor]}
- <<: *solved
  name: pest_house
  about: Resting and items
  game: {version: dark_castle_v1, pack: pest_house, characters: [Miller, Abbot]}
- <<: *solved
  name: bone_ladder
  about: Tallies and tricks
  game: {version: dark_castle_v1, pack: bone_ladder, characters: [Smith, Tailor]}
- <<: *solved
  name: long_night
  about: A long castle
  game: {version: dark_castle_v1, pack: long_night, characters: [Cook, Tanner]}

# The team tasks, on which a private team is proven to meet the open game's optimum.
- &team
  <<: *solved
  name: tap_code
  about: A code of one bit
  game: {version: dark_castle_private_v0, pack: tap_code, characters: [Hewer, Clerk], signals: 2}
  steps: 1_000_000
  evaluation: {<<: *curve, every: 100_000, early: 1}
- <<: *team
  name: team-guardroom
  about: A code for two
  game: {version: dark_castle_private_v0, pack: guardroom, characters: [Smith, Tailor], signals: 5}
- <<: *team
  name: team-chain_gang
  about: A code for three
  game: {version: dark_castle_private_v0, pack: chain_gang, characters: [Cook, Tailor, Abbot], signals: 6}
- <<: *team
  name: team-blind_corners
  about: Memory for two
  game: {version: dark_castle_private_v0, pack: blind_corners, characters: [Cook, Tanner], signals: 0}
- <<: *team
  name: team-short_straws
  about: Memory for four
  game: {version: dark_castle_private_v0, pack: short_straws, characters: [Smith, Miller, Tanner, Tailor], signals: 0}
