"""Where the project, its specs and the compiler are. Light enough for a build with nothing to do."""

import os
from pathlib import Path

CONFIG_FILE = "pyproject.toml"
COMPILER = Path(__file__).parent
# A wheel holds the templates inside the package; a checkout, beside it.
_PACKED = COMPILER / "_templates"
TEMPLATES = _PACKED if _PACKED.is_dir() else COMPILER.parents[1] / "templates"


def project_root() -> Path:
    """The nearest folder, upwards, whose config names toolbake; else the working folder.

    The path is relative, so that messages are short and name no part of the machine.
    """
    here = Path.cwd()
    for folder in (here, *here.parents):
        config = folder / CONFIG_FILE
        if config.is_file() and b"tool.toolbake" in config.read_bytes():
            return Path(os.path.relpath(folder))
        if (folder / "specs").is_dir() or (folder / ".git").exists():
            break
    return Path()


def spec_files(specs: Path) -> list[str]:
    """Each spec's path below `specs`, with forward slashes."""
    return [p for p in files_below(specs) if p.lower().endswith((".yaml", ".yml"))]


def files_below(top: Path) -> list[str]:
    """The paths of the files that are not hidden, sorted.

    A link to a folder is followed, unless the folder is read anyway or the link leads back up.
    """
    paths: list[str] = []
    entered: set[Path] = set()
    starts = [top] if top.is_dir() else []
    for start in starts:  # links come after real folders, whose paths then win
        if any(map(start.resolve().is_relative_to, entered)) or any(
            folder.is_relative_to(start.resolve()) for folder in _above(start, top)
        ):
            continue
        for folder, folders, files in os.walk(start, onerror=_raise):
            here = Path(folder)
            names = sorted(name for name in folders if not name.startswith("."))
            starts += (here / name for name in names if (here / name).is_symlink())
            folders[:] = [n for n in names if (here / n).resolve() not in entered]
            below = here.relative_to(top)
            paths += ((below / n).as_posix() for n in files if not n.startswith("."))
        entered.add(start.resolve())
    return sorted(paths)


def _above(path: Path, top: Path) -> list[Path]:
    """The real folders that lead from `top` to `path`."""
    return [(top / parent).resolve() for parent in path.relative_to(top).parents]


def _raise(error: OSError) -> None:
    """A folder that cannot be read must not look empty: its toolsets would be removed."""
    raise error
