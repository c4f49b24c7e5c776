format: 1
name: Standard
items:
- name: Heel of bread
  effect: heal
  text: Green at one end.
  copies: 4
  amount: 2
- name: Salt eel
  effect: heal
  text: It keeps better than you will.
  copies: 3
  amount: 3
- name: Cask of broth
  effect: heal
  text: Do not ask whose bones.
  hands: 2
  amount: 6
- name: Ash pouch
  effect: ward
  text: One handful, aimed at the eyes.
  copies: 4
- name: Loose cobble
  effect: strike
  text: The wall will not miss it.
  copies: 2
  trait: might
- name: Snare wire
  effect: strike
  text: Set it at ankle height.
  copies: 2
  trait: cunning
- name: Torn psalm
  effect: strike
  text: One verse is left.
  copies: 2
  trait: wisdom
- name: Hanged man's tooth
  effect: reroll
  text: His luck was never used.
  copies: 4
- name: Black mirror shard
  effect: transmute
  text: It shows things as they might be.
  copies: 3
- name: Pot lid
  effect: armour
  text: Dented from the inside.
- name: Coffin door
  effect: armour
  text: The tenant has gone out.
  hands: 2
  amount: 2
- name: Gibbet chain
  effect: extra_die
  text: It swings as if it remembers.
  hands: 2
- name: Starved ferret
  effect: extra_die
  text: It bites whatever is nearest, and that is seldom you.
- name: Sexton's spade
  effect: echo
  text: Every blow is answered from below.
  hands: 2
- name: Cracked handbell
  effect: echo
  text: It rings once and is heard twice.
  hands: 2
- name: Lead knuckles
  effect: second_chance
  text: Cast from a church roof.
  trait: might
- name: Shaved die
  effect: second_chance
  text: Its last owner lost both thumbs.
  trait: cunning
- name: Knotted cord
  effect: second_chance
  text: A knot for each sin.
  trait: wisdom
- name: Jar of leeches
  effect: mend
  text: What they take from one, they give to another.
start:
  name: The oubliette
  text: The grate has rusted through. Those who lay here before you have no more use for their things.
  steps:
  - draw: 2
chapters:
- name: The lamplighter
  text: He has not had oil in years. He makes his own.
  steps:
  - fight:
      dice: [cunning, cunning]
      per_player: 1
      attack: 1
      rest: false
- name: Tallow hounds
  text: They drip as they run, and they come from every side.
  steps:
  - fight:
      dice: [might, might, cunning]
      attack: 3
      loot: 0
      rest: false
- name: The drowned choir
  text: The hymn rises through the floor, and no raised arm keeps it out.
  steps:
  - fight:
      dice: [wisdom, wisdom, wisdom]
      attack: 3
      shields: false
- name: The bone setter
  text: He sees much in you that wants resetting. His salves are real enough.
  steps:
  - fight:
      dice: [might, cunning, wisdom]
      per_player: 1
      attack: 1
      loot: 0
      rest: false
  - heal:
      who: chosen
      amount: 2
- name: The walking furnace
  text: An iron belly on iron legs. The door swings open.
  steps:
  - fight:
      dice: [might, might, might]
      per_player: 1
      attack: 3
      loot: 2
- name: Three sisters of the loom
  text: One measures, one knots, and one has the shears.
  steps:
  - fight:
      dice: [might, cunning, wisdom]
      attack: 3
- name: Coffin beetles
  text: The floor is moving, and it is hungry.
  steps:
  - fight:
      per_player: 2
      attack: 1
      loot: 0
      shields: false
- name: The thing on the lintel
  text: It drops on whoever is first through the door.
  steps:
  - damage:
      amount: 3
  - fight:
      dice: [cunning, wisdom, wisdom]
      per_player: 1
      attack: 2
- name: The pallbearers
  text: They set down the box and measure you by eye. Then the lid lifts.
  steps:
  - fight:
      dice: [might]
      per_player: 1
      attack: 1
      loot: 0
      rest: false
  - fight:
      dice: [wisdom, wisdom, wisdom]
      attack: 3
- name: The bloated cellarer
  text: Something has been fermenting in him. Someone must stand close for the last blow.
  steps:
  - fight:
      dice: [might, might, might]
      per_player: 1
      attack: 2
  - damage:
      who: chosen
      amount: 2
- name: The rag picker
  text: Her hook is in your belt before you see her.
  steps:
  - discard: {}
  - fight:
      dice: [cunning, cunning, wisdom]
      attack: 3
      loot: 2
- name: The headsman's apprentice
  text: He is slow and clumsy, and the axe is very sharp.
  steps:
  - fight:
      dice: [might, might]
      attack: 4
      rest: false
- name: The narrow stair
  text: There is room for one on the steps, and a knight is coming down.
  steps:
  - fight:
      dice: [might, might]
      attack: 2
      who: you
- name: Your own shadow
  text: It peels from the wall, and it knows all of your tricks.
  steps:
  - fight:
      dice: [cunning, cunning]
      attack: 2
      who: you
- name: The confessor
  text: He will hear one of you. The penance is always the same.
  steps:
  - fight:
      dice: [wisdom, wisdom]
      attack: 2
      who: chosen
- name: The falling gate
  text: It drops behind you. You can only watch what comes for the rest.
  steps:
  - fight:
      dice: [might, wisdom]
      attack: 3
      who: others
      rest: false
- name: The bear pit
  text: The gallery is full of the dead, and they want a champion.
  steps:
  - fight:
      dice: [might, cunning]
      attack: 2
      who: chosen
      loot: 0
  - heal:
      who: all
      amount: 1
- name: The sleeping porter
  text: His bulk fills the passage. His keys rise and fall.
  steps:
  - test:
      need: [cunning]
      attempts: 2
      success:
      - draw: 1
      failure:
      - fight:
          dice: [might, might]
          per_player: 1
          attack: 3
- name: The gallery of saints
  text: The painted eyes follow you. Whoever meets them is called into the frame.
  steps:
  - test:
      who: all
      need: [wisdom, double]
      failure:
      - fight:
          dice: [wisdom]
          attack: 1
          who: roller
          loot: 0
- name: The toll of the bridge
  text: A hand comes up between the planks, palm open.
  steps:
  - choice:
    - label: Fill the hand
      pay: true
    - label: Stamp on it
      steps:
      - fight:
          dice: [might, might, wisdom]
          attack: 3
- name: The wasp nursery
  text: Paper cells cover the chapel, each as long as a child.
  steps:
  - choice:
    - label: Run through
      steps:
      - damage:
          who: all
          amount: 2
      - damage:
          amount: 1
    - label: Tear it down
      steps:
      - fight:
          dice: [cunning]
          per_player: 1
          attack: 2
          shields: false
- name: The armoured effigy
  text: It lies on its tomb with its goods about it. One finger is tapping.
  steps:
  - choice:
    - label: Let it lie
    - label: Rob it
      steps:
      - fight:
          dice: [might, wisdom]
          attack: 2
          loot: 2
          rest: false
- name: The captain of the watch
  text: He is bored, and offers terms.
  steps:
  - choice:
    - label: Duel him alone
      steps:
      - fight:
          dice: [might]
          attack: 2
          who: you
    - label: Outplay him at knives
      steps:
      - fight:
          dice: [cunning]
          attack: 2
          who: you
          loot: 0
    - label: Rush the whole watch
      steps:
      - fight:
          dice: [wisdom]
          per_player: 1
          attack: 2
          rest: false
- name: The unfinished summoning
  text: The circle lacks one word. Something is already halfway through.
  steps:
  - test:
      who: chosen
      need: [wisdom]
      success:
      - heal:
          who: roller
          amount: 2
      failure:
      - fight:
          dice: [wisdom, wisdom, cunning]
          attack: 2
          rest: false
- name: The counterweight
  text: A flagstone sinks, and the ceiling starts to follow.
  steps:
  - test:
      need: [might]
      attempts: 2
      failure:
      - damage:
          who: roller
          amount: 5
- name: The needle lock
  text: The keyhole glistens.
  steps:
  - test:
      need: [cunning]
      success:
      - draw: 1
      failure:
      - damage:
          who: roller
          amount: 4
- name: The whispering well
  text: It speaks in your mother's voice, and asks you to lean closer.
  steps:
  - test:
      need: [wisdom]
      attempts: 2
      failure:
      - damage:
          who: roller
          amount: 3
      - discard:
          who: roller
- name: The sluice
  text: Black water fills the tunnel to the roof. Hold on to something.
  steps:
  - test:
      who: all
      need: [might, double]
      failure:
      - damage:
          who: roller
          amount: 2
- name: The rotten gallery
  text: The boards bear the first of you. Only the first.
  steps:
  - test:
      who: others
      need: [cunning, double]
      failure:
      - damage:
          who: roller
          amount: 2
- name: Lime pit
  text: The floor was only a crust.
  steps:
  - damage:
      amount: 4
- name: The breath of the crypt
  text: You open the door and stand behind it. The others are not so lucky.
  steps:
  - damage:
      who: others
      amount: 2
- name: The lodestone arch
  text: Everything that you carry strains towards the keystone.
  steps:
  - test:
      who: all
      need: [might, wisdom]
      failure:
      - discard:
          who: roller
- name: The pendulum hall
  text: Two blades, and a lever beyond them. One of you must reach it.
  steps:
  - test:
      who: chosen
      need: [cunning, double]
      success:
      - test:
          who: roller
          need: [might, double]
          failure:
          - damage:
              who: all
              amount: 1
      failure:
      - damage:
          who: roller
          amount: 3
- name: The long dark
  text: The torch dies. Whoever leads must remember the way.
  steps:
  - test:
      need: [wisdom, double]
      failure:
      - damage:
          who: all
          amount: 2
- name: The flesh broker
  text: His scales are honest. He takes payment by weight.
  steps:
  - choice:
    - label: Walk on
    - label: Sell a little
      steps:
      - damage:
          amount: 1
      - draw: 1
    - label: Sell a lot
      steps:
      - damage:
          amount: 4
      - draw: 3
- name: The barber in the wall
  text: Only his arms stick out of the mortar. They are steady.
  steps:
  - choice:
    - label: Pay for stitches
      pay: true
      steps:
      - heal:
          who: chosen
          amount: 4
    - label: Give blood for blood
      steps:
      - damage:
          amount: 3
      - heal:
          who: others
          amount: 2
    - label: Keep your distance
- name: The thirsty door
  text: It has a groove for blood, and a mark for how much.
  steps:
  - choice:
    - label: Bleed together
      steps:
      - damage:
          who: all
          amount: 2
    - label: Bleed one
      steps:
      - damage:
          who: chosen
          amount: 4
    - label: Jam the works
      pay: true
      steps:
      - damage:
          amount: 1
- name: Three ways down
  text: A chain, a chute, and a stair that is not always there.
  steps:
  - choice:
    - label: Climb the chain
      steps:
      - test:
          need: [might]
          failure:
          - damage:
              who: roller
              amount: 3
    - label: Ride the chute
      steps:
      - test:
          need: [cunning]
          failure:
          - damage:
              who: roller
              amount: 3
    - label: Trust the stair
      steps:
      - test:
          need: [wisdom]
          failure:
          - damage:
              who: roller
              amount: 3
    - label: Go the long way round
      steps:
      - damage:
          who: all
          amount: 1
- name: The gambler's ghost
  text: He died holding good dice, and will not leave until he loses.
  steps:
  - choice:
    - label: Throw against him
      steps:
      - test:
          need: [double]
          attempts: 2
          success:
          - draw: 2
          failure:
          - damage:
              who: roller
              amount: 3
    - label: Forfeit the stake
      steps:
      - discard: {}
- name: The tithe box
  text: The slot has teeth. A verse above it promises rest to the generous.
  steps:
  - choice:
    - label: Give
      pay: true
      steps:
      - heal:
          who: all
          amount: 1
    - label: Reach inside
      steps:
      - test:
          who: chosen
          need: [cunning]
          success:
          - draw: 1
          failure:
          - damage:
              who: roller
              amount: 2
- name: The cold kitchen
  text: There is time to eat or time to search. There is not time for both.
  steps:
  - choice:
    - label: Scrape the pots
      steps:
      - heal:
          who: all
          amount: 1
    - label: Search the shelves
      steps:
      - draw: 1
- name: The weeping font
  text: One mouthful has gathered. The first to see it does not wait.
  steps:
  - heal:
      amount: 3
- name: The last escape
  text: Four of them got this far. The mould that took them is still warm.
  steps:
  - draw: 2
  - damage:
      who: all
      amount: 1
- name: Pale mushrooms
  text: Some of these are food.
  steps:
  - test:
      who: all
      need: [wisdom, cunning]
      success:
      - heal:
          who: roller
          amount: 1
      failure:
      - damage:
          who: roller
          amount: 2
- name: The magpie's chimney
  text: It will let you at the nest, but it must have something new.
  steps:
  - discard:
      who: chosen
  - test:
      need: [might, cunning]
      success:
      - draw: 2
      failure:
      - damage:
          who: roller
          amount: 1
bosses:
- name: The Mason of Bones
  text: He built these walls from those who tried to leave, and he is short of stone.
  steps:
  - fight:
      dice: [might, might, might, might, might, cunning, cunning, cunning, wisdom, wisdom]
      attack: 3
- name: The Widow of Hours
  text: She turns the glass. When it is empty, so are you.
  steps:
  - fight:
      dice: [wisdom, wisdom, wisdom, wisdom, cunning, cunning, might]
      attack: 2
      rest: false
      shields: false
- name: The Hollow Regent
  text: The crown hangs in the air above an empty robe. It will receive one petitioner first.
  steps:
  - choice:
    - label: Lay down a tribute
      pay: true
      steps:
      - damage:
          amount: 2
    - label: Send a champion
      steps:
      - fight:
          dice: [cunning, cunning]
          attack: 2
          who: chosen
          loot: 0
  - fight:
      dice: [cunning, cunning, cunning, might, might, wisdom]
      attack: 4
