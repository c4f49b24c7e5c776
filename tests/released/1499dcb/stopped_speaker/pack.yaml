format: 1
name: Guardroom
castle:
  chapters: 2
  shuffle: false
  health:
    "1": 5
    "2": 5
    "3": 5
    "4": 5
  party: [Smith, Tailor]
chapters:
- name: The turnkey
  text: He wakes with the cudgel already in his hand.
  steps:
  - fight:
      dice: [might, might]
      attack: 2
- name: The turnkey's boy
  text: He is thin enough to hide behind the door, and he has.
  steps:
  - fight:
      dice: [cunning]
      attack: 1
bosses:
- name: The sergeant
  text: He finishes his supper first.
  steps:
  - fight:
      dice: [might, cunning, wisdom]
      attack: 3
