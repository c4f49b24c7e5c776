"""The one flat list of actions. Seats are counted round the table from whoever acts."""

from castle_env.packs.codes import TRAITS
from castle_env.packs.limits import MAX_OPTIONS, MAX_PLAYERS

# Where an item can be: in either hand, or on offer (just drawn, or just received).
PLACES = ("first", "second", "offered")
OFFERED = PLACES.index("offered")
OTHER_SEATS = MAX_PLAYERS - 1
TRANSMUTATIONS = tuple((old, new) for old in range(len(TRAITS)) for new in range(len(TRAITS)) if old != new)

MEANINGS = {
    "pass": "Do nothing: leave it to a later seat, keep the items or the roll, or take the blow.",
    "turn_card": "Turn the next card, and be YOU on it.",
    "rest": "Sit this round out and gain 1 health.",
    "step_forward": "Be the chosen prisoner, or the one who is mended.",
    **{f"option_{n + 1}": f"Pick option {n + 1} of the card." for n in range(MAX_OPTIONS)},
    **{f"eat_{place}": f"Eat the {place} item." for place in PLACES},
    "ward": "Spend a ward on this blow.",
    "reroll": "Spend a reroll.",
    "second_chance": "Roll again, with the right to keep either face.",
    "keep_new_face": "Keep the face that the second chance brought.",
    **{f"strike_{trait}": f"Spend a {trait} strike, on an enemy die or a failed test." for trait in TRAITS},
    **{
        f"transmute_{TRAITS[old]}_to_{TRAITS[new]}": f"Turn an enemy die from {TRAITS[old]} to {TRAITS[new]}."
        for old, new in TRANSMUTATIONS
    },
    **{f"discard_{place}": f"Give up the {place} item: to pay, to make room, or when told to." for place in PLACES},
    "take_offered": "Keep the drawn item.",
    **{
        f"give_{place}_to_{seats}": f"Give the {place} item to the prisoner {seats} after this one."
        for place in PLACES
        for seats in range(1, MAX_PLAYERS)
    },
}
ACTIONS = tuple(MEANINGS)
ACTION_COUNT = len(ACTIONS)

PASS = ACTIONS.index("pass")
TURN_CARD = ACTIONS.index("turn_card")
REST = ACTIONS.index("rest")
STEP_FORWARD = ACTIONS.index("step_forward")
OPTION = ACTIONS.index("option_1")  # + option
EAT = ACTIONS.index("eat_first")  # + place
WARD = ACTIONS.index("ward")
REROLL = ACTIONS.index("reroll")
SECOND_CHANCE = ACTIONS.index("second_chance")
KEEP_NEW_FACE = ACTIONS.index("keep_new_face")
STRIKE = ACTIONS.index("strike_might")  # + trait
TRANSMUTE = ACTIONS.index("transmute_might_to_cunning")  # + transmutation
DISCARD = ACTIONS.index("discard_first")  # + place
TAKE = ACTIONS.index("take_offered")
GIVE = ACTIONS.index("give_first_to_1")  # + place * OTHER_SEATS + seats after - 1
