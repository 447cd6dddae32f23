"""An output folder. New files wait in a staging folder until the whole build has succeeded."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath

from .diagnostics import Diagnostic, Mark
from .text import decode_text

MANIFEST = "_manifest.txt"
_HEADING = "# The files that toolbake wrote here. It changes and removes no other."


@dataclass(frozen=True)
class Output:
    folder: Path
    staging: Path

    def stage(self, name: str, data: bytes) -> None:
        """Hold `data` for `publish`, unless the folder has it already."""
        path, staged = self.folder / name, self.staging / name
        if path.is_file() and path.read_bytes() == data:
            staged.unlink(missing_ok=True)
            return
        staged.parent.mkdir(parents=True, exist_ok=True)
        staged.write_bytes(data)

    def stage_manifest(self, names: Iterable[str]) -> bytes:
        data = _manifest(names)
        self.stage(MANIFEST, data)
        return data

    def staged(self) -> list[str]:
        files = (path for path in self.staging.rglob("*") if path.is_file())
        return sorted(path.relative_to(self.staging).as_posix() for path in files)

    def owned(self) -> set[str]:
        path = self.folder / MANIFEST
        text = decode_text(path.read_bytes(), "replace") if path.is_file() else ""
        return {line for line in text.splitlines() if _stays_inside(line)}

    def orphans(self, wanted: Iterable[str]) -> list[str]:
        """Files of earlier builds. One that a link leads to, outside the folder, is not ours."""
        inside = self.folder.resolve()
        return [
            name
            for name in sorted(self.owned().difference(wanted))
            if (path := self.folder / name).is_file()
            and path.parent.resolve().is_relative_to(inside)
        ]

    def publish(self, wanted: Iterable[str]) -> tuple[int, int]:
        """Move the staged files in and the orphans out; gives how many of each."""
        staged, orphans, owned = self.staged(), self.orphans(wanted), self.owned()
        files = [name for name in staged if name != MANIFEST]
        if not owned.issuperset(files):
            # Listed before they are written, so that the run after a kill knows them as ours.
            (self.staging / ".listed").write_bytes(_manifest(owned.union(files)))
            self._move(".listed", MANIFEST)
        for name in files:
            self._move(name, name)
        for name in orphans:
            self._remove(self.folder / name)
        if MANIFEST in staged:
            self._move(MANIFEST, MANIFEST)
        return len(staged), len(orphans)

    def obstacles(self, wanted: Iterable[str]) -> Iterator[Diagnostic]:
        """What would stop `publish` half way. Ask this of every folder before changing any."""
        staged, orphans, owned = self.staged(), self.orphans(wanted), self.owned()
        for name in staged:
            path = self.folder / name
            ours = (name in owned or (name == MANIFEST and owned)) and not path.is_dir()
            if os.path.lexists(path) and not ours:
                yield _not_ours(path)
        folders = {(self.folder / name).parent for name in (*staged, *orphans)}
        nearest = {next(filter(os.path.lexists, (f, *f.parents))) for f in folders}
        for folder in sorted(nearest):
            if not folder.is_dir():
                yield _not_ours(folder)
            elif not os.access(folder, os.W_OK):
                message, fix = "the folder cannot be written", "check its permissions"
                yield Diagnostic("file-error", message, Mark(str(folder)), fix)

    def _move(self, staged: str, name: str) -> None:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.staging / staged, path)
        _drop_bytecode(path)

    def _remove(self, path: Path) -> None:
        path.unlink()
        _drop_bytecode(path)
        for folder in (path.parent / "__pycache__", *path.parents):
            if folder == self.folder:
                break
            with suppress(OSError):  # it holds other files
                folder.rmdir()


def _drop_bytecode(path: Path) -> None:
    """Python takes it as fresh if the source has the same size and changed in the same second."""
    if path.suffix == ".py" and path.with_name("__pycache__").is_dir():
        for compiled in path.parent.glob(f"__pycache__/{path.stem}.*.pyc"):
            with suppress(OSError):
                compiled.unlink()


def _manifest(names: Iterable[str]) -> bytes:
    return "\n".join((_HEADING, *sorted(names), "")).encode()


def _stays_inside(line: str) -> bool:
    paths = PurePosixPath(line), PureWindowsPath(line)
    escapes = any(path.anchor or ".." in path.parts for path in paths)
    return bool(line) and line[0] != "#" and "\0" not in line and not escapes


def _not_ours(path: Path) -> Diagnostic:
    message = f"toolbake did not write this file ({MANIFEST} does not list it)"
    fix = "move it away, or choose another `output` folder"
    return Diagnostic("not-ours", message, Mark(str(path)), fix)


def write_whole(path: Path, data: bytes | bytearray) -> None:
    """Write a file outside the output folders: all of `data`, or nothing. Links and modes are kept."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.draft")
    try:
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
