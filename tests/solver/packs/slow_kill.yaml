# The weak foe is a place to rest, so it pays to drop the weapon and to reroll a hit.
format: 1
name: Slow kill
castle: {chapters: 1, health: 4}
items:
  - {name: Spade, effect: echo}
  - {name: Tooth, effect: reroll}
start: {name: Cell, steps: [{draw: 2}, {damage: {who: others, amount: 3}}]}
chapters:
  - {name: Rat, steps: [{fight: {dice: [wisdom, wisdom], attack: 1}}]}
bosses:
  - name: Boss
    steps: [{damage: {who: all, amount: 2}}, {fight: {who: chosen, dice: [might], attack: 1}}]
