"""The fields of v0's observation."""

from castle_env.engine.state import HANDS, INBOX_SIZE
from castle_env.packs.codes import NEEDS, TRAITS
from castle_env.packs.limits import (
    MAX_AMOUNT,
    MAX_ATTEMPTS,
    MAX_DEALT,
    MAX_DRAW,
    MAX_ENEMY_DICE,
    MAX_ITEMS,
    MAX_OPTIONS,
    MAX_PLAYERS,
)
from castle_env.versions.layout import Field, Layout
from castle_env.versions.v0.vocabulary import EFFECTS, ITEM_GROUPS, Decision, ShownStep

_EFFECT_MEANINGS = {
    "heal": "Food: the health that eating it restores.",
    "ward": "Can be spent to cancel one blow.",
    "strike": "Can be spent to remove an enemy die, or pass a test, of its trait.",
    "reroll": "Can be spent to roll again.",
    "transmute": "Can be spent to change an enemy die's trait before a fight.",
    "armour": "Taken off each blow to its holder, down to 1.",
    "extra_die": "Its holder rolls one more die in fights.",
    "echo": "Its holder's singles hit twice in fights.",
    "second_chance": "Its holder may roll its trait again in fights, and keep either face.",
    "mend": "Health that its holder's double in a fight gives to any one prisoner.",
}


def _item(items: int, hands: int) -> list[Field]:
    amounts = ("heal", "armour", "mend")
    return [
        *(
            Field(effect, _EFFECT_MEANINGS[effect], items * MAX_AMOUNT, 2)
            if effect in amounts
            else Field(effect, _EFFECT_MEANINGS[effect], items)
            for effect in EFFECTS
        ),
        Field("trait", "The trait that a strike or a second chance works on.", items, labels=TRAITS),
        Field("hands", "Hands needed to hold it.", hands, 2),
    ]


ITEM = _item(1, HANDS)
OUTLOOK = [
    Field("harm_you", "Health that YOU loses.", 64, 4),
    Field("harm_others", "Health that each other prisoner loses.", 64, 4),
    Field("harm_one", "Health that a chosen prisoner, or the roller, loses.", 64, 4),
    Field("fight_harm", "Health that each loses in fights of the whole party, with nobody resting.", 64, 4),
    Field("worst_blow", "The largest single blow.", MAX_AMOUNT, 4),
    Field("healing", "Health gained over the party, by resting too where a fight allows it.", 64, 4),
    Field("items_gained", "Items drawn.", 16, 2),
    Field("items_lost", "Items paid or discarded.", 16, 2),
    Field("enemy_dice", "Enemy dice to beat.", 64, 8),
]
SEAT = [
    Field("present", "The seat is taken."),
    Field("asked", "It is this seat's decision."),
    Field("you", "Turned the current or last card."),
    Field("waiting", "Has yet to be asked in this team decision."),
    Field("health", "Health left. The party loses when anyone's reaches 0.", MAX_AMOUNT, 8),
    Field("peril", "1 divided by health, so it climbs as death nears.", 1, 0.5),
    Field("die", "Mean symbols of each trait in one roll.", 2, labels=TRAITS),
    Field("doubles", "The chance of rolling a double."),
    Field("odds", "The chance that a roll hits the enemy, passes the test, or meets the next card's stakes.", 1, 0.5),
    Field("fighting", "Is in the fight, or rolls for the tally."),
    Field("resting", "Sits this round out."),
    Field("shielded", "Rolled a double that stops this round's blow."),
    Field("roll", "A roll that can still be changed: 1 for a single, 2 for a double.", 2, labels=TRAITS),
    Field("blow", "What this fight, damage or penalty takes, after armour.", MAX_AMOUNT, 2),
    Field("fatal", "That blow would kill, and lose the game."),
    Field("kit", "The items in both hands, added up.", parts=_item(HANDS, HANDS)),
    Field("incoming", "The items sent here in this trade, added up.", parts=_item(INBOX_SIZE, HANDS * INBOX_SIZE)),
]
DECISIONS = [decision.name.lower() for decision in Decision]
FIELDS = [
    Field("decision", "Which kind of decision is being asked.", labels=DECISIONS),
    Field("step", "The kind of instruction under way.", labels=[step.name.lower() for step in ShownStep]),
    Field("amount", "The instruction's attack, damage, healing or penalty; or what is being mended.", MAX_AMOUNT, 2),
    Field(
        "enemy",
        "Enemy dice standing, or printed while the fighter is chosen; a tally's missing symbols.",
        MAX_ENEMY_DICE,
        2,
        TRAITS,
    ),
    Field("enemy_after", "Enemy dice left if the open rolls are kept.", MAX_ENEMY_DICE, 2, TRAITS),
    Field("may_rest", "The fight allows resting."),
    Field("shields", "Doubles shield in this fight."),
    Field("loot", "Items that the fight gives.", MAX_DRAW),
    Field("need", "The rolls that pass the test.", labels=NEEDS),
    Field("attempts", "Attempts left at the test, this one included.", MAX_ATTEMPTS, 2),
    Field("new_roll", "What a second chance brought: 1 for a single, 2 for a double.", 2, labels=TRAITS),
    Field("to_share", "Drawn items that are still to be sent.", MAX_DRAW, 2),
    Field("full_health", "Starting health.", MAX_AMOUNT, 16),
    Field("least_health", "The weakest prisoner's health.", MAX_AMOUNT, 8),
    Field("total_health", "The whole party's health.", MAX_PLAYERS * MAX_AMOUNT, 32),
    Field("cards_left", "Cards not yet cleared, this one included.", MAX_DEALT + 2, 8),
    Field("last_card", "Only the boss is left."),
    Field("seats", "The observer, then the seats after theirs.", parts=SEAT, repeats=MAX_PLAYERS),
    Field("hands", "The observer's first and second item.", parts=ITEM, repeats=HANDS),
    Field("offered", "The item being shared out, or the next one sent to the observer.", parts=ITEM),
    Field(
        "branches",
        "A choice's options; or success, failure and a tally's shortfall.",
        parts=OUTLOOK,
        repeats=MAX_OPTIONS,
    ),
    Field("branch_odds", "The chance of passing, or hitting in, each option's first test or fight.", labels="1234"),
    Field("later", "What the rest of this card will bring.", parts=OUTLOOK),
    Field("next_card", "The mean over the cards that could come next.", parts=OUTLOOK),
    Field("stakes", "Health that hangs on YOU rolling each trait on the next card.", 64, 2, TRAITS),
    Field("toll_ahead", "Health that the cards not yet turned will cost each prisoner.", 256, 16),
    Field("items_left", "Items in the deck.", MAX_ITEMS, 16, ITEM_GROUPS),
]


LAYOUT = Layout(FIELDS)
# Compiled code reads constants, and not an object's attributes.
VIEW, OBSERVATION_SIZE, HIGHS, SCALES = LAYOUT.view, LAYOUT.size, LAYOUT.highs, 1 / LAYOUT.units
NAMES, UNITS, new_views, decode = LAYOUT.names, LAYOUT.units, LAYOUT.new_views, LAYOUT.decode
