"""The IR as bytes, for the cache. Reading them back can make nothing but the IR's own classes."""

import dataclasses
import io
import pickle
from collections.abc import Callable
from operator import attrgetter
from typing import Any

from .. import ir
from ..diagnostics import Diagnostic, Mark
from ..ir import http
from ..spec.graph import Node

_DATACLASSES = [
    value
    for module in (ir, http)
    for value in vars(module).values()
    if isinstance(value, type) and dataclasses.is_dataclass(value)
]
_CLASSES = {(c.__module__, c.__name__): c for c in (*_DATACLASSES, Diagnostic, dict)}


def dump_ir(value: Any) -> bytes:
    data = io.BytesIO()
    pickler = pickle.Pickler(data, pickle.HIGHEST_PROTOCOL)
    # Calling a constructor is much quicker than how a frozen dataclass restores itself.
    table: dict[type, Any] = {cls: _as_constructor_call(cls) for cls in _DATACLASSES}
    table[Mark] = lambda mark: (Mark, tuple(mark))
    table[Node] = lambda schema: (dict, (dict(schema),))
    pickler.dispatch_table = table
    pickler.dump(value)
    return data.getvalue()


def _as_constructor_call(cls: type) -> Callable[[Any], Any]:
    names = [field.name for field in dataclasses.fields(cls)]
    values = attrgetter(*names)
    if len(names) == 1:
        return lambda value: (cls, (values(value),))
    return lambda value: (cls, values(value))


def load_ir(data: bytes, mark: Callable[[str, int, int], Mark] = Mark) -> Any:
    """`mark` makes each Mark, and may move it."""

    class Reader(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            return mark if name == "Mark" else _CLASSES[module, name]

    return Reader(io.BytesIO(data)).load()
