"""The package's names, each imported on first use, so that only what is used is loaded."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def attributes(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A module's `__getattr__`. A name of its `__all__` that has no home is a submodule."""

    def attribute(name: str) -> Any:
        module = sys.modules[package]
        if name in homes:
            setattr(module, name, getattr(import_module(homes[name], package), name))
            return getattr(module, name)
        if name in module.__all__:
            return import_module(f".{name}", package)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return attribute
