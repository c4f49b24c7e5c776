format: 1
name: The Bell Tower (draft)
castle: {chapters: 5, health: 10}
items:
  - {name: Pigeon egg, effect: heal, amount: 2, copies: 4}
  - {name: Roof slate, effect: armour, amount: 2}
  - {name: Prayer card, effect: strike, trait: wisdom, copies: 2}
chapters:
  - name: Rooks
    copies: 3
    steps: [{fight: {dice: [cunning, cunning, might], attack: 2}}]
  - name: The gargoyle
    steps: [{fight: {dice: [might, might, might, might], attack: 6}}]
  - name: Missing stair
    copies: 2
    steps: [{test: {who: all, need: [cunning, double], failure: [{damage: {who: roller, amount: 2}}]}}]
  - name: The bell rope
    copies: 2
    steps:
      - choice:
          - {label: Climb it, steps: [{test: {need: [might], failure: [{damage: {amount: 4}}]}}]}
          - {label: Take the ladders, steps: [{damage: {who: all, amount: 4}}]}
bosses:
  - name: The ringer
    steps: [{fight: {dice: [might, might, cunning, cunning], attack: 3}}]
