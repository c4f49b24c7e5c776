"""Names, texts and labels that suit what a generated card does."""

from __future__ import annotations

from castle_env.packs.generator.chance import Chance, Data, data_file


class Namer:
    """Words for one pack. They have a stream of their own, so no rule depends on them."""

    def __init__(self, pack_name: str) -> None:
        self._words = Chance(f"{pack_name}/words", data_file("words"))
        self._names: set[str] = set()

    def card(self, kind: str, steps: list[Data]) -> Data:
        """The name and text of a card with these steps. `kind` is its main step, `start` or `boss`."""
        main = next((step for step in steps if kind in step), steps[-1 if kind == "boss" else 0])
        text = self._words.deal(f"{kind} scenes")
        if (hints := f"{_gist(main)} hints") in self._words.tables:
            text += " " + self._words.deal(hints)
        return {"name": self._name(f"{kind} adjectives", f"{kind} nouns", "The "), "text": text}

    def item(self, item: Data) -> Data:
        """The item with a name and a text."""
        effect = item["effect"]
        looks = "bulky" if item["hands"] > 1 else "food" if effect == "heal" else "item"
        name = self._name(f"{looks} adjectives", f"{effect} items")
        return {"name": name, "text": self._words.deal(f"{effect} remarks"), **item}

    def _name(self, adjectives: str, nouns: str, article: str = "") -> str:
        while True:
            name = f"{article}{self._words.deal(adjectives)} {self._words.deal(nouns)}"
            if name not in self._names:
                self._names.add(name)
                return name[0].upper() + name[1:]

    def label(self, options: list[Data]) -> None:
        """Give each option of a choice a label of its own."""
        labels: list[str] = []
        for option in options:
            gist = "pay" if option.get("pay") else _gist(option["steps"][0]) if option else "leave"
            table = f"{gist} labels" if f"{gist} labels" in self._words.tables else "fight labels"
            while (label := self._words.deal(table)) in labels:
                pass
            labels.append(label)
            option["label"] = label


def _gist(step: Data) -> str:
    """The one thing about a step that its words should speak of."""
    ((kind, does),) = step.items()
    if kind == "test":
        return does["need"][0]
    if kind == "tally":
        return does["need"]
    if kind != "fight":
        return kind
    tricks = [key for key in ("revive", "target", "shields", "rest") if key in does]
    if does["who"] == "champion":
        return "champion"
    return "duel" if does["who"] in ("you", "chosen", "roller") else tricks[0] if tricks else kind
