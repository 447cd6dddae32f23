"""The results of small parts of the last build of a large spec, each under a digest of its input.

They are in one file, to which a build appends. It is written afresh once most of it is stale.
Each record has a checksum, since damaged bytes must never become output. SQLite keeps none.
"""

import io
import marshal
import struct
import zlib
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, BinaryIO, Self

from pydantic_core import to_json

from .. import cache
from ..ir import Part, ToolSpec
from ..output import write_whole

LARGE_SPEC = 100_000
"""From this many bytes on, a spec is cached in parts, and its work is shared among cores."""

_HEADER = struct.Struct("<32sII")  # the key, and the size and checksum of the value


class Memo:
    """Values are plain data. A file that is damaged or cannot be written only costs time."""

    def __init__(self, root: Path, name: str, settings: str) -> None:
        """A value is found again only under the same `settings`."""
        self._settings = settings
        self._path = root / cache.FOLDER / f"{name}.memo"
        self._file: BinaryIO = io.BytesIO()
        with suppress(OSError):
            cache.prepared(root)
            self._file = self._path.open("a+b", buffering=0)
        self._offsets: dict[str, int] = {}
        self._used: dict[str, tuple[int, int]] = {}  # each record's offset and size
        offset, end = 0, self._file.seek(0, io.SEEK_END)
        while header := self._header(offset):
            self._offsets[header[0]] = offset
            offset += _HEADER.size + header[1]
        self._is_damaged = offset != end

    def _header(self, offset: int) -> tuple[str, int, int] | None:
        self._file.seek(offset)
        if len(data := self._file.read(_HEADER.size)) < _HEADER.size:
            return None
        key, size, checksum = _HEADER.unpack(data)
        return (key.decode(), size, checksum) if key.isalnum() else None

    def get(self, key: str) -> Any:
        """The value that was put under `key`, or None."""
        key = cache.digest(f"{self._settings} {key}".encode())
        header = self._header(self._offsets[key]) if key in self._offsets else None
        if header is None:
            return None
        data = self._file.read(header[1])
        if zlib.crc32(data, zlib.crc32(key.encode())) != header[2]:
            return None
        self._used[key] = self._offsets[key], _HEADER.size + len(data)
        return marshal.loads(data)

    def put(self, key: str, value: Any) -> None:
        key = cache.digest(f"{self._settings} {key}".encode())
        data = marshal.dumps(value)
        checksum = zlib.crc32(data, zlib.crc32(key.encode()))
        record = _HEADER.pack(key.encode(), len(data), checksum) + data
        with suppress(OSError):
            self._file.seek(0, io.SEEK_END)
            self._file.write(record)
            self._used[key] = self._file.tell() - len(record), len(record)

    def drop_unused(self) -> None:
        """Call it last, after a whole build: what that did not use is known to be stale."""
        with suppress(OSError):
            used = sum(size for _, size in self._used.values())
            if self._file.seek(0, io.SEEK_END) > 1.5 * used or self._is_damaged:
                records = bytearray()
                for offset, size in self._used.values():
                    self._file.seek(offset)
                    records += self._file.read(size)
                self._file.close()
                write_whole(self._path, records)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()


_POSITIONS = ("mark", "marks")
_FIELDS = [field.name for field in fields(ToolSpec) if field.name not in _POSITIONS]


class Fingerprints:
    """Text that stands for all that a tool means, and stays the same when it only moves in its file.

    It is for the tools of one toolset. What they share is digested once.
    """

    def __init__(self) -> None:
        self._by_id: dict[int, str] = {}

    def of(self, tool: ToolSpec, *context: object) -> str:
        values = [getattr(tool, name) for name in _FIELDS]
        values = [self._part(v) if isinstance(v, Part) else v for v in values]
        return repr((values, list(tool.marks), context))

    def _part(self, part: Part) -> object:
        defs = [(name, self._shared(type)) for name, type in part.shape.defs.items()]
        if not part.shares_definitions:
            return part.name, defs, self._shared(part.schema)
        shared = {name: self._shared(one) for name, one in part.schema["$defs"].items()}
        return part.name, defs, {**part.schema, "$defs": shared}

    def _shared(self, value: object) -> str:
        if id(value) not in self._by_id:
            data = to_json(value) if isinstance(value, dict) else repr(value).encode()
            self._by_id[id(value)] = cache.digest(data)
        return self._by_id[id(value)]
