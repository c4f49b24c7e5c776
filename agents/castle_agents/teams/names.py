"""The one parser of a policy's name. Whatever checks, shows or loads a name reads the `PolicyName` that it gives.

    name := (BUILT_IN[:ARGUMENT] | PATH | partners/NAME | module:name)[@ENDING] | module:name:KEY=VALUE,...
    team := [LABEL=]name[+name...]

A path that exists is never taken apart, whatever marks it holds. Only a built-in policy wins over it.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from castle_agents.networks.weights_file import BEST_WEIGHTS, LAST_WEIGHTS
from castle_agents.policies.altered import Alteration
from castle_agents.policies.loaded import LoadedPolicy
from castle_agents.teams import partners
from castle_agents.user_code import NAME, Code, read_code, split_outside_values
from castle_env.documents.words import quote, suggest, suggest_or_list
from castle_env.errors import CastleError
from castle_env.packs.limits import MAX_PLAYERS

BUILT_IN = ("random", "heuristic", "search", "expert", "optimal", "pretrained", "apprentice", "newcomer", "proven")
RUN_FILES = "run.json", "config.yaml"  # a folder with both holds a run, trained or not
_BUILT_IN = re.compile(rf"({'|'.join(BUILT_IN)})|(search|expert|heuristic):([-+\d][^@]*|(?<=expert:)unfitted|)")
_CODE = re.compile(rf"{NAME}(:.*)?", re.DOTALL)
_CODE_WITH_ARGUMENTS = re.compile(rf"\s*{NAME}:\s*\w+\s*=")
_MOST_PLUSES = 64  # in a team, whose paths and arguments may hold some too

Spec = str | os.PathLike[str]
Locate = Callable[[str], Spec]


@dataclass(frozen=True)
class PolicyName:
    """What a name stands for. At most one of `built_in`, `path`, `code`, `partner` and `partner_set` is set."""

    text: str
    """The whole name, as messages and stored files have it."""
    built_in: str | None = None
    """One of BUILT_IN."""
    budget: str | None = None
    """What follows `search:` or `expert:`."""
    symbols: tuple[int, ...] = ()
    """The code that follows `heuristic:`."""
    path: Path | None = None
    """A file or folder that exists."""
    code: Code | None = None
    """The user's class or function. A stored file may name it only with trust."""
    partner: partners.Partner | None = None
    partner_set: str | None = None
    ending: str | None = None
    """What follows the @, in lower case: `any`, `silent` or a code."""
    trusted: tuple[str, ...] = ()
    """The code that the user named in training, for a run that `train` returned."""
    problem: str | None = None
    """Why it stands for no policy. Loading it raises this."""

    def __str__(self) -> str:
        return self.text

    @property
    def alteration(self) -> Alteration | None:
        """What its ending changes."""
        if self.ending == "silent":
            return Alteration(silent=True)
        if self.ending == "any":
            return Alteration("any")
        return Alteration(_symbols(self.ending)) if self.ending else None

    @property
    def is_private(self) -> bool:
        """Whether the name alone shows that it is for the private game."""
        return bool(self.symbols or self.ending or self.partner or self.partner_set) or self.built_in == "proven"

    @property
    def without_secrets(self) -> str:
        """The name without its arguments or its ending, either of which could spell out what its symbols mean."""
        if self.code:
            return self.code.name
        return self.built_in or (self.text.rpartition("@")[0] if self.ending else self.text)

    @property
    def located(self) -> str:
        """The name with its path, if it has one, as that was found."""
        return self._with_base(str(self.path)) if self.path else self.text

    def pool(self) -> list[PolicyName]:
        """The policies of a folder of runs or of a set of partners, each with this ending. For any other name, none."""
        if self.partner_set:
            members = [PolicyName(each.spec, partner=each) for each in partners.partners_in(self.partner_set)]
        else:
            members = [read_name(run) for run in _runs_in(self.path)] if self.path else []
        return [replace(each, text=self._with_base(each.text), ending=self.ending) for each in members]

    def _with_base(self, base: str) -> str:
        return f"{base}@{self.ending}" if self.ending else base


def read_name(given: Any, locate: Locate = str) -> PolicyName:
    """What a policy's name stands for. It imports nothing, and puts any fault in `problem`.

    Args:
        given: A name, or a path object, which is only ever a path. What `load` returned gives the name that it was
            loaded by, and any other object gives only its class's name, as `text`.
        locate: Where to look for a path that is given as text. By default, from the current folder.
    """
    if isinstance(given, PolicyName):
        return given
    if isinstance(given, LoadedPolicy):
        return read_name(given.name)
    if isinstance(given, os.PathLike):
        text = os.fspath(given)
        name = PolicyName(f"./{text}" if _BUILT_IN.fullmatch(text.strip().lower()) else text, path=path_of(given))
        problem = None if name.path else f"there is no file or folder {quote(text)}"
        return replace(name, trusted=getattr(given, "trusted", ()), problem=problem)
    if not isinstance(given, str):
        return PolicyName(type(given).__name__)
    try:
        return _read_text(given, locate)
    except CastleError as error:
        return PolicyName(given, problem=str(error))


def read_team(text: str) -> tuple[str | None, list[PolicyName]]:
    """The label, if there is one, and the policies of `[LABEL=]POLICY[+POLICY...]`."""
    labelled = re.fullmatch(r"([^=/\\]+)=(.+)", text)
    if labelled and not _CODE_WITH_ARGUMENTS.search(f"{labelled[1]}="):
        seats = read_seats(text)
        if not any(seat.path and "=" in seat.text for seat in seats) or any(seat.problem for seat in seats):
            return labelled[1], read_seats(labelled[2])
    return None, read_seats(text)


def read_seats(text: str) -> list[PolicyName]:
    """The policies of `POLICY[+POLICY...]`. A + in a path that exists, or in an argument's value, joins nothing."""
    if text.count("+") > _MOST_PLUSES:
        raise CastleError(f"{quote(text)}: a team has at most {MAX_PLAYERS} seats")
    first = _first_seat(text)
    seat = read_name(first if path_of(first) else first.strip())
    return [seat] if first == text else [seat, *read_seats(text[len(first) + 1 :])]


def code_named(policies: Iterable[Any]) -> list[str]:
    """Each `module:name` that these names would import. If a stored file gives them, pass this to `require_trust`."""
    return [name.code.name for name in map(read_name, policies) if name.code]


def path_of(spec: Spec) -> Path | None:
    """The file or folder, if it exists."""
    # The functions of os.path answer False where those of Path raise, as for a name that is too long.
    path = os.path.expanduser(spec)  # noqa: PTH111
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110


def _first_seat(text: str) -> str:
    ends = [*(found.start() for found in re.finditer(r"\+", text)), len(text)]
    for end in reversed(ends):
        if path_of(text[:end]) or path_of(re.sub(r"@\w+$", "", text[:end].strip())):
            return text[:end]
    return split_outside_values(text, "+")[0] if _CODE_WITH_ARGUMENTS.match(text) else text[: ends[0]]


def _read_text(text: str, locate: Locate) -> PolicyName:
    base, at, ending = text.strip().rpartition("@")
    if not (at and re.fullmatch(r"\w+", ending)) or _CODE_WITH_ARGUMENTS.match(text) or path_of(locate(text)):
        return _read_base(text, locate)
    name = replace(_read_base(base, locate), text=text, ending=ending.lower())
    if name.ending not in ("any", "silent") and not _symbols(ending):
        raise CastleError(f"{text}: after the @ comes `any`, `silent`, or a code that names each signal once, as 2413")
    return name


def _read_base(text: str, locate: Locate) -> PolicyName:
    folded = text.strip().lower()
    if found := _BUILT_IN.fullmatch(folded):
        bare, with_argument, argument = found.groups()
        if with_argument != "heuristic":
            return PolicyName(text, built_in=bare or with_argument, budget=argument)
        if symbols := _symbols(argument):
            return PolicyName(text, built_in="heuristic", symbols=symbols)
        raise CastleError(f"{text}: a code names each signal once, from the weakest's to the healthiest's, as in 2413")
    if text and (path := path_of(locate(text))):
        return PolicyName(text, path=path)
    if _CODE.fullmatch(text.strip()):
        return PolicyName(text, code=read_code(text.strip()))
    if folded.startswith(partners.PREFIX):
        which = folded.removeprefix(partners.PREFIX)
        if which in partners.SETS:
            return PolicyName(text, partner_set=which)
        if which in partners.suite():
            return PolicyName(text, partner=partners.suite()[which])
        known = [partners.PREFIX + name for name in (*partners.SETS, *partners.suite())]
        raise CastleError(f"there is no partner, file or folder {quote(text)}{suggest_or_list(text, known)}")
    saved = f"{text}.zip"  # Stable-Baselines3 adds the ending by itself
    hint = f" (did you mean {quote(saved)}?)" if path_of(locate(saved)) else suggest(text, BUILT_IN)
    raise CastleError(
        f"there is no policy, file or folder {quote(text)}{hint}; "
        f"a policy is {', '.join(BUILT_IN)}, a run's folder, or module:name (as in my_agent:make for my_agent.py)"
    )


def _symbols(digits: str) -> tuple[int, ...]:
    """Empty, unless the digits name each symbol once."""
    is_code = len(digits) >= 2 and "".join(sorted(digits)) == "12345678"[: len(digits)]
    return tuple(map(int, digits)) if is_code else ()


def _runs_in(folder: Path) -> list[Path]:
    try:
        if not folder.is_dir() or _is_run(folder):
            return []
        return sorted(filter(_is_run, folder.iterdir()), key=lambda run: (len(run.name), run.name))
    except OSError as error:
        raise CastleError(f"{folder}: cannot be read: {error.strerror or error}") from None


def _is_run(path: Path) -> bool:
    has_weights = any((path / name).exists() for name in (BEST_WEIGHTS, LAST_WEIGHTS))
    return has_weights or all((path / name).exists() for name in RUN_FILES)
