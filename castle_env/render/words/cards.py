"""Words for a pack's steps and items."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from castle_env.packs import schema
from castle_env.packs.codes import SHORTFALL
from castle_env.packs.encoding import EncodedPack
from castle_env.plain_text import printable
from castle_env.render.scene import Line, ShownItem

_WHO = {
    "you": "YOU",
    "all": "everyone",
    "others": "everyone but YOU",
    "chosen": "a chosen prisoner",
    "roller": "the roller",
    "bystanders": "the bystanders",
    "champion": "one champion a round",
}
_OUTCOMES = "Pass", "Fail", "Each attempt short"
_EFFECTS = {
    "heal": "eat for {amount} health",
    "ward": "spend to stop one blow",
    "strike": "spend to remove a {trait} die or pass a {trait} test",
    "reroll": "spend to roll again",
    "transmute": "spend to change an enemy die before a fight",
    "armour": "blows are {amount} smaller, but at least 1",
    "extra_die": "one more die in fights",
    "echo": "singles count twice in fights",
    "second_chance": "may roll {trait} again in fights and keep either face",
    "mend": "a double in a fight heals anyone by {amount}",
}


def counted(count: int, one: str, many: str = "") -> str:
    """A number and its noun: `1 die`, `2 dice`."""
    return f"{count} {one if count == 1 else many or one + 's'}"


def listed(words: Iterable[str], last: str = "and") -> str:
    """Words in a sentence: `a, b and c`."""
    *most, final = words
    return f"{', '.join(most)} {last} {final}" if most else final


def dice_words(traits: Iterable[str]) -> str:
    """Dice counted by trait: `2 might, 1 wisdom`."""
    return ", ".join(f"{count} {trait}" for trait, count in Counter(traits).items())


def needs_of(step: object) -> tuple[str, ...]:
    """What a test or a tally is rolled for."""
    if not isinstance(step, schema.Step):
        return ()
    return (step.tally.need,) if step.tally else tuple(dict.fromkeys(step.test.need)) if step.test else ()


def need_words(need: Iterable[str]) -> str:
    """What a roll must show: `might or any double`."""
    return listed(("any double" if each == "double" else each for each in dict.fromkeys(need)), "or")


def item_words(item: schema.Item) -> ShownItem:
    """An item as it is shown. An effect that has no words of its own yet goes by its name."""
    effect = _EFFECTS.get(item.effect, item.effect.replace("_", " ")).format(amount=item.amount, trait=item.trait)
    return ShownItem(printable(item.name), effect + ("; both hands" if item.hands > 1 else ""), item.hands)


def option_words(option: schema.Option) -> str:
    """An option's label, and its price."""
    return printable(option.label) + (" (pay an item)" if option.pay else "")


def fight_terms(fight: schema.Fight) -> str:
    """An enemy's attack, and whatever sets its fight apart."""
    terms = [f"attack {fight.attack}"]
    terms += ["strikes the weakest"] if fight.target == "weakest" else []
    terms += [f"fallen dice rise on {fight.revive}"] if fight.revive else []
    terms += [] if fight.rest else ["no resting"]
    terms += [] if fight.shields else ["no shields"]
    terms += [] if fight.loot == 1 else [f"loot {fight.loot}" if fight.loot else "no loot"]
    return ", ".join(terms)


def step_words(step: schema.Step) -> str:
    """One step of a card, without the steps inside it."""
    if fight := step.fight:
        dice = [
            dice_words(fight.dice),
            f"{counted(fight.per_player, 'die', 'dice')} a prisoner" * bool(fight.per_player),
        ]
        who = "" if fight.who == "all" else f" ({_WHO[fight.who]})"
        return f"Fight{who}: {' + '.join(filter(None, dice))}; {fight_terms(fight)}"
    if test := step.test:
        attempts = f", {test.attempts} attempts" if test.attempts > 1 else ""
        return f"Test ({_WHO[test.who]}): roll {need_words(test.need)}{attempts}"
    if tally := step.tally:
        target = " + ".join(
            filter(None, [str(tally.count or ""), f"{tally.per_player} for each prisoner" * bool(tally.per_player)])
        )
        return f"Tally ({_WHO[tally.who]}): reach {target} in {tally.need}, {counted(tally.attempts, 'attempt')}"
    if step.damage:
        return f"{step.damage.amount} damage to {_WHO[step.damage.who]}"
    if step.heal:
        return f"{step.heal.amount} health to {_WHO[step.heal.who]}"
    if discard := step.discard:
        penalty = f"; {discard.penalty} damage to empty hands" * bool(discard.penalty)
        return f"Discard {'a random' if discard.random else 'an'} item ({_WHO[discard.who]}){penalty}"
    return f"Draw {counted(step.draw, 'item')}" if step.draw else "Choose:"


def card_lines(encoded: EncodedPack, card: int, current_row: int) -> tuple[Line, ...]:
    """A card's steps as an outline."""
    rows = encoded.record[0]["steps"]

    def outline(row: int, stop: int, depth: int) -> Iterator[Line]:
        while row != stop and isinstance(step := encoded.sources[row], schema.Step):
            yield Line(step_words(step), depth, row == current_row)
            following = int(rows[row]["next"])
            branches = list(enumerate(rows[row]["branches"][: rows[row]["branch_count"]].tolist()))
            for place, branch in branches[SHORTFALL:] + branches[:SHORTFALL] if step.tally else branches:
                inside = list(outline(int(rows[branch]["next"]), following, depth + 2))
                if not step.choice and not inside:
                    continue
                head = f"{place + 1}. {option_words(step.choice[place])}" if step.choice else _OUTCOMES[place]
                if len(inside) == 1 and not step.choice:
                    yield Line(f"{head}: {inside[0].text}", depth + 1, inside[0].current)
                else:
                    yield Line(head + ":" * bool(inside), depth + 1, branch == current_row)
                    yield from inside
            row = following

    return tuple(outline(int(encoded.record[0]["cards"][card]["first_step"]), -1, 0))
