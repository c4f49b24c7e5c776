# A full castle of fifteen chapters in a known order, with every kind of decision.
format: 1
name: Long night
castle: {chapters: 15, shuffle: false, health: 5, party: [Cook, Tanner]}

items:
  - {name: Funeral cake, effect: heal, amount: 4, text: Baked for you.}
  - {name: Snuffer, effect: ward, text: 'For a moment, nobody can find you.'}
  - {name: Watchman's cape, effect: armour, amount: 1, text: The hole is over the heart.}

start:
  name: Curfew
  text: The bell stops. You have until it rings again.
  steps: [{draw: 2}]

chapters:
  - name: The evening round
    text: One guard, and he is early.
    steps: [{fight: {dice: [might, might], attack: 2, loot: 0}}]
  - name: The scullery window
    text: Some of the glass is still in it.
    steps: [{test: {need: [might], failure: [{damage: {amount: 3}}]}}]
  - name: Vespers
    text: The monks have been dead for years, and have not missed a service.
    steps:
      - choice:
          - {label: Kneel on the spikes, steps: [{damage: {who: all, amount: 2}}]}
          - {label: Break the chant, steps: [{fight: {dice: [wisdom, wisdom], attack: 2, loot: 0}}]}
  - name: Bats
    text: They are leaving by the way that you came.
    steps: [{fight: {dice: [cunning], attack: 1, loot: 0}}]
  - name: The night porter
    text: His price is anything at all.
    steps:
      - choice:
          - {label: Bribe him, pay: true}
          - {label: Silence him, steps: [{fight: {dice: [might, cunning], attack: 2, loot: 0}}]}
  - name: The sleepwalker
    text: She takes the first of you by the hand.
    steps: [{fight: {who: you, dice: [wisdom], attack: 2, loot: 0}}]
  - name: The banked fire
    text: There is room at it for one.
    steps: [{heal: {who: chosen, amount: 3}}]
  - name: Midnight
    text: The figures on the clock step down with their hammers.
    steps: [{fight: {dice: [might, wisdom], per_player: 1, attack: 2, loot: 0}}]
  - name: The laying-out room
    text: The dead man is holding something.
    steps:
      - choice:
          - {label: Leave it with him}
          - {label: Prise his fingers open, steps: [{damage: {amount: 3}}, {draw: 1}]}
  - name: The leads
    text: Frost has formed on the roof.
    steps: [{test: {need: [wisdom], failure: [{damage: {amount: 4}}]}}]
  - name: The owl keeper
    text: He has come to look like them.
    steps: [{fight: {dice: [cunning, wisdom], attack: 2, loot: 0}}]
  - name: The bell rope
    text: It ends well short of the yard.
    steps:
      - choice:
          - {label: Drop, steps: [{damage: {amount: 2}}]}
          - {label: Swing for the ledge, steps: [{test: {need: [might], failure: [{damage: {amount: 5}}]}}]}
  - name: The kennel
    text: The old mastiff has no bark left, but she has teeth.
    steps: [{fight: {dice: [might], attack: 2, loot: 0}}]
  - name: The bakers
    text: They are up before anyone, and the ovens are hungry.
    steps: [{fight: {dice: [might, cunning], attack: 3, loot: 0}}]
  - name: First light
    text: A crossbowman sees someone cross the yard.
    steps: [{damage: {amount: 3}}]

bosses:
  - name: The ringer of the dawn
    text: He has one hand on the rope and one on the gate.
    steps: [{fight: {dice: [might, cunning, wisdom, wisdom], attack: 3}}]
