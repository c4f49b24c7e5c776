# Nested tests in which passing is the worse outcome, with a payment and a discard between the rollers.
format: 1
name: Bitter success
castle: {chapters: 0, health: 3}
items:
  - {name: Tooth, effect: reroll}
  - {name: Cobble, effect: strike, trait: might}
  - {name: Cask, hands: 2, effect: heal, amount: 2}
start: {name: Cell, steps: [{draw: 3}]}
bosses:
  - name: Boss
    steps:
      - test:
          who: all
          need: [cunning, double]
          attempts: 2
          success:
            - test: {who: others, need: [might], failure: [{damage: {who: roller, amount: 2}}]}
            - damage: {who: roller, amount: 1}
          failure:
            - choice:
                - {label: Pay, pay: true}
                - {label: Refuse, steps: [{discard: {who: roller}}, {damage: {who: you, amount: 1}}]}
      - damage: {who: chosen, amount: 2}
