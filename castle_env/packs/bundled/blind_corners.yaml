# Turning. Whoever leads meets the card alone, so weigh each prisoner's health against what is left in the deck.
format: 1
name: Blind corners
castle: {chapters: 6, health: 11, party: [Cook, Tanner]}

chapters:
  - name: The swinging beam
    text: It comes round the corner as you do.
    copies: 3
    steps: [{test: {need: [might], attempts: 2, failure: [{damage: {amount: 4}}]}}]
  - name: The weeping nun
    text: She asks which of her sins was the worst.
    copies: 2
    steps: [{test: {need: [wisdom], attempts: 2, failure: [{damage: {amount: 4}}]}}]
  - name: Caltrops
    text: They were scattered for horses.
    steps: [{damage: {amount: 2}}]
  - name: A dropped flask
    text: There is one swallow in it.
    steps: [{heal: {amount: 3}}]

bosses:
  - name: The wrestler
    text: He takes the first who comes, and the ring closes.
    steps: [{fight: {who: you, dice: [might, might], attack: 2}}]
  - name: The riddling head
    text: It speaks to the nearest, and bites at each wrong answer.
    steps: [{fight: {who: you, dice: [wisdom, wisdom], attack: 2}}]
