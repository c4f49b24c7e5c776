"""What v0's observation shows of a pack's cards, worked out once. The rules never read it."""

from __future__ import annotations

from typing import Any

import numpy as np

from castle_env.compiler.vectors import LANES
from castle_env.packs.codes import DIE_SIDES, NEEDS, TRAIT_COUNT, TRAITS, Kind, face_bits
from castle_env.packs.encoding import ITEM_WORDS, WORD_BITS, EncodedPack
from castle_env.packs.limits import MAX_PLAYERS
from castle_env.packs.schema import Option, Step
from castle_env.versions.v0 import outlook
from castle_env.versions.v0.vocabulary import EFFECTS, ITEM_GROUPS

Estimates = Any  # an array of ESTIMATE

# Cards' outlooks are whole numbers of this fraction, so that sums over a deck are exact.
GRAIN = 1 / 64
_LARGEST_OUTLOOK = 10_000
_SHOWN = ("f4", (MAX_PLAYERS, outlook.SHOWN))
_WHOLE = ("i4", (MAX_PLAYERS, LANES))  # padded, so that a running sum stays in whole registers

# Several tables side by side, each numbered in its own way: each argument of a compiled call costs time.
ESTIMATE = np.dtype(
    [
        # By row of the step table.
        ("later", *_SHOWN),  # the rest of the card, after this step
        ("branch", *_SHOWN),  # on a branch: all of it, less the part that `swing` gives
        ("swing", *_SHOWN),  # on an option: what passing its test adds, or the harm in its fight
        ("trial", "i4"),  # on an option: its first test or fight
        # By card. Each boss has the mean of them all, since nobody knows which it will be.
        ("card", *_WHOLE),
        # By slot of the chapter deck: the sum over the slots before it.
        ("chapters_before", *_WHOLE),
        # By item: its amount under its effect, its trait, and its hands.
        ("item", "f4", len(EFFECTS) + TRAIT_COUNT + 1),
        # By word of the item deck: the slots of each group.
        ("item_groups", "i8", len(ITEM_GROUPS)),
        # By character.
        ("odds", "f4", 1 << len(NEEDS)),  # the chance that one roll meets each set of needs
        ("symbols", "f4", TRAIT_COUNT),  # mean symbols of each trait in one roll
    ],
    align=True,
)


def estimate(encoded: EncodedPack) -> Estimates:
    slots = int(encoded.record["chapter_count"][0])
    rows = max(len(encoded.sources), slots + 1, len(encoded.items) + 1, ITEM_WORDS, len(encoded.pack.cast))
    estimates = np.zeros(rows, ESTIMATE)
    for fill in (_fill_steps, _fill_cards, _fill_items, _fill_characters):
        fill(estimates, encoded)
    return estimates


def _fill_steps(estimates: Estimates, encoded: EncodedPack) -> None:
    steps = encoded.record[0]["steps"]
    later, onward = dict[int, outlook.Outlook](), dict[int, outlook.Outlook]()  # after each row, and from it on
    # A row comes after the one that follows it in play, and before its own branches.
    for row, source in enumerate(_readable_sources(encoded)):
        step = steps[row]
        if isinstance(source, Option):
            _fill_branch(estimates[row], source, steps, int(step["next"]))
        elif source is None:
            later[row] = onward[row] = outlook.nothing() if step["kind"] == Kind.END else later[step["next"]]
        else:
            later[row] = onward[step["next"]]
            onward[row] = outlook.in_turn([outlook.of_step(source), later[row]])
            later |= dict.fromkeys(step["branches"][: step["branch_count"]].tolist(), later[row])
        estimates[row]["later"] = _shown(later[row])


def _readable_sources(encoded: EncodedPack) -> list[Any]:
    """A step's row does not say whose tally it is in, so the steps inside one are taken from a copy that does."""
    steps, sources = encoded.record[0]["steps"], list[Any](encoded.sources)
    for row, source in enumerate(sources):
        if isinstance(source, Step) and source.tally and source is encoded.sources[row]:
            _put_in(sources, steps, row, outlook.with_bystanders_named(source))
    return sources


def _put_in(sources: list[Any], steps: Any, row: int, step: Step) -> None:
    sources[row], fork = step, step.tally or step.test
    for number, branch in enumerate(steps[row]["branches"][: steps[row]["branch_count"]]):
        inner = step.choice[number].steps if step.choice else getattr(fork, sources[branch].label)
        sources[branch] = sources[branch].model_copy(update={"steps": inner})
        for each in inner:
            _put_in(sources, steps, branch := steps[branch]["next"], each)


def _fill_branch(estimates: Any, option: Option, steps: Any, row: int) -> None:
    whole, swing = outlook.of_option(option), outlook.nothing()
    for step in option.steps:
        if step.test:
            swing = outlook.of_test(step.test, 1) - outlook.of_test(step.test, 0)
            whole = whole - outlook.usual_odds(step.test) * swing
        elif step.fight:
            swing = outlook.harm_in(outlook.of_step(step))
            whole = whole - swing
        if step.test or step.fight:
            estimates["trial"] = row
            break
        row = steps[row]["next"]
    estimates["branch"], estimates["swing"] = _shown(whole), _shown(swing)


def _shown(estimated: outlook.Outlook) -> outlook.Outlook:
    return outlook.finished(estimated)[:, : outlook.SHOWN]


def _fill_cards(estimates: Estimates, encoded: EncodedPack) -> None:
    table, cards = encoded.record[0], estimates["card"]
    for number, card in enumerate(encoded.cards):
        estimated = outlook.finished(outlook.of_steps(card.steps))
        cards[number, :, : outlook.COLUMNS] = np.rint(estimated.clip(-_LARGEST_OUTLOOK, _LARGEST_OUTLOOK) / GRAIN)
    chapters, bosses = table["chapter_slots"][: table["chapter_count"]], table["boss_slots"][: table["boss_count"]]
    cards[bosses] = cards[bosses].mean(axis=0)
    estimates["chapters_before"][1 : len(chapters) + 1] = cards[chapters].cumsum(axis=0)


def _fill_items(estimates: Estimates, encoded: EncodedPack) -> None:
    groups = np.zeros((len(estimates), len(ITEM_GROUPS)), bool)
    for number, item in encoded.items.items():
        amounts = [item.amount * (item.effect == effect) for effect in EFFECTS]
        estimates["item"][number] = [*amounts, *(item.trait == trait for trait in TRAITS), item.hands]
        groups[number, ITEM_GROUPS.index(EFFECTS.get(item.effect, "lasting"))] = True
    for word, items in enumerate(encoded.record[0]["item_slots"].reshape(ITEM_WORDS, WORD_BITS)):
        estimates["item_groups"][word] = np.packbits(groups[items].T.ravel(), bitorder="little").view("<i8")


def _fill_characters(estimates: Estimates, encoded: EncodedPack) -> None:
    for row, character in zip(estimates, encoded.pack.cast, strict=False):
        bits = np.array([face_bits(face) for face in character.die])
        row["odds"] = (np.arange(len(row["odds"]))[:, None] & bits != 0).mean(axis=1)
        row["symbols"] = [sum(len(f.split()) for f in character.die if trait in f) / DIE_SIDES for trait in TRAITS]
