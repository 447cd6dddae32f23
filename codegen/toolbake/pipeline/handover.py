"""What `import` learnt in compiling a large spec, kept for the build that follows it.

Reading and lowering the spec again would be a third of that build. The file is used once, and only
if the compiler, the config and the spec are the same to the byte.
"""

import functools
import io
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from .. import cache, ir
from ..config import Config
from ..diagnostics import Diagnostic, Mark
from ..ir.lowered import LoweredTool
from ..runtime.core.policy import Policy
from ..spec.files import module_of
from ..spec.toolset import LoadedToolset
from . import memo


class Handover(NamedTuple):
    loaded: LoadedToolset
    lowered: dict[tuple[str, str], LoweredTool]
    """By the tool's name and the target's, with no name contested by another file."""


def leave(config: Config, path: str, spec: bytes, handover: Handover) -> None:
    """A file that cannot be written only costs time."""
    if len(spec) >= memo.LARGE_SPEC and handover.loaded.reads == (path,):
        _Writer(stream := io.BytesIO()).dump(handover)
        with suppress(OSError):
            cache.prepared(config.root)
            data = stream.getvalue()
            _file(config, path).write_bytes(_seal(config, path, spec, data) + data)


def take(config: Config, path: str, spec: bytes) -> Handover | None:
    """None unless `leave` was given the same."""
    with suppress(OSError, pickle.UnpicklingError):
        with _file(config, path).open("rb") as file:
            seal, data = file.readline(), file.read()
        _file(config, path).unlink()
        if seal == _seal(config, path, spec, data):
            handover: Handover = _Reader(io.BytesIO(data)).load()
            return handover
    return None


def _file(config: Config, path: str) -> Path:
    return config.root / cache.FOLDER / f"{module_of(path)}.handover"


def _seal(config: Config, path: str, spec: bytes, data: bytes) -> bytes:
    digests = cache.toolchain(), cache.digest(spec), cache.digest(data)
    inputs = ascii((digests, config.root, config.specs / path, config.sources))
    return f"{cache.digest(inputs.encode())}\n".encode()


@functools.cache
def _fields_of(kind: Any) -> Callable[[Any], tuple[Any, ...]] | None:
    match getattr(kind, "__match_args__", ()):
        case []:
            return None
        case [name]:
            return lambda value: (getattr(value, name),)
        case names:
            return attrgetter(*names)


class _Writer(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """A record is its class and its fields, which is far quicker than the default."""
        kind: Any = type(value)
        if fields := _fields_of(kind):
            return kind, fields(value)
        if isinstance(value, dict):  # without its positions, which no later stage reads
            return dict, (dict(value),)
        return (list, (list(value),)) if isinstance(value, list) else NotImplemented


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        """Only classes of plain data can be named, so the file can run no code."""
        found: Any = getattr(sys.modules.get(module), name, None)
        others = Handover, LoadedToolset, Diagnostic, Mark, Policy, dict, list
        is_record = isinstance(found, type) and hasattr(found, "__match_args__")
        if found in others or (is_record and found.__module__.startswith(ir.__name__)):
            return found
        raise pickle.UnpicklingError(name)
