"""The rules, for someone in the middle of a game."""

from castle_env.games import Settings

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
           A card may forbid resting or shields, have a champion fight alone, strike only the weakest,
           or let fallen dice rise.
ITEMS      You have two hands, and some items need both. Some are spent, and others work while you hold them.
           Give, swap and eat between cards and after each draw. Otherwise you are asked about an item only
           as an enemy appears, after a roll, and just before a blow or a discard. The printed rules allow
           any moment, but here you cannot eat before a round to stop being the weakest.
HEALTH     It never rises above where it began."""
_IN_TURN = """\
THE TEAM   A team decision, such as who turns the card, goes round the table until someone takes it on.
           If someone must, the last to be asked cannot pass. Nobody has to rest."""
_AT_ONCE = """\
PRIVATE    You see only your own health, items and rolls. All who could take on a team decision answer at once.
           Chance picks among several volunteers. With none it picks among all who could, but nobody has to rest."""
_SIGNALS = """\
SIGNALS    Before someone turns a card or may rest, everyone shows one of {symbols} signals to the others.
           A signal costs nothing, and the rules give it no meaning."""


def rules_of(settings: Settings) -> str:
    """The rules of a game, as text. They say nothing of how any partner plays."""
    parts = [_RULES]
    if settings.sizes[-1] > 1:
        parts.append(_AT_ONCE if settings.is_private else _IN_TURN)
    if settings.signals:
        parts.append(_SIGNALS.format(symbols=settings.signals))
    return "\n".join(parts)
