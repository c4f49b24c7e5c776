"""Puts a decision to a person."""

from __future__ import annotations

from collections.abc import Callable

from castle_env.render.scene import LegalAction, Scene
from castle_env.render.text import say, table_lines


def ask(scene: Scene, rules: str, hint: Callable[[Scene], str]) -> LegalAction:
    """Ask until there is an answer. Leaving raises EOFError or KeyboardInterrupt."""
    numbered = {str(number): choice for number, choice in enumerate(scene.choices, 1)}
    table = "\n".join(["", *table_lines(scene), *(f"  {number}. {each.words}" for number, each in numbered.items())])
    span = "1" if len(numbered) == 1 else f"1-{len(numbered)}"
    say(table)
    while True:
        say(f"Choose {span}, or (h)int, (r)ules, (t)able, (q)uit > ", end="")
        try:
            answer = input().strip().lower().rstrip(".")
        except UnicodeDecodeError:
            answer = ""
        if answer in numbered:
            say("")
            return numbered[answer]
        match answer:
            case "h" | "hint":
                say(hint(scene))
            case "r" | "rules" | "?" | "help":
                say(rules)
            case "t" | "table":
                say(table)
            case "q" | "quit" | "exit":
                raise EOFError
            case _:
                say("That is not one of the choices.")
