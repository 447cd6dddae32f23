"""Names that are imported on first use, so that a program loads only what it uses."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, NamedTuple


def attributes(name: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """The `__getattr__` of the module `name`.

    A home is a module, as in `".calls"`, or a module and the name there, as in `".common:Id"`.
    The home `"."` means a submodule.
    """
    module = sys.modules[name]

    def attribute(wanted: str) -> Any:
        if wanted not in homes:
            raise AttributeError(f"module {name!r} has no attribute {wanted!r}")
        home, _, original = homes[wanted].partition(":")
        if home == ".":
            return import_module(f".{wanted}", name)
        value = getattr(import_module(home, module.__package__), original or wanted)
        setattr(module, wanted, value)
        return value

    return attribute


class LazyType(NamedTuple):
    """A type of a large toolset, whose class is not built until a call needs it."""

    module: str
    name: str

    def load(self) -> Any:
        return getattr(sys.modules[self.module], self.name)
