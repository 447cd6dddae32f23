"""Checks, at import, for what a deployment may lack. Each error says how to mend it."""

import os
import sys
from collections.abc import Mapping
from importlib.util import find_spec

from .records import VERSION

_PACKAGE = __name__.removesuffix("._runtime.core.installation")


def check_installed(module: str, file: str) -> None:
    """Raises ImportError if jsonschema-rs or a toolset's JSON is missing. It loads neither."""
    if not (sys.modules.get("jsonschema_rs") or find_spec("jsonschema_rs")):
        raise ModuleNotFoundError(
            f'{module} needs "jsonschema-rs>=0.66,<1" at run time; add it to your '
            "project's dependencies, not only to those for development",
            name="jsonschema_rs",
        )
    package, _, toolset = module.rpartition(".")
    records = os.path.join(os.path.dirname(file), "_data", "tools", f"{toolset}.json")
    if not os.path.isfile(records):
        raise ImportError(
            f"{records} is missing; ship the JSON files of {package} with its code. "
            f'With setuptools, add "{package}" = ["**/*.json", "py.typed"] to '
            "[tool.setuptools.package-data]. In a checkout, run `toolbake generate`"
        )


def check_shared(package: str, version: int, wires: Mapping[str, str]) -> None:
    """Raises ImportError if this runtime cannot serve another generated package.

    `wires` gives the module that each of that package's targets needs.
    """
    if version != VERSION:
        raise ImportError(
            f"{package} has records of version {version}, and the runtime of {_PACKAGE} "
            f"reads version {VERSION}; generate both with the same toolbake"
        )
    for target, wire in wires.items():
        if not find_spec(f"..agent.wires.{wire}", __package__):
            raise ImportError(
                f'{package} has the target "{target}", whose wire the runtime of '
                f"{_PACKAGE} lacks; add the target to that project and generate it again"
            )
