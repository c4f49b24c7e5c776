# A double mends in the last round too, even someone outside the fight, so a roll is worth changing after the kill.
format: 1
name: Last mend
castle: {chapters: 0, health: 3}
items:
  - {name: Leeches, effect: mend, amount: 2}
  - {name: Tooth, effect: reroll}
  - {name: Knuckles, effect: second_chance, trait: might}
start: {name: Cell, steps: [{draw: 3}, {damage: {who: others, amount: 2}}]}
bosses:
  - name: Boss
    steps:
      - fight: {who: chosen, dice: [might], attack: 2, shields: false}
      - fight: {dice: [cunning], attack: 1, rest: false}
      - damage: {who: all, amount: 1}
