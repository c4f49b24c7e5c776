# Giving. The ordeals come in a known order, so put each item in the right hands, and leave the right ones behind.
format: 1
name: Spoils
castle: {chapters: 3, shuffle: false, health: 8, party: [Smith, Tailor]}

items:
  - {name: Scorched apron, effect: armour, amount: 1, text: Stiff as a board.}
  - {name: Oven door, hands: 2, effect: armour, amount: 2, text: Still warm.}
  - {name: Threshing flail, hands: 2, effect: echo, text: The second half follows the first.}
  - {name: One-eyed crow, effect: extra_die, text: It wants an eye back.}

start:
  name: The confiscations
  text: Everything ever taken from a prisoner is heaped in one room.
  steps: [{draw: 3}]

chapters:
  - name: The inventory clerk
    text: He has you down as missing stock.
    steps: [{fight: {dice: [might, might, might], attack: 2, rest: false, loot: 0}}]
  - name: The moth eaten
    text: The coats climb down from their pegs.
    steps: [{fight: {dice: [cunning, cunning, cunning], attack: 2, rest: false}}]
  - name: The chute
    text: It was built for bundles.
    steps: [{test: {who: all, need: [might], failure: [{damage: {who: roller, amount: 3}}]}}]

bosses:
  - name: The receiver
    text: Nothing leaves without his seal.
    steps: [{fight: {dice: [wisdom, wisdom, might], attack: 3, rest: false}}]
