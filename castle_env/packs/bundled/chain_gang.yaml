# Three prisoners. The one who leads is hurt first, and only one can rest.
format: 1
name: Chain gang
castle: {chapters: 4, health: 6, party: [Cook, Tailor, Abbot]}

chapters:
  - name: The overseer
    text: The lash finds the head of the line.
    steps:
      - damage: {amount: 2}
      - fight: {dice: [might, might, cunning], attack: 2}
  - name: Quarry ghosts
    text: They want their places on the chain again.
    steps: [{fight: {dice: [wisdom, wisdom, wisdom], attack: 1}}]
  - name: The slipping block
    text: Whoever is in front must hold it.
    steps: [{test: {need: [might], failure: [{damage: {amount: 3}}]}}]
  - name: The informer
    text: He sidles up to your leader with a sharpened spoon.
    steps: [{fight: {who: you, dice: [cunning], attack: 2}}]

bosses:
  - name: The winch
    text: The chain tightens. Something at the far end is reeling you in.
    steps:
      - damage: {amount: 2}
      - fight: {dice: [might, cunning, wisdom], attack: 2}
