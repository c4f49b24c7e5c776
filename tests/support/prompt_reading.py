"""Reads a prompt back into a game's record, as a reader who knows nothing but the prompt's own words could."""

import re

import numpy as np

from castle_env.engine.actions import OPTION
from castle_env.engine.state import Phase
from castle_env.packs.codes import FACES, TRAITS
from castle_env.render.prompts.rulebook import card_in_a_line

QUESTIONS = {
    "tally counts": Phase.TALLY_REROLL,
    "to the tally": Phase.TALLY_STRIKE,
    "[Tt]urns? the( next)? card": Phase.TURN,
    "Who gets": Phase.SHARE,
    "Trade or eat": Phase.TRADE,
    "no room": Phase.MAKE_ROOM,
    "Which option": Phase.CHOOSE,
    "Pay with": Phase.PAY,
    "give up|about to take": Phase.DISCARD,
    "Step forward|champion": Phase.STEP_FORWARD,
    "and need": Phase.TEST,
    "Change an enemy": Phase.TRANSMUTE,
    "Rest this|may rest": Phase.REST,
    "Roll again": Phase.REROLL,
    "Keep .* or": Phase.KEEP,
    "Strike down": Phase.STRIKE,
    "mending": Phase.MEND,
    "A blow of": Phase.BLOW,
    "is won": Phase.WON,
    "is lost": Phase.LOST,
}
PARTY_NEWS = ["cards cleared", "rounds fought", "enemies beaten", *(f"option {n} picked" for n in range(1, 5))]
SEAT_NEWS = [
    "rests",
    "times chosen",
    "passes",
    "failures",
    "damage faced",
    "healing offered",
    "items used",
    "items given up",
]


def read_back(prompt, like):
    """A batch of the same kind as `like`, whose one game holds what the prompt says and nothing else."""
    batch = like.holding(1)
    Reading(prompt, batch).read()
    return batch


class Reading:
    def __init__(self, prompt, batch):
        self.prompt, self.encoded, self.game = prompt, batch.settings.encoded, batch.games[0]
        self.pack = self.encoded.record[0]
        self.private = batch.episodes[0]["private"] if batch.settings.is_private else None
        self.items = {name: int(n) for n, name in re.findall(r"^I(\d+) (.*?): ", prompt.rules, re.MULTILINE)}
        self.prisoners = re.findall(r"^(\w+): health (\w+)/(\d+)(.*)", prompt.table, re.MULTILINE)
        self.names = [name for name, *_ in self.prisoners]

    def find(self, pattern, text=None):
        found = re.search(pattern, self.prompt.table if text is None else text, re.MULTILINE)
        return found[1] if found else ""

    def seats(self, words):
        return sum(1 << self.names.index(name) for name in re.findall(r"[A-Z]\w+", words))

    def read(self):
        self.read_place()
        self.read_decks()
        self.read_step()
        for seat, prisoner in enumerate(self.prisoners):
            self.read_prisoner(seat, *prisoner)
        self.read_question()
        if self.private is not None:
            self.read_news()

    def read_place(self):
        game = self.game
        game["size"], game["length"] = len(self.names), int(self.find(r"ard \d+ of (\d+)"))
        game["cleared"] = int(self.find(r"ard (\d+) of")) - ("is won" not in self.prompt.table)
        if line := self.find(r"^(C\d+ .*)"):
            card = int(self.find(r"^C(\d+) ")) - 1
            rows = np.flatnonzero(self.pack["steps"]["card"][: len(self.encoded.sources)] == card).tolist()
            game["step"] = next(row for row in rows if card_in_a_line(self.encoded, card, row) == line)
            assert line.replace(">> ", "") in self.prompt.rules

    def read_decks(self):
        game, pack = self.game, self.pack
        begun, has_start = game["cleared"] + (game["step"] != 0), "THE FIRST CARD" in self.prompt.rules
        dealt, turned = game["length"] - 1 - has_start, max(begun - has_start, 0)
        chapters = pack["chapter_slots"][: pack["chapter_count"]].tolist()
        if turned < dealt and "dealt at random" in self.prompt.rules:
            gone = [int(card[1:]) - 1 for card in self.find("Chapters turned: (.*)").split()]
            fill(game["chapter_deck"], without(chapters, gone))
        elif turned < dealt:
            fill(game["chapter_deck"], range(turned, dealt))
        items, drawn = [item for item in pack["item_slots"].tolist() if item], self.find("Items drawn: (.*)").split()
        gone = items[: int(drawn[0])] if "of" in drawn else [int(item[1:]) for item in drawn]
        fill(game["item_deck"], without(items, gone))

    def read_step(self):
        game = self.game
        if enemy := self.find("Enemy dice: (.*)"):
            game["enemy"] = [int(self.find(rf"(\d+) {trait}", enemy) or 0) for trait in TRAITS]
            game["fighters"] = (1 << len(self.names)) - 1
        game["to_draw"] = int(self.find(r"may rise: (\d+)") or 0)
        game["tally_rollers"] = self.seats(self.find("^Tally by (.*):"))
        game["tally_missing"] = int(self.find(r"^Tally by .*: (\d+) missing") or 0)
        game["tally_attempts"] = int(self.find(r"^Tally by .* (\d+) attempt") or 0)
        for level, (roller, later) in enumerate(re.findall(r"^Test by (\w+)([^:\n]*)", self.prompt.table, re.M)):
            game["roller"][level], game["to_roll"][level] = self.names.index(roller), self.seats(later)
        game["attempts"] = int(self.find(r"^Test by .* (\d+) attempt") or 0)
        if unseen := self.find(r"To share out: (\d+) items?$"):
            game["drawn"][: int(unseen)] = 1
        else:
            self.read_items(game["drawn"], self.find("To share out: (.*)"))

    def read_items(self, places, words):
        numbers = [self.items[name] for name in words.split(", ") if name]
        places[: len(numbers)] = numbers

    def read_prisoner(self, seat, name, health, full_health, rest):
        game, notes = self.game, rest.partition(";")[0]
        die = self.find(rf"^{name}: (.*)", self.prompt.rules).split(", ")
        game["character"][seat] = [list(each.die) for each in self.encoded.pack.cast].index(die)
        game["health"][seat], game["full_health"] = 0 if health == "hidden" else int(health), int(full_health)
        if "YOU" in notes:
            game["you"] = seat
        for field, words in {"resting": "resting", "shielded": "shielded", "mending": "yet to mend"}.items():
            game[field] |= (words in notes) << seat
        game["fighters"] &= ~(("out of this fight" in notes) << seat)
        game["face"][seat] = FACES.index(self.find("shows ([^,]*)", notes))
        game["new_face"] += FACES.index(self.find("new roll ([^,]*)", notes))
        game["chances_taken"][seat] = sum(1 << TRAITS.index(trait) for trait in re.findall(r"used on (\w+)", notes))
        self.read_items(game["hands"][seat], self.find("holds ([^;]*)", rest))
        self.read_items(game["inbox"][seat], self.find("is sent ([^;]*)", rest))
        if self.private is not None:
            self.private["signals"][seat] = int(self.find(r"signal (\d)", notes) or 0)

    def read_question(self):
        game, question = self.game, self.find(r"^You play \w+\. (.*)")
        if awaited := self.find(r"Waiting for (.*) \("):
            kind = self.find(r"\((?:signals before )?(.*)\)", question)
            game["phase"] = Phase[kind.upper().replace(" ", "_")]
        else:
            game["phase"] = next(phase for words, phase in QUESTIONS.items() if re.search(words, question))
            awaited = self.find(r"^You play (\w+)") * bool(self.prompt.actions)
        game["waiting"] = self.seats(awaited) | self.seats(self.find("Asked next: (.*)"))
        if self.private is not None:
            self.private["signalling"] = "signal" in question
            self.private["symbols"] = int(self.find(r"one of (\d) signals", self.prompt.rules) or 0)
            self.private["voters"] = self.seats(self.find("Asked at once: (.*)"))
            closed = self.find("Nobody can pay for option: (.*)")
            for option in range(4):
                is_open = f"option_{option + 1}" in self.prompt.actions or not self.prompt.actions
                self.private["open_legal"] |= (is_open and str(option + 1) not in closed) << OPTION + option

    def read_news(self):
        news = self.private["news"][self.names.index(self.find(r"^You play (\w+)"))]
        for part in filter(None, self.find("Since your last decision: (.*)").split("; ")):
            name, _, counts = part.rpartition(": ")
            for label, _, count in (each.rpartition(" ") for each in counts.split(", ")):
                if not name:
                    news["party"][PARTY_NEWS.index(label)] = count
                    continue
                seat = self.names.index(name)
                gifts = [f"items to {each}" for each in self.names[seat:] + self.names[:seat]]
                news["seats"][seat, [*SEAT_NEWS, *gifts].index(label)] = count


def without(slots, gone):
    """The places of the slots that are left, once these cards are taken out."""
    left = dict(enumerate(slots))
    for card in gone:
        del left[next(place for place, each in left.items() if each == card)]
    return left


def fill(deck, places):
    bits = np.zeros(64 * len(deck), bool)
    bits[list(places)] = True
    deck[:] = np.packbits(bits, bitorder="little").view("<i8")
