# Choosing. A sure loss or a gamble: which is better depends on health, and on the cards still to come.
format: 1
name: Forked stair
castle: {chapters: 5, health: 10, party: [Miller]}

chapters:
  - name: The missing flight
    text: Nine steps have fallen into the dark.
    steps:
      - choice:
          - {label: Climb down the rubble, steps: [{damage: {amount: 2}}]}
          - {label: Jump, steps: [{test: {need: [might, double], failure: [{damage: {amount: 4}}]}}]}
  - name: The wired landing
    text: Threads cross it at every height.
    steps:
      - choice:
          - {label: Crawl under the barbs, steps: [{damage: {amount: 1}}]}
          - {label: Unpick them, steps: [{test: {need: [cunning], attempts: 2, failure: [{damage: {amount: 5}}]}}]}
  - name: The drip
    text: Something sweet runs down the newel.
    steps:
      - choice:
          - {label: Stay thirsty}
          - label: Drink
            steps: [{test: {need: [cunning], success: [{heal: {amount: 4}}], failure: [{damage: {amount: 3}}]}}]
  - name: The sitter
    text: She has filled the ninth step for a long time.
    steps:
      - choice:
          - {label: Squeeze past her nails, steps: [{damage: {amount: 3}}]}
          - {label: Trip her, steps: [{fight: {dice: [cunning, cunning], attack: 1}}]}
          - {label: Pray for her, steps: [{test: {need: [wisdom], attempts: 3, failure: [{damage: {amount: 5}}]}}]}
  - name: The arrow slit
    text: The archer outside has one window to watch.
    steps:
      - choice:
          - {label: Shield your head, steps: [{damage: {amount: 2}}]}
          - {label: Time your run, steps: [{test: {need: [cunning, might], failure: [{damage: {amount: 9}}]}}]}
  - name: The warm alcove
    text: A bed of rags, and its owner's tracks in the dust.
    steps:
      - choice:
          - {label: Catch your breath, steps: [{heal: {amount: 1}}]}
          - {label: Sleep, steps: [{heal: {amount: 5}}, {fight: {dice: [might], attack: 2}}]}

bosses:
  - name: The last step
    text: The stair ends in the air, above the moat.
    steps:
      - choice:
          - {label: Slide down the wall, steps: [{damage: {amount: 6}}]}
          - {label: Dive, steps: [{test: {need: [double], failure: [{damage: {amount: 9}}]}}]}
          - {label: Cling to the ivy, steps: [{fight: {dice: [might, cunning], attack: 2}}]}
