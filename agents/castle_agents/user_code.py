"""A user's own code, named as `module:name` with plain arguments, and the word that lets a stored file name it."""

from __future__ import annotations

import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from castle_agents.advice import IN_COMMAND
from castle_env.documents import Model, Untyped, document_from_data
from castle_env.documents.syntax import Origin, parse_value, repeated
from castle_env.documents.words import quote, suggest
from castle_env.errors import CastleError

# A call of sys.exit in a user's code must not pass for a finished benchmark.
USER_FAULTS = (Exception, SystemExit)
NAME = r"\w+(?:\.\w+)*:\w+(?:\.\w+)*"
_LIBRARIES = r"[/\\](site-packages|castle_env|castle_agents)[/\\]"
_ENCLOSED = r""""[^"]*"|'[^']*'|\[[^\]]*\]|\{[^}]*\}"""
_trusted: ContextVar[frozenset[str]] = ContextVar("trusted", default=frozenset())


class UserCodeError(CastleError):
    """A fault in the user's code, and not in the config that names it."""


def _is_a_name(text: str) -> str:
    if not re.fullmatch(NAME, text):
        raise ValueError(f"{text!r} must have the form module:name")
    return text


CodeName = Annotated[str, AfterValidator(_is_a_name)]


class Code(Model):
    """A class or function of your own, and the keyword arguments to call it with."""

    name: CodeName
    arguments: Untyped = Field(default_factory=dict)

    @classmethod
    def in_full(cls, data: Any) -> Any:
        """Code that takes no arguments may be given by its name alone."""
        return {"name": data} if isinstance(data, str) else data

    def call(self, *first: Any, place: str = "") -> Any:
        """Import it, and call it with `first` and then its own arguments. A fault's message begins with `place`."""
        try:
            factory = find_factory(self.name)
        except CastleError as error:
            raise UserCodeError(f"{place}{error}") from error.__cause__
        try:
            return factory(*first, **self.arguments)
        except USER_FAULTS as error:
            given = [type(each).__name__ for each in first] + [f"{k}={v!r}" for k, v in self.arguments.items()]
            called = f"called with {', '.join(given) or 'no arguments'}"
            raise UserCodeError(f"{place}{self.name}: {called}, it raised {describe_fault(error)}") from error


def code_within(value: object) -> Iterator[Code]:
    """All the code that a config names with its arguments, in whichever section."""
    if isinstance(value, Code):
        yield value
    elif isinstance(value, Model | dict):
        yield from code_within(tuple(dict(value).values()))
    elif isinstance(value, tuple | list):
        for member in value:
            yield from code_within(member)


def split_outside_values(text: str, mark: str) -> list[str]:
    """Splits at a mark, but not inside quotes, brackets or an exponent."""
    return re.findall(rf"(?:{_ENCLOSED}|(?<=\d[eE])\+(?=\d)|[^{mark}])+", text)


def read_code(spec: str) -> Code:
    """From `module:name` or `module:name:key=value,key=value`. Values are read as YAML, and never evaluated."""
    module, name, *rest = spec.split(":", 2)
    arguments: dict[str, Any] = {}
    for argument in split_outside_values("".join(rest), ","):
        key, equals, text = (part.strip() for part in argument.partition("="))
        if not equals or not key.isidentifier():
            raise CastleError(f"{spec}: {quote(argument)} is not KEY=VALUE; put a list in brackets, as in sizes=[1,2]")
        if key in arguments:
            raise CastleError(f"{spec}: {repeated(key, None)}")
        arguments[key] = parse_value(text, Origin(spec), spec)
    return document_from_data({"name": f"{module}:{name}", "arguments": arguments}, Code, spec)


@contextmanager
def trusting(names: str | Iterable[str]) -> Iterator[None]:
    """Let stored files import these names, in this thread and until the block ends."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if not (isinstance(name, str) and re.fullmatch(NAME, name)):
            raise CastleError(f"trust: {name!r} must have the form module:name, as in my_network:Attention")
    token = _trusted.set(_trusted.get().union(names))
    try:
        yield
    finally:
        _trusted.reset(token)


def trusted_names() -> frozenset[str]:
    """Each `module:name` that a stored file may import."""
    return _trusted.get()


def require_trust(source: object, names: Iterable[str]) -> None:
    """Each name must be trusted whole: any module leads on to others, through its imports."""
    if lacking := sorted(set(names) - _trusted.get()):
        mend = " ".join(f"--trust {name}" for name in lacking) if IN_COMMAND.get() else f"trust={lacking}"
        raise CastleError(
            f"{source} needs {' and '.join(lacking)}, and importing that runs its code; if you trust it, add {mend}"
        )


class _ImportPath:
    """The folders that `find_factory` has put on `sys.path`, and how many blocks still rely on them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._borrowers = 0
        self._borrowed: set[str] = set()

    def add(self, folder: str) -> None:
        with self._lock:
            if folder not in sys.path:
                sys.path.insert(0, folder)
                if self._borrowers:
                    self._borrowed.add(folder)

    @contextmanager
    def restoring(self) -> Iterator[None]:
        """Take the current folder off `sys.path` again, once the last of the blocks that overlap has ended."""
        with self._lock:
            self._borrowers += 1
        try:
            yield
        finally:
            with self._lock:
                self._borrowers -= 1
                if not self._borrowers:
                    for folder in self._borrowed.intersection(sys.path):
                        sys.path.remove(folder)
                    self._borrowed.clear()


_import_path = _ImportPath()
restoring_import_path = _import_path.restoring


def make_importable_from_here() -> str:
    """Put the current folder on the import path, as `python -m` does, and return it."""
    # The entry outlasts the import, because a module may import its neighbours later.
    _import_path.add(here := str(Path.cwd()))
    invalidate_caches()
    return here


def find_factory(spec: str) -> Any:
    """The class or function that `module:name` names, from the current folder or an installed package."""
    module_name, _, name = spec.partition(":")
    here = make_importable_from_here()
    try:
        module = import_module(module_name)
    except USER_FAULTS as error:
        if isinstance(error, ModuleNotFoundError) and f"{module_name}.".startswith(f"{error.name}."):
            hint = "; leave out the .py" if module_name.endswith(".py") else ""
            raise CastleError(f"{spec}: there is no module {module_name!r} in {here} or installed{hint}") from None
        raise CastleError(f"{spec}: importing {module_name} raised {describe_fault(error)}") from error
    try:
        factory: Any = reduce(getattr, name.split("."), module)
    except AttributeError:
        raise CastleError(f"{spec}: {module_name} has no {name!r}{suggest(name, dir(module))}") from None
    if not callable(factory):
        raise CastleError(f"{spec}: must be a class or function, not {type(factory).__name__}")
    return factory


def describe_fault(error: BaseException) -> str:
    """An exception from a user's code, with the line that raised it."""
    text = f"{type(error).__name__}: {error}"
    frames = traceback.extract_tb(error.__traceback__)[1:]
    own = [frame for frame in frames if not frame.filename.startswith("<") and "importlib" not in frame.filename]
    # The user's own line says more than that of a library which it called.
    own = [frame for frame in own if not re.search(_LIBRARIES, frame.filename)] or own
    return f"{text} ({own[-1].filename}, line {own[-1].lineno})" if own else text
