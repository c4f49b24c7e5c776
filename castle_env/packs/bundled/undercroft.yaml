# Tallies, champions, enemies that pick on the weak or stand up again, and thieves. No shipped agent was trained on it.
format: 1
name: Undercroft

items:
  - {name: Candle end, copies: 4, effect: heal, amount: 2, text: Mutton fat. It goes down.}
  - {name: Funeral cake, copies: 3, effect: heal, amount: 3, text: Left for someone who did not need it.}
  - {name: Altar wine, hands: 2, effect: heal, amount: 6, text: The jar outweighs what is in it.}
  - {name: Grave salt, copies: 4, effect: ward, text: Pour a line and stand behind it.}
  - {name: Mason's wedge, copies: 3, effect: strike, trait: might, text: It wants only a crack.}
  - {name: Bent pin, copies: 3, effect: strike, trait: cunning, text: It has opened better things than this.}
  - {name: Brass rubbing, copies: 3, effect: strike, trait: wisdom, text: The name still has some pull.}
  - {name: Ferry penny, copies: 5, effect: reroll, text: Lifted from an eyelid.}
  - {name: Saint's spectacles, copies: 2, effect: transmute, text: Each lens has its own opinion.}
  - {name: Lead collar, effect: armour, amount: 1, text: Cut from a coffin's lining.}
  - {name: Tomb slab, hands: 2, effect: armour, amount: 2, text: The dates are yours but for one.}
  - {name: Swinging censer, hands: 2, effect: extra_die, text: It has not cooled in a century.}
  - {name: Blind terrier, effect: extra_die, text: It goes by smell.}
  - {name: Organ pipe, hands: 2, effect: echo, text: The note comes back from far below.}
  - {name: Bell rope, effect: second_chance, trait: might, text: Pull again.}
  - {name: Wax key, effect: second_chance, trait: cunning, text: It takes a new shape in the hand.}
  - {name: Burial roll, effect: second_chance, trait: wisdom, text: Read further down.}
  - {name: Winding sheet, effect: mend, amount: 1, text: It tears into good bandages.}

start:
  name: The charnel chute
  text: They took you for dead and tipped you down. Others landed here with their pockets full.
  steps: [{draw: 2}]

chapters:
  # Tallies
  - name: The slipped keystone
    text: It has you by the leg, and the arch is settling.
    steps:
      - tally: {who: others, need: might, per_player: 1, attempts: 4, shortfall: [{damage: {who: you, amount: 1}}]}
  - name: The ossuary maze
    text: Every wall is skulls, and every skull looks familiar.
    steps:
      - tally:
          need: wisdom
          count: 3
          attempts: 3
          shortfall: [{damage: {who: all, amount: 1}}]
          failure: [{discard: {who: you, random: true}}]
  - name: The reliquary lock
    text: One of you works the wards. Each slip tips hot wax on the rest.
    steps:
      - tally:
          who: chosen
          need: cunning
          count: 2
          attempts: 3
          shortfall: [{damage: {who: bystanders, amount: 1}}]
          success: [{draw: 1}]
  - name: The rising sump
    text: The winch is stiff, and the water is at your chin.
    steps:
      - tally:
          need: might
          count: 1
          per_player: 1
          attempts: 3
          failure: [{damage: {who: all, amount: 3}}]
  - name: The litany of the walled
    text: They will let you by if you can tell them their names.
    steps:
      - tally:
          who: you
          need: wisdom
          count: 2
          attempts: 3
          success: [{heal: {who: all, amount: 1}}]
          failure: [{fight: {dice: [wisdom, cunning], attack: 2, revive: wisdom, loot: 0}}]
  - name: The web of bell wires
    text: Step between them. Something upstairs is listening.
    steps:
      - tally:
          need: cunning
          per_player: 1
          attempts: 2
          success: [{draw: 1}]
          failure: [{fight: {dice: [might, might], attack: 3, target: weakest}}]
  - name: The bishop's lid
    text: He was buried rich, under half a ton of marble.
    steps:
      - choice:
          - {label: Leave him be}
          - label: Heave
            steps:
              - tally:
                  need: might
                  count: 1
                  per_player: 1
                  attempts: 3
                  shortfall: [{damage: {who: chosen, amount: 1}}]
                  success: [{draw: 2}]
  # Champions
  - name: The warden of the crawlway
    text: The passage is one body wide, and his is in it.
    steps: [{fight: {who: champion, dice: [might, cunning], attack: 2}}]
  - name: The disputing abbess
    text: She will take your arguments one at a time.
    steps: [{fight: {who: champion, dice: [wisdom, wisdom], attack: 2}}]
  - name: The eel in the font
    text: There is room in the water for one arm.
    steps: [{fight: {who: champion, dice: [cunning], attack: 2, revive: cunning, loot: 0}}]
  - name: The brass knight
    text: He peels himself from the floor and salutes. He expects good manners.
    steps:
      - choice:
          - {label: Take turns, steps: [{fight: {who: champion, dice: [might, might], attack: 2, loot: 2}}]}
          - {label: Fall on him together, steps: [{fight: {dice: [might, might, might], attack: 2, rest: false}}]}
  # Enemies that pick on the weak
  - name: Carrion crows
    text: They have found a way in, and they know who will drop first.
    steps: [{fight: {dice: [cunning, cunning], per_player: 1, attack: 2, target: weakest}}]
  - name: The measuring man
    text: He holds his cord against the palest of you.
    steps: [{fight: {dice: [might, cunning, wisdom], attack: 3, target: weakest, rest: false}}]
  - name: The fever
    text: It hangs over the drain like washing.
    steps: [{fight: {dice: [wisdom, wisdom], attack: 2, target: weakest, shields: false, loot: 0}}]
  # Enemies that stand up again
  - name: The mended monk
    text: Someone keeps putting him back together, with whatever bones are near.
    steps: [{fight: {dice: [might, might, wisdom], attack: 2, revive: might}}]
  - name: Grave worms
    text: Each half is as keen as the whole.
    steps: [{fight: {dice: [might, cunning, wisdom], attack: 1, revive: cunning, rest: false, loot: 0}}]
  - name: The candles that will not go out
    text: The flames lean towards you as you pass.
    steps: [{fight: {dice: [wisdom, cunning], attack: 3, revive: wisdom}}]
  # Thieves
  - name: Hands in the wall
    text: They take what they find. If they find nothing, they take skin.
    steps: [{discard: {who: you, random: true, penalty: 2}}, {discard: {who: chosen, random: true, penalty: 2}}]
  - name: The collection plate
    text: It floats to whoever came in first, and waits.
    steps: [{discard: {who: you, penalty: 3}}]
  - name: The resurrection men
    text: One has your bundle before the other has lit the lamp.
    steps:
      - discard: {who: you, random: true}
      - fight: {dice: [cunning, might], per_player: 1, attack: 2, loot: 2}
  # Plainer cards
  - name: The false floor
    text: The brasses here are paper.
    steps: [{test: {need: [cunning, double], failure: [{damage: {who: roller, amount: 3}}]}}]
  - name: The anchorite's hatch
    text: A bowl slides out. You do not look in.
    steps:
      - choice:
          - {label: Eat, steps: [{heal: {who: chosen, amount: 3}}]}
          - {label: Ask for more, steps: [{draw: 1}]}
  - name: The night office
    text: The stalls are full, and all the hoods turn at once.
    steps: [{fight: {dice: [wisdom, might], per_player: 1, attack: 2}}]
  - name: Bad air
    text: The flame turns blue.
    steps: [{test: {who: all, need: [might, double], failure: [{damage: {who: roller, amount: 2}}]}}]

bosses:
  # Break his seal, or he has help. Strikes are worth less than they look: what falls may rise.
  - name: The Twice-Buried King
    text: It did not hold him the second time either.
    steps:
      - tally: {need: wisdom, per_player: 1, attempts: 2, failure: [{discard: {who: all, random: true, penalty: 1}}]}
      - fight: {dice: [might, might, cunning, cunning, wisdom], attack: 3, revive: might}
  # One at a time on the ladder, then she goes for whoever it cost most.
  - name: The Keeper of the Last Hatch
    text: There is daylight behind her. She has never turned to look.
    steps:
      - fight: {who: champion, dice: [cunning, might], attack: 2, loot: 0}
      - fight: {dice: [wisdom, wisdom, wisdom, wisdom, cunning, cunning, might], attack: 4, target: weakest}
