# One second chance can lead to the other, and a reroll back to either.
format: 1
name: Two chances
castle: {chapters: 0, health: 5}
items:
  - {name: Knuckles, effect: second_chance, trait: might}
  - {name: Cord, effect: second_chance, trait: wisdom}
  - {name: Tooth, effect: reroll}
start: {name: Cell, steps: [{draw: 3}]}
bosses:
  - {name: Boss, steps: [{fight: {dice: [cunning, cunning, wisdom], attack: 2, rest: false}}]}
