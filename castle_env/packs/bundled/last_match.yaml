# Using. Two items must last the whole way: spend one on this blow, or keep it for a worse one.
format: 1
name: Last match
castle: {chapters: 3, health: 10, party: [Abbot]}

items:
  - {name: Sulphur match, effect: ward, text: They shrink from it while it burns.}
  - {name: Nail from a reliquary, effect: strike, trait: cunning, text: It finds what hides.}
  - {name: Bent penny, effect: reroll, text: It never falls the same way twice.}

start:
  name: The dead lantern
  text: You go through your pockets in the dark.
  steps: [{draw: 2}]

chapters:
  - name: Blind crickets
    text: They taste you with their feelers.
    steps: [{fight: {dice: [wisdom, cunning], attack: 1, loot: 0}}]
  - name: The groper
    text: It is also feeling its way along this wall.
    steps: [{fight: {dice: [wisdom, might], attack: 2, loot: 0}}]
  - name: The edge
    text: Your foot finds nothing.
    steps: [{test: {need: [cunning, wisdom], failure: [{damage: {amount: 4}}]}}]
  - name: Low ceiling
    text: It is hung with hooks.
    steps: [{damage: {amount: 1}}]

bosses:
  - name: What put out the lantern
    text: It has been just behind you.
    steps: [{fight: {dice: [wisdom, cunning], attack: 4}}]
