"""The specs folder as it is at a git revision. The work tree and the index are not touched."""

import io
import os
import subprocess
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..config import Config
from ..diagnostics import Diagnostic, Failure
from ..locate import CONFIG_FILE
from ..spec.files import SpecFolder
from ..text import decode_text

_FETCH = "check the name; in a shallow clone, fetch it first"
_LINK_MODE, _SUBMODULE_MODE = "120000", b"160000"


def specs_at(config: Config, revision: str) -> SpecFolder:
    outside = "run `git init` and commit the specs"
    top = Path(
        os.fsdecode(_git(config.root, outside, "rev-parse", "--show-toplevel")[:-1])
    )
    if revision == "HEAD" and not _git(top, _FETCH, "rev-list", "-n1", "--all"):
        return SpecFolder(config.specs, [])  # before the first commit
    unknown = f'git knows no revision "{revision}"'
    words = "rev-parse", "--verify", "--quiet", "--end-of-options", revision
    name = _git(top, _FETCH, *words, otherwise=unknown).decode().strip()

    def inside(path: Path) -> str:
        if not path.resolve().is_relative_to(top.resolve()):
            raise _failure(f"{path} is outside the git repository", "move it inside")
        return path.resolve().relative_to(top.resolve()).as_posix()

    specs = config.specs  # unless they were elsewhere then
    for data in _read(top, name, [inside(config.root / CONFIG_FILE)]).values():
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            table = tomllib.loads(decode_text(data))["tool"]["toolbake"]
            specs = config.root / table.get("specs", "specs")

    folder = inside(specs)
    if _git(top, _FETCH, "ls-tree", "-d", name, "--", folder).startswith(
        _SUBMODULE_MODE
    ):
        raise _failure(f"{folder} is a submodule", "run toolbake diff inside it")
    paths = {
        below: f"{folder}/{below}".removeprefix("./")
        for below in _files(top, name, folder, frozenset())
        if below.lower().endswith((".yaml", ".yml"))
    }
    files = _read(top, name, list(paths.values()))
    # A link that leaves the repository reads as an empty file, which is reported as unreadable.
    return SpecFolder(specs, sorted(paths), lambda path: files.get(paths[path], b""))


def _files(top: Path, name: str, folder: str, above: frozenset[bytes]) -> Iterator[str]:
    """The paths below a folder, through links to other folders. Hidden ones are passed over."""
    asked = os.fsencode(f"{name}:{'' if folder == '.' else folder}\n")
    words = "cat-file", "--batch-check", "--follow-symlinks"
    tree, kind, *_ = _git(top, _FETCH, *words, given=asked).split()
    if kind != b"tree" or tree in above:
        return
    listing = _git(top, _FETCH, "ls-tree", "-r", "-z", tree.decode())
    for entry in listing.split(b"\0")[:-1]:
        about, _, below = os.fsdecode(entry).partition("\t")
        path = f"{folder}/{below}".removeprefix("./")
        if " commit " in about:
            raise _failure(f"{path} is a submodule", "run toolbake diff inside it")
        if any(part.startswith(".") for part in below.split("/")):
            continue
        yield below
        if about.startswith(_LINK_MODE):
            yield from (f"{below}/{p}" for p in _files(top, name, path, above | {tree}))


def _read(top: Path, name: str, paths: list[str]) -> dict[str, bytes]:
    asked = b"".join(os.fsencode(f"{name}:{path}\n") for path in paths)
    words = "cat-file", "--batch", "--follow-symlinks"
    stream = io.BytesIO(_git(top, _FETCH, *words, given=asked))
    contents: dict[str, bytes] = {}
    for path in paths:
        header = stream.readline().split()
        if header[-1].isdigit():
            data = stream.read(int(header[-1]) + 1)[:-1]
            contents |= {path: data} if header[-2] == b"blob" else {}
    return contents


def _git(
    folder: Path, fix: str, *words: str, given: bytes = b"", otherwise: str = ""
) -> bytes:
    command = ["git", "--literal-pathspecs", *words]
    try:
        done = subprocess.run(command, cwd=folder, input=given, capture_output=True)
    except FileNotFoundError:
        raise _failure("git was not found", "install it, or put it on PATH") from None
    if done.returncode:
        error = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise _failure(otherwise or f"git: {error.removeprefix('fatal: ')}", fix)
    return done.stdout


def _failure(message: str, fix: str) -> Failure:
    return Failure(Diagnostic("bad-revision", message, None, fix))
