# Four prisoners. Somebody must suffer on every card: spread the harm, and keep the right champion fit.
format: 1
name: Short straws
castle: {chapters: 6, health: 6, party: [Smith, Miller, Tanner, Tailor]}

chapters:
  - name: The red-hot latch
    text: It must be lifted by hand.
    steps:
      - choice:
          - {label: Lift it, steps: [{damage: {amount: 3}}]}
          - {label: Take turns, steps: [{damage: {who: all, amount: 1}}]}
  - name: The spiked capstan
    text: It wants a strong back.
    steps: [{test: {need: [might], failure: [{damage: {amount: 3}}]}}]
  - name: The crawlway
    text: One goes through to draw the bolt. The rats are at home.
    steps: [{test: {who: chosen, need: [cunning], failure: [{damage: {who: roller, amount: 3}}]}}]
  - name: The cursing stone
    text: It marks the first to read it.
    steps: [{test: {need: [wisdom], failure: [{damage: {amount: 3}}]}}]
  - name: The bleeding bowl
    text: What one pours in, the rest may drink.
    steps:
      - choice:
          - {label: Pour, steps: [{damage: {amount: 2}}, {heal: {who: others, amount: 1}}]}
          - {label: Overturn it, steps: [{damage: {who: chosen, amount: 1}}]}
  - name: The murder hole
    text: The sand that falls through it has been heated.
    steps: [{damage: {amount: 2}}]

bosses:
  - name: The drawer of lots
    text: He holds out his fist. All of the straws are short.
    steps:
      - choice:
          - {label: Draw together, steps: [{fight: {dice: [might, cunning, wisdom, wisdom], attack: 2, rest: false}}]}
          - {label: Let one draw, steps: [{fight: {who: chosen, dice: [might, cunning], attack: 2}}]}
