"""Every diagnostic id. Each module here lists one area's as `IDS`: id -> (severity, meaning)."""

import importlib
import pkgutil
from functools import cache

from .. import Severity


def by_area() -> dict[str, dict[str, tuple[Severity, str]]]:
    return {
        area.name: importlib.import_module(f"{__name__}.{area.name}").IDS
        for area in pkgutil.iter_modules(__path__)
    }


@cache
def known() -> dict[str, Severity]:
    """Each id with the severity that it has unless config changes it."""
    return {id: entry[0] for ids in by_area().values() for id, entry in ids.items()}
