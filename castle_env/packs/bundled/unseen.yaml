# The castle's upper works. No bundled policy is trained or tuned on these cards.
format: 1
name: Unseen

items:
  - {name: Gull's egg, copies: 3, effect: heal, amount: 1, text: Something in it has a beak already.}
  - {name: Smoked pigeon, copies: 3, effect: heal, amount: 4, text: It nested in the wrong flue.}
  - {name: Loose slate, copies: 2, effect: ward, text: It will stop one thing.}
  - {name: Torn-off shutter, copies: 2, hands: 2, effect: ward, text: Room enough behind it for one.}
  - {name: Sash weight, copies: 2, effect: strike, trait: might, text: Let it fall from a height.}
  - {name: Birdlime, copies: 2, effect: strike, trait: cunning, text: The quick are the first to stick.}
  - {name: Plate of the astrolabe, copies: 2, effect: strike, trait: wisdom, text: It knows what should not be here.}
  - {name: Wren's wishbone, copies: 3, effect: reroll, text: Pull both ends yourself.}
  - {name: Tin weathercock, hands: 2, effect: reroll, text: 'Turn it, and the wind follows.'}
  - {name: Stained pane, copies: 2, effect: transmute, text: Look at them through the red.}
  - {name: Falconer's gauntlet, copies: 2, effect: armour, amount: 1, text: There was a hand in it.}
  - {name: Sheet of roof lead, hands: 2, effect: armour, amount: 3, text: Wear it well away from the edge.}
  - {name: Hooded shrike, copies: 2, hands: 2, effect: extra_die, text: It hangs its kills on your sleeve.}
  - {name: Tuning fork, effect: echo, text: It has not stopped since it was first struck.}
  - {name: Steeplejack's hook, effect: second_chance, trait: might, text: Good for one slip.}
  - {name: Clouded spyglass, hands: 2, effect: second_chance, trait: wisdom, text: It looks a moment ahead.}
  - {name: Rain censer, hands: 2, effect: mend, amount: 3, text: 'Swing it hard, and it weeps.'}

start:
  name: The hanging cage
  text: You swing it until it strikes the tower and bursts. One of you is underneath.
  steps: [{draw: 3}, {damage: {who: chosen, amount: 2}}]

chapters:
  - name: The gutter crawlers
    text: They have grown long and flat, to fit.
    copies: 2
    steps: [{fight: {dice: [cunning, cunning, might, wisdom, wisdom], attack: 2, rest: false}}]
  - name: The gargoyle's thirst
    text: It has not rained for a week.
    steps:
      - fight: {dice: [might, might, might, might, cunning], attack: 3}
      - discard: {who: chosen}
  - name: The rookery
    text: They have tried you in your absence.
    steps: [{fight: {dice: [wisdom, wisdom, wisdom, cunning, cunning], attack: 2, shields: false, loot: 2}}]
  - name: The frozen sentry
    text: He was never relieved. Take his pack, and he remembers his duty.
    steps:
      - draw: 1
      - fight: {dice: [might, might, wisdom, wisdom, cunning], attack: 3, loot: 0}
  - name: The sweep
    text: He went up as a child, and grew there.
    steps:
      - fight: {who: you, dice: [cunning], attack: 3, loot: 0}
      - fight: {dice: [cunning, might], per_player: 1, attack: 2}
  - name: The mews
    text: The hawks were left hooded. They hunt by breath.
    steps:
      - test: {who: all, need: [cunning, wisdom], failure: [{damage: {who: roller, amount: 1}}]}
      - fight: {dice: [cunning, cunning, cunning], per_player: 1, attack: 2}
  - name: The heads on the parapet
    text: They have a plan, and need only your bodies.
    steps: [{fight: {dice: [wisdom, wisdom], per_player: 1, attack: 3}}]
  - name: The flayed banner
    text: It wraps the first of you, and leaves the cutting to the rest.
    steps:
      - fight: {who: others, dice: [might, cunning, cunning], attack: 2}
      - damage: {who: you, amount: 2}
  - name: The ridge beam
    text: It is one foot wide, and someone is walking towards you.
    steps: [{fight: {who: chosen, dice: [might], attack: 3, shields: false, loot: 2}}]
  - name: The blue fire
    text: It gathers on the spikes, and then on your fingers.
    steps:
      - fight: {dice: [wisdom, cunning, might], attack: 3, rest: false, shields: false, loot: 0}
      - heal: {who: all, amount: 1}
  - name: The glazier
    text: His saints want eyes. He has been looking for your colour.
    steps:
      - test:
          need: [double]
          attempts: 2
          success: [{fight: {dice: [wisdom], attack: 2}}]
          failure: [{fight: {dice: [wisdom, might], per_player: 1, attack: 2}}]
  - name: The unquiet dovecote
    text: Every message was the same, and none was answered.
    steps: [{fight: {dice: [might, cunning, wisdom], per_player: 1, attack: 2}}, {heal: {who: you, amount: 2}}]
  - name: The siege engine
    text: It has been winding itself for a century.
    steps:
      - choice:
          - {label: Break the arm, steps: [{fight: {dice: [might, might], attack: 4, loot: 2}}]}
          - label: Lie flat
            steps: [{test: {who: all, need: [cunning, double], failure: [{damage: {who: roller, amount: 3}}]}}]
  - name: The stargazer
    text: He has seen how each of you dies, and will sell a correction.
    steps:
      - choice:
          - {label: Buy it, pay: true, steps: [{draw: 1}, {heal: {who: you, amount: 2}}]}
          - {label: Dispute it, steps: [{fight: {who: you, dice: [wisdom], attack: 3}}]}
          - {label: Hear it out, steps: [{damage: {who: others, amount: 2}}]}
  - name: The hoist
    text: The basket goes up only if something comes down.
    steps:
      - choice:
          - {label: Empty your hands, steps: [{discard: {who: all}}, {damage: {who: you, amount: 1}}]}
          - label: Haul on the rope
            steps: [{test: {who: chosen, need: [might], attempts: 2, failure: [{damage: {who: all, amount: 3}}]}}]
  - name: The great nest
    text: It is woven from ladders. The eggs are warm.
    steps:
      - choice:
          - {label: Creep round, steps: [{damage: {who: you, amount: 1}}]}
          - label: Eat, and meet the mother
            steps: [{heal: {who: all, amount: 3}}, {fight: {dice: [might, cunning], per_player: 1, attack: 3}}]
  - name: The anchoress
    text: She was walled in at the top of the spire. The hatch is the width of a wrist.
    steps:
      - choice:
          - label: Pass something in
            pay: true
            steps: [{test: {who: all, need: [wisdom, might], success: [{heal: {who: roller, amount: 3}}]}}]
          - {label: Give her your hand, steps: [{damage: {who: you, amount: 3}}, {draw: 2}]}
          - {label: Stop your ears, steps: [{damage: {who: all, amount: 1}}]}
  - name: The gap
    text: The bridge between the towers was burnt from both ends.
    steps:
      - choice:
          - {label: Wedge something across, pay: true, steps: [{damage: {who: chosen, amount: 1}}]}
          - label: Leap
            steps:
              - test:
                  who: all
                  need: [might, cunning]
                  failure: [{discard: {who: roller}}, {damage: {who: roller, amount: 3}}]
  - name: Hail
    text: There are teeth in it.
    copies: 2
    steps: [{damage: {who: all, amount: 2}}, {damage: {who: you, amount: 1}}]
  - name: The lightning rod
    text: It is the only handhold.
    steps: [{test: {need: [wisdom, cunning], success: [{damage: {amount: 1}}], failure: [{damage: {amount: 6}}]}}]
  - name: The escapement
    text: The way lies through the clock, between one tick and the next.
    steps:
      - test:
          need: [cunning]
          attempts: 3
          success: [{test: {who: others, need: [cunning, might], failure: [{damage: {who: roller, amount: 2}}]}}]
          failure: [{damage: {who: all, amount: 3}}]
  - name: The view
    text: There is nothing beyond the walls but more castle.
    steps:
      - test:
          who: all
          need: [wisdom]
          attempts: 2
          success: [{heal: {who: roller, amount: 1}}]
          failure: [{damage: {who: roller, amount: 2}}]
  - name: The sliding thatch
    text: The roof leaves with you on it.
    steps:
      - test:
          need: [might, double]
          failure: [{damage: {who: roller, amount: 2}}, {fight: {who: roller, dice: [cunning], attack: 1}}]
  - name: The man with wax wings
    text: He nearly reached the outer wall.
    steps: [{test: {who: others, need: [cunning, double], success: [{draw: 1}]}}, {damage: {amount: 2}}]
  - name: The cistern
    text: The water is clean. Someone must hold the lid.
    steps: [{heal: {who: others, amount: 2}}, {damage: {who: you, amount: 2}}]
  - name: The lee of the chimney
    text: The bricks are warm. You do not ask what is burning.
    steps: [{heal: {who: chosen, amount: 2}}, {heal: {who: chosen, amount: 2}}, {discard: {who: you}}]

bosses:
  - name: The Mother of Gales
    text: She strips you first, and then she starts on the skin.
    steps:
      - test: {who: all, need: [might, double], failure: [{discard: {who: roller}}]}
      - fight: {dice: [might, might, cunning, cunning, wisdom, wisdom, wisdom], attack: 3, shields: false}
  - name: The Bell That Was Never Cast
    text: Break the shell, and the tongue comes on alone.
    steps:
      - fight: {dice: [might, might, might, might, cunning, wisdom], attack: 3, loot: 1}
      - fight: {dice: [cunning, wisdom], attack: 5, rest: false}
  - name: The Moon's Gaoler
    text: The last ladder is his. He lets you say how he will be fought.
    steps:
      - choice:
          - label: In his lantern's light
            steps: [{fight: {dice: [wisdom, wisdom, wisdom, might, might, cunning], attack: 4}}]
          - label: In the dark
            steps: [{fight: {dice: [cunning, cunning, might, might], per_player: 1, attack: 3, rest: false}}]
