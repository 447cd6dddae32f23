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
    """Each spec's path below `specs`, with forward slashes. Hidden files are passed over."""
    paths = []
    for folder, folders, files in os.walk(specs):
        folders[:] = [name for name in folders if not name.startswith(".")]
        below = Path(folder).relative_to(specs)
        paths += [
            (below / name).as_posix()
            for name in files
            if name.lower().endswith((".yaml", ".yml")) and not name.startswith(".")
        ]
    return sorted(paths)
