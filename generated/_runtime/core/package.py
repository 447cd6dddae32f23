"""How a generated package loads: each name on first use, and only the layers that it holds."""

import sys
from collections.abc import Callable, Mapping
from importlib import import_module
from importlib.util import find_spec, resolve_name
from typing import Any, NamedTuple

from .. import LAYERS

_RUNTIME = __name__.rsplit(".", 2)[0]

packages: list[str] = []
"""The generated packages that run on this runtime, as they were imported."""


def register(package: str, homes: Mapping[str, str]) -> Callable[[str], Any]:
    """As `attributes`, for a generated package itself."""
    packages.append(package)
    return attributes(package, homes)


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
        value = getattr(load(home, wanted, module.__package__), original or wanted)
        setattr(module, wanted, value)
        return value

    return attribute


class LazyType(NamedTuple):
    """A type of a large toolset, whose class is not built until a call needs it."""

    module: str
    name: str

    def load(self) -> Any:
        return getattr(sys.modules[self.module], self.name)


def load(module: str, user: str, package: str | None = _RUNTIME) -> Any:
    """Imports a module, such as `".search.choice"`, whose layer may have been left out."""
    try:
        return import_module(module, package)
    except ModuleNotFoundError:
        for layer in LAYERS:
            if resolve_name(module, package).startswith(f"{_RUNTIME}.{layer}."):
                require(layer, user)
        raise


def check_wires(package: str, wires: Mapping[str, str]) -> None:
    """For a package that shares this runtime. `wires` has the module of each of its targets."""
    for target, wire in wires.items():
        if _holds("agent") and not find_spec(f"{_RUNTIME}.agent.wires.{wire}"):
            raise ImportError(
                f'{package} has the target "{target}", whose wire {_RUNTIME} lacks; '
                "add the target to that project and generate it again"
            )


def require(layer: str, user: str) -> None:
    """Raises ImportError, with the line to add, if this runtime lacks the layer."""
    if not _holds(layer):
        wanted = [f'"{name}"' for name in LAYERS if name == layer or _holds(name)]
        raise ImportError(
            f'{user} needs the layer "{layer}", which {_RUNTIME} lacks. In pyproject.toml, '
            f"under [tool.toolbake.python], write\n  include = [{', '.join(wanted)}]\n"
            "and run `toolbake generate`"
        )


def _holds(layer: str) -> bool:
    try:
        return find_spec(f"{_RUNTIME}.{LAYERS[layer]}") is not None
    except ModuleNotFoundError:
        return False
