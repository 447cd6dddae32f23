"""The specs folder as it is at a git revision. The work tree and the index are not touched."""

import io
import os
import subprocess
import tomllib
from contextlib import suppress
from pathlib import Path

from ...config import Config
from ...diagnostics import Diagnostic, Failure
from ...locate import CONFIG_FILE
from ...spec.files import SpecFolder

_FETCH = "check the name; in a shallow clone, fetch it first"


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
            table = tomllib.loads(data.decode("utf-8-sig"))["tool"]["toolbake"]
            specs = config.root / table.get("specs", "specs")

    folder = inside(specs)
    listing = _git(top, _FETCH, "ls-tree", "-r", "-z", name, "--", folder)
    paths = {}
    for entry in listing.split(b"\0")[:-1]:
        about, _, spelled = os.fsdecode(entry).partition("\t")
        if " commit " in about:
            fix = "run toolbake diff inside it"
            raise _failure(f"{spelled} is a submodule", fix)
        below = Path(spelled).relative_to(folder)
        hidden = any(part.startswith(".") for part in below.parts)
        if below.suffix.lower() in (".yaml", ".yml") and not hidden:
            paths[below.as_posix()] = spelled
    files = _read(top, name, list(paths.values()))
    # A link that leaves the repository reads as an empty file, which is reported as unreadable.
    return SpecFolder(specs, sorted(paths), lambda path: files.get(paths[path], b""))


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
