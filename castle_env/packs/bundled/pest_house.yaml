# Resting, giving and using together: who carries the medicine, and who sits out with it unspent.
format: 1
name: Pest house
castle: {chapters: 3, health: 5, party: [Miller, Abbot]}

items:
  - {name: Vinegar sponge, effect: ward, text: Breathe through it.}
  - {name: Lancet, effect: strike, trait: might, text: It opens anything swollen.}
  - {name: Treacle, effect: heal, amount: 3, text: Mostly viper.}
  - {name: Waxed coat, hands: 2, effect: armour, amount: 1, text: It did not save the doctor.}

start:
  name: The doctor's bag
  text: The doctor is in the third bed.
  steps: [{draw: 3}]

chapters:
  - name: The corpse bearers
    text: They are paid by the body, and are not particular.
    steps: [{fight: {dice: [might, cunning], attack: 2, loot: 0}}]
  - name: The fevered
    text: They take you for their children.
    steps: [{fight: {dice: [wisdom, wisdom], attack: 2, loot: 0}}]
  - name: The burning of the bedding
    text: The smoke goes for the weak.
    steps: [{test: {who: all, need: [cunning], failure: [{damage: {who: roller, amount: 2}}]}}]

bosses:
  - name: The first patient
    text: She has outlived everyone who caught it from her.
    steps: [{fight: {dice: [might, might, cunning, wisdom], attack: 4}}]
