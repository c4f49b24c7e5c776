"""Lets kernels call code that was built on its own.

Numba copies all that a kernel calls into it, and so would compile the rules again for every kernel.
"""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import binding
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

Need = tuple[Callable[..., Any], tuple[Any, ...]]  # a function, and the types of its arguments

_DISPATCHERS: dict[Callable[..., Any], Any] = {}
_LINKED: dict[str, Need] = {}


def call_by_address(function: Callable[..., Any], dispatcher: Any) -> None:
    """Compiled code that calls `function` is to jump into its dispatcher's machine code."""
    _DISPATCHERS[function] = dispatcher

    class Typing(AbstractTemplate):
        key = function

        def generic(self, arguments: Sequence[Any], _: Any) -> Any:
            # One build serves every width of number.
            return link(function, tuple(types.int64 if isinstance(kind, types.Integer) else kind for kind in arguments))

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        convention, shape = context.call_conv, (signature.return_type, signature.args)
        symbol = _symbol(function, signature.args)
        callee = cgutils.get_or_insert_function(builder.module, convention.get_function_type(*shape), symbol)
        status, result = convention.call_function(builder, callee, *shape, values)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result


def link(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """Build or load a function, and make its address known. Returns its signature."""
    _DISPATCHERS[function].compile(arguments)
    built, symbol = _DISPATCHERS[function].overloads[arguments], _symbol(function, arguments)
    binding.add_symbol(symbol, built.library.get_pointer_to_function(built.fndesc.llvm_func_name))
    _LINKED[symbol] = function, arguments
    return built.signature.return_type(*arguments)


def needs_of(library: Any) -> list[Need]:
    """What must be linked before a kernel's code can be loaded."""
    return [_LINKED[each.name] for each in library._final_module.functions if each.name in _LINKED]


def _symbol(function: Callable[..., Any], arguments: tuple[Any, ...]) -> str:
    digest = hashlib.sha256(repr([str(kind) for kind in arguments]).encode()).hexdigest()[:16]
    return f"{function.__module__}.{function.__qualname__}.{digest}"
