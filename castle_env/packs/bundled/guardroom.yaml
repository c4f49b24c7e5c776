# Resting. Each foe favours one prisoner's die, but the one who should roll is not always the one who can afford to.
format: 1
name: Guardroom
castle: {chapters: 2, shuffle: false, health: 5, party: [Smith, Tailor]}

chapters:
  - name: The turnkey
    text: He wakes with the cudgel already in his hand.
    steps: [{fight: {dice: [might, might], attack: 2}}]
  - name: The turnkey's boy
    text: He is thin enough to hide behind the door, and he has.
    steps: [{fight: {dice: [cunning], attack: 1}}]

bosses:
  - name: The sergeant
    text: He finishes his supper first.
    steps: [{fight: {dice: [might, cunning, wisdom], attack: 3}}]
