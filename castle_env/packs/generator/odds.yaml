# Frozen: any change here, even to the order of a table, changes the packs.
# A table gives each value's weight. The value ~ leaves a key at the format's default.

generated:
  party: []
  castle.chapters: {8: 1, 9: 1, 10: 2, 11: 2, 12: 3, 13: 3, 14: 3, 15: 5, 16: 3, 17: 2, 18: 2, 19: 1, 20: 1}
  castle.shuffle: {~: 15, false: 1}
  kinds of chapter: {30: 1, 33: 1, 36: 1, 39: 1, 42: 1, 45: 1}
  chapter.copies: {~: 24, 2: 2, 3: 1}
  bosses: {1: 1, 2: 2, 3: 4, 4: 2}
  item cards: {20: 1, 24: 1, 28: 1, 32: 1, 36: 1, 40: 1, 44: 1}
  start.draw: {0: 1, 1: 2, 2: 4, 3: 2, 4: 1}
  die.doubles: {1: 1, 2: 3, 3: 1}
  trait: {might: 1, cunning: 1, wisdom: 1}

  # Which steps fill each kind of list, and how many.
  main: {fight: 20, choice: 12, test: 10, tally: 3, damage: 3, heal: 1, draw: 1, discard: 1}
  before: {damage: 5, discard: 2, draw: 1, heal: 1, test: 2, fight: 1}
  before.count: {0: 10, 1: 1}
  after: {damage: 4, heal: 3, draw: 2, discard: 1, test: 2, fight: 1, choice: 1}
  after.count: {0: 32, 1: 4, 2: 1}
  prelude: {damage: 3, discard: 1, test: 3, tally: 1, choice: 3, fight: 2}
  prelude.count: {0: 5, 1: 4}
  prize: {heal: 8, draw: 10, test: 1, choice: 1}
  prize.count: {0: 16, 1: 14, 2: 1}
  penalty: {damage: 24, fight: 8, discard: 4, test: 1, choice: 1}
  penalty.count: {0: 1, 1: 16, 2: 2}
  shortfall: {damage: 10, discard: 1}
  shortfall.count: {0: 1, 1: 2}
  peril: {damage: 10, fight: 9, test: 8, discard: 2, tally: 1}
  peril.count: {1: 14, 2: 1}
  gift: {heal: 1, draw: 1}
  gift.count: {1: 12, 2: 1}

  choice.mood: {perils: 5, bargains: 3, gifts: 1}
  choice.options: {2: 10, 3: 5, 4: 1}
  option.pay: {false: 3, true: 1}

  falls on roller: {true: 3, false: 1}
  falls on bystanders: {true: 1, false: 1}
  damage.who: {you: 4, all: 4, chosen: 2, others: 1}
  damage to one: {1: 2, 2: 5, 3: 6, 4: 4, 5: 2, 6: 1}
  damage to many: {1: 5, 2: 5, 3: 1}
  heal.who: {you: 3, all: 3, chosen: 3, others: 1}
  heal to one: {1: 2, 2: 5, 3: 4, 4: 2, 5: 1, 6: 1}
  heal to many: {1: 8, 2: 4, 3: 1}
  draw: {1: 20, 2: 10, 3: 3, 4: 1}
  discard.who: {you: 4, all: 2, chosen: 2, others: 1}
  discard.random: {~: 2, true: 1}
  discard.penalty: {~: 8, 1: 1, 2: 2, 3: 1, 4: 1}

  test.who: {you: 5, all: 3, chosen: 2, others: 1}
  test.attempts: {~: 14, 2: 6, 3: 2, 4: 1}
  test.need:
    {might: 4, cunning: 4, wisdom: 4, double: 2, might double: 2, cunning double: 2, wisdom double: 2,
     might cunning: 1, might wisdom: 1, cunning wisdom: 1}
  tally.who: {all: 5, others: 2, you: 1, chosen: 2}
  tally.per_player: {~: 1, 1: 2}
  tally.count: {1: 3, 2: 3, 3: 1}
  tally.attempts: {~: 1, 2: 3, 3: 4, 4: 2, 5: 1}

  fight.who: {all: 20, you: 3, chosen: 3, others: 2, champion: 2}
  fight.rest: {~: 2, false: 1}
  fight.shields: {~: 4, false: 1}
  fight.target: {~: 10, weakest: 1}
  fight.revive: {~: 40, might: 1, cunning: 1, wisdom: 1}
  dice match: {true: 1, false: 2}

  # A melee is for several prisoners and a duel for one. A scuffle may come once for each who fails a test.
  melee.dice: {1: 1, 2: 4, 3: 7, 4: 5, 5: 3, 6: 1}
  melee.per_player: {~: 10, 1: 10, 2: 1}
  melee.attack: {1: 3, 2: 7, 3: 7, 4: 3, 5: 1}
  melee.loot: {0: 8, ~: 16, 2: 3, 3: 1}
  melee.most harm: {4: 1, 6: 2, 8: 1}
  duel.dice: {1: 3, 2: 5, 3: 2}
  duel.per_player: {~: 20, 1: 1}
  duel.attack: {1: 2, 2: 5, 3: 3, 4: 1}
  duel.loot: {0: 3, ~: 6, 2: 1}
  duel.most harm: {5: 1, 7: 2, 9: 1}
  scuffle.dice: {1: 4, 2: 1}
  scuffle.per_player: {~: 1}
  scuffle.attack: {1: 2, 2: 1}
  scuffle.loot: {0: 6, ~: 1}
  scuffle.most harm: {4: 1}
  boss.who: {all: 12, champion: 1}
  boss.ways: {1: 8, 2: 1}
  boss.dice: {5: 1, 6: 2, 7: 3, 8: 3, 9: 2, 10: 2, 12: 1}
  boss.per_player: {~: 6, 1: 4, 2: 1}
  boss.attack: {2: 3, 3: 5, 4: 3, 5: 1, 6: 1}
  boss.loot: {0: 1}
  boss.most harm: {8: 1, 11: 2, 14: 1}

  effect:
    {heal: 8, ward: 4, strike: 6, reroll: 4, transmute: 2, armour: 1, extra_die: 1, echo: 1, second_chance: 2, mend: 1}
  heal.amount: {1: 2, 2: 6, 3: 5, 4: 3, 5: 1, 6: 1, 8: 1}
  armour.amount: {1: 8, 2: 3, 3: 1}
  mend.amount: {1: 8, 2: 3, 3: 1}
  heal.hands: {1: 8, 2: 1}
  ward.hands: {1: 12, 2: 1}
  strike.hands: {1: 20, 2: 1}
  reroll.hands: {1: 20, 2: 1}
  transmute.hands: {1: 20, 2: 1}
  armour.hands: {1: 1, 2: 1}
  extra_die.hands: {1: 1, 2: 1}
  echo.hands: {1: 1, 2: 2}
  second_chance.hands: {1: 8, 2: 1}
  mend.hands: {1: 2, 2: 1}

# These take the place of the tables above. With so few cards, one extreme card or item would decide the game.
generated-small:
  party: [Chandler, Drover]
  castle.chapters: {3: 2, 4: 2, 5: 1}
  castle.shuffle: {~: 1, false: 1}
  kinds of chapter: {3: 2, 4: 1}
  chapter.copies: {~: 1}
  bosses: {1: 1, 2: 1}
  item cards: {2: 1, 3: 1}
  start.draw: {1: 1, 2: 2}
  die.doubles: {2: 1}
  after.count: {0: 12, 1: 1}
  prelude.count: {0: 3, 1: 1}
  damage to one: {1: 3, 2: 5, 3: 2}
  damage to many: {1: 3, 2: 1}
  heal to one: {1: 2, 2: 3, 3: 1}
  heal to many: {1: 1}
  draw: {1: 4, 2: 1}
  discard.penalty: {~: 4, 1: 1, 2: 1}
  tally.attempts: {~: 1, 2: 3, 3: 2}
  fight.rest: {~: 1, false: 1}
  dice match: {false: 1}
  melee.dice: {1: 1, 2: 4, 3: 3}
  melee.per_player: {~: 4, 1: 1}
  melee.attack: {1: 1, 2: 4, 3: 2}
  melee.loot: {0: 1, ~: 1}
  melee.most harm: {3: 2, 4: 1}
  duel.dice: {1: 3, 2: 2}
  duel.most harm: {3: 1, 4: 2}
  boss.dice: {3: 3, 4: 3, 5: 1}
  boss.per_player: {~: 5, 1: 1}
  boss.most harm: {4: 2, 5: 1}
  heal.amount: {1: 1, 2: 3, 3: 2}
  armour.amount: {1: 1}
  mend.amount: {1: 2, 2: 1}

# The checksums of the chapters and bosses of `unseen`.
held out: !!set
  {31467613, 68594126, 100190438, 396524954, 601214070, 735663558, 920200250, 1013315441, 1022552586, 1024959285,
   1307534239, 1380439706, 1456061671, 1488156095, 1605862937, 1698233252, 2003581823, 2091497676, 2184230487,
   2189885234, 2389490831, 2406682591, 2499540574, 2643817917, 2861380066, 2905507657, 3684845672, 4076254870,
   4196645406}
