"""The files that `init` adds to a folder."""

import os
import re
import tomllib
from pathlib import Path
from urllib.parse import quote

from ..backends.python.source_text import literal
from ..backends.rendering import render
from ..config import DEFAULT_TARGETS, load_config
from ..diagnostics import Diagnostic, Failure, Mark
from ..locate import CONFIG_FILE, spec_files
from ..runtime import LAYERS
from ..text import decode_text
from .project import package_path

HANDLER = "hello_tools.py"
# In the order that make tries them.
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


def scaffold(root: Path) -> dict[Path, bytes]:
    """The whole new content of each file to write. Raises Failure if config cannot be joined."""
    config = load_config(root)
    is_new = not spec_files(config.specs)
    files = {**_config(root / CONFIG_FILE, is_new), **_makefile(root)}
    if is_new:
        schema = Path(os.path.relpath(config.output / "spec.schema.json", config.specs))
        spec = render("init/hello.yaml", schema=quote(schema.as_posix()))
        files[config.specs / "hello.yaml"] = spec.encode()
        if not os.path.lexists(root / HANDLER):
            handler = render("init/handler.py", package=package_path(config))
            files[root / HANDLER] = handler.encode()
    return files


def _read(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _appended(data: bytes, text: str) -> bytes:
    """After a blank line, in the file's own line endings."""
    gap = "" if not data else "\n" if data.endswith(b"\n") else "\n\n"
    return (
        data + (gap + text).replace("\n", "\r\n" if b"\r\n" in data else "\n").encode()
    )


def _config(path: Path, is_new: bool) -> dict[Path, bytes]:
    """Only a project with no spec yet gets the settings that could break a program that it has."""
    data = _read(path)
    tool = tomllib.loads(decode_text(data)).get("tool", {})
    if isinstance(tool, dict) and "toolbake" in tool:
        return {}
    layers = ", ".join(f'"{name}"' for name in LAYERS if name != "toolbox")
    targets = literal(list(DEFAULT_TARGETS))
    table = render("init/config.toml", targets=targets, layers=layers, is_new=is_new)
    joined = _appended(data, table)
    try:
        tomllib.loads(decode_text(joined))
    except tomllib.TOMLDecodeError:
        message = '"tool" is written so that no table can be added to it'
        fix = "write its members as [tool.NAME] tables"
        raise Failure(Diagnostic("bad-config", message, Mark(str(path)), fix)) from None
    return {path: joined}


def _makefile(root: Path) -> dict[Path, bytes]:
    present = os.listdir(root)
    path = root / next((name for name in _MAKEFILES if name in present), _MAKEFILES[-1])
    data = _read(path)
    if re.search(rb"(?i)toolbake\W* generate", data):
        return {}
    taken = re.search(rb"(?m)^([^\t#:=\n]* )?generate( [^:=\n]*)?:", data)
    text = render("init/Makefile", name="generate-tools" if taken else "generate")
    return {path: _appended(data, text)}
