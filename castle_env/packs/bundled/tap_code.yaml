# One hidden bit, for the private game. If the fight takes two rounds, the Hewer has been bitten, and the Clerk may have
# been. An unhurt Clerk should go under the blade, and otherwise the Hewer, who has to be told which it is.
format: 1
name: Tap code
castle: {chapters: 1, health: 4, party: [Hewer, Clerk]}

characters:
  - {name: Hewer, die: [might, might, might, might, might, might]}
  - {name: Clerk, die: [might, wisdom, wisdom, double wisdom, double wisdom, double wisdom]}

chapters:
  - name: The lampless passage
    text: Something lives here. Neither of you can see whom it bites.
    steps: [{fight: {dice: [might, might], attack: 2, rest: false}}]

bosses:
  - name: The hanging blade
    text: One crawls under it, while the other feels about for its catch.
    steps: [{test: {who: others, need: [double], failure: [{damage: {who: you, amount: 2}}]}}]
