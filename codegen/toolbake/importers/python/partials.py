"""Reads a `functools.partial`: its function, and the names that it binds. Never their values."""

import inspect
from functools import partial
from typing import Any, NamedTuple

_MAX_LAYERS = 100
_POSITIONAL = (
    inspect.Parameter.POSITIONAL_ONLY,
    inspect.Parameter.POSITIONAL_OR_KEYWORD,
)


class Unbound(NamedTuple):
    function: Any
    bound: tuple[str, ...]


def layers(function: Any) -> list[Any]:
    """It, and each callable below it, through partials and decorators."""
    found = [function]
    while len(found) < _MAX_LAYERS and not inspect.ismethod(last := found[-1]):
        if isinstance(last, partial):
            found.append(last.func)
        elif hasattr(last, "__wrapped__"):
            found.append(last.__wrapped__)
        else:
            break
    return found


def innermost(function: Any) -> Any:
    last = layers(function)[-1]
    return innermost(last.__func__) if inspect.ismethod(last) else last


def unbound(function: Any) -> Unbound:
    """`partial(partial(find, db), tenant="a")` gives `find` and `("db", "tenant")`.

    `inspect.signature` would make a default of a bound keyword, and overlooks a partial
    altogether after `update_wrapper`.
    """
    partials = [each for each in layers(function) if isinstance(each, partial)]
    if not partials:
        return Unbound(function, ())
    function = partials[-1].func
    parameters = inspect.signature(function).parameters.values()
    positional = [each.name for each in parameters if each.kind in _POSITIONAL]
    count = sum(len(each.args) for each in partials)
    keywords = (name for each in partials for name in each.keywords)
    return Unbound(function, tuple(dict.fromkeys([*positional[:count], *keywords])))
