# A tally, a champion, a thief, and an enemy that picks on the weakest and stands up again.
format: 1
name: Bone ladder
castle: {chapters: 3, health: 6, shuffle: false, party: [Smith, Tailor]}

items:
  - {name: Knuckle bone, effect: reroll, text: It never lands the same way twice.}
  - {name: Iron rung, effect: strike, trait: might, text: The only one that was not bone.}
  - {name: Dust of the founder, effect: ward, text: He would not have minded.}

start:
  name: The foot of the shaft
  text: Those who fell off left something for those who follow.
  steps: [{draw: 3}]

chapters:
  - name: The grating
    text: One holds it on their back while the other lifts.
    steps:
      - tally: {who: others, need: might, count: 2, attempts: 3, shortfall: [{damage: {who: you, amount: 2}}]}
  - name: The climber ahead
    text: He has been on this rung for years, and kicks.
    steps: [{fight: {who: champion, dice: [cunning, cunning, might], attack: 3, loot: 0}}]
  - name: The jackdaws
    text: They go through your pockets, and peck at empty ones.
    steps: [{discard: {who: you, random: true, penalty: 1}}]

bosses:
  - name: The ladder's maker
    text: She is short of rungs, and starts with whoever is tiring.
    steps: [{fight: {dice: [might, wisdom], attack: 2, target: weakest, revive: might}}]
