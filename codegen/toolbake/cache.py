"""The build cache: what the last builds made, under digests of all that they depended on.

Contents are hashed and no time stamp is trusted. This module is all that a build with nothing
to do loads, so it imports little.
"""

import hashlib
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .diagnostics import Diagnostic, Mark
from .locate import COMPILER, TEMPLATES, spec_files

FOLDER = ".toolbake_cache"
_CLASS = "$class"
_DEPENDENCIES = (
    "black-",
    "datamodel_code_generator-",
    "jinja2-",
    "jsonschema_rs-",
    "pydantic",
    "pyyaml-",
)


class Outcome(NamedTuple):
    """What a build prints."""

    diagnostics: list[Diagnostic]
    tallies: dict[str, dict[str, list[int]]]
    """By toolset, then target: the numbers of a `TargetSummary`."""
    maps_classes: bool
    """Whether config names classes of the user's, which no digest covers."""
    outputs: list[str]
    """The output folders, Python's first."""


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def file_digest(path: str | Path) -> str | None:
    try:
        with open(path, "rb", buffering=0) as file:
            return digest(file.readall())
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError):
        return None


def toolchain() -> str:
    """A digest of the compiler, its templates, and the versions of what it runs on."""
    return digest("\n".join(_toolchain()).encode(errors="surrogateescape"))


def _toolchain() -> Iterator[str]:
    yield sys.version
    for top in (COMPILER, TEMPLATES):
        for folder, folders, files in os.walk(top):
            folders[:] = sorted(name for name in folders if name != "__pycache__")
            yield from (
                f"{f} {file_digest(os.path.join(folder, f))}" for f in sorted(files)
            )
    # The names of their metadata folders hold the versions; importlib.metadata is slow to load.
    for entry in filter(os.path.isdir, sys.path):
        yield from sorted(
            n for n in os.listdir(entry) if n.lower().startswith(_DEPENDENCIES)
        )


def load(root: Path, name: str, *records: type) -> Any:
    """What `save` stored; None if it is missing or damaged. `records` are its named tuples."""
    classes = {c.__name__: c for c in (Diagnostic, Mark, *records)}

    def decode(data: dict[str, Any]) -> Any:
        return classes[data.pop(_CLASS)](**data) if _CLASS in data else data

    # Another version of toolbake may have stored other classes and fields.
    with suppress(OSError, KeyError, TypeError):
        seal, _, data = (root / FOLDER / name).read_bytes().partition(b"\n")
        if seal == digest(data).encode():
            return json.loads(data, object_hook=decode)
    return None


def save(root: Path, name: str, value: Any) -> None:
    """A cache that cannot be written only costs time."""
    data = json.dumps(_encode(value)).encode()
    with suppress(OSError):
        (path := prepared(root) / name).parent.mkdir(exist_ok=True)
        path.write_bytes(b"%s\n%s" % (digest(data).encode(), data))


def _encode(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {_CLASS: type(value).__name__, **_encode(value._asdict())}
    if isinstance(value, dict):
        return {key: _encode(member) for key, member in value.items()}
    return list(map(_encode, value)) if isinstance(value, (list, tuple)) else value


def prepared(root: Path) -> Path:
    folder = root / FOLDER
    folder.mkdir(exist_ok=True)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")
    return folder


class Stamp(NamedTuple):
    """The inputs and outputs of the last complete build."""

    toolchain: str
    root: str
    specs: str
    spec_files: list[str]
    files: dict[str, str | None]
    """The digest of each input and output."""
    outcome: Outcome


def unchanged(root: Path) -> Outcome | None:
    """The last build's outcome, if none of its inputs and outputs has changed since."""
    stamp = load(root, "stamp", Stamp, Outcome)
    is_current = (
        isinstance(stamp, Stamp)
        and (stamp.toolchain, stamp.root) == (toolchain(), str(root))
        and os.path.isdir(stamp.specs)
        and spec_files(Path(stamp.specs)) == stamp.spec_files
        and all(file_digest(path) == known for path, known in stamp.files.items())
    )
    return stamp.outcome if is_current else None
