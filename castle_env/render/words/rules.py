"""The rules, for someone in the middle of a game."""

from castle_env.versions import EnvVersion

_RULES = """\
THE AIM    Get through every card of the castle, the boss last. If anyone's health falls to 0, you all lose.
A CARD     One of you turns it, unseen, and is YOU on it. Its steps then happen from the top down.
DICE       Your die shows might, cunning and wisdom, each single or double, and some more often than others.
A TEST     Roll what it needs within its attempts. A trait counts whether it is single or double.
A TALLY    The rollers roll together, and add up one trait over their attempts: 1 a single, 2 a double.
A FIGHT    The enemy is a row of dice, and you fight in rounds until none is left:
             1. One fighter may rest, if another fights on: +1 health, no roll, no damage, no items.
             2. The others roll. A single removes one enemy die of its trait. A double removes two, and
                shields you for the round, even if it hits nothing.
             3. If the enemy still stands, each fighter without a shield loses its attack in health.
           A card says if a champion fights alone, if only the weakest are struck, or if fallen dice rise.
ITEMS      You have two hands, and some items need both. Some are spent, and others work while you hold them.
           Give, swap and eat between cards and after each draw. You are asked whenever an item could help.
HEALTH     It never rises above where it began."""
_PRIVATE = """
PRIVATE    You see only your own health, items and rolls. All answer a team decision at once:
           chance picks among several volunteers, and among everyone if there is none, but nobody must rest.
           The heuristic signals its health: the higher the symbol, the better it stands for this depth."""


def rules_of(version: EnvVersion) -> str:
    return _RULES + _PRIVATE * version.is_private
