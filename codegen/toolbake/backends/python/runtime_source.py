"""The runtime's source files, and the names that each one makes public."""

import ast
import re
from functools import cache

from ...locate import COMPILER

_RUNTIME = COMPILER / "runtime"
_ALL = re.compile(r"^__all__ = (\[.*?\])", re.MULTILINE | re.DOTALL)
_FACADE = re.compile(r"stores|testing|integrations(\.[a-z]\w*)?")
# Public names whose modules have no `__all__`.
_UNLISTED = "ABSENT Absent Bound Call Conversation Image InvalidArguments ReplyError Result Target Tool ToolError Toolbox"


@cache
def sources() -> dict[str, str]:
    """The text of each file, by its path: `{"tools/tool.py": "..."}`."""
    paths = sorted(_RUNTIME.rglob("*.py"))
    return {p.relative_to(_RUNTIME).as_posix(): p.read_text("utf-8") for p in paths}


def module_of(path: str) -> str:
    """`tools/tool.py` gives `tools.tool`, and `stores/__init__.py` gives `stores`."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def exports(path: str) -> list[str]:
    """The `__all__` of a file; empty if it has none."""
    match = _ALL.search(sources()[path])
    return list(ast.literal_eval(match[1])) if match else []


def facades() -> list[str]:
    """The files that have a public module of their own, such as `generated.stores`."""
    return [path for path in sources() if _FACADE.fullmatch(module_of(path))]


def home_of(name: str) -> str:
    """The module that defines `name`: `Toolbox` gives `toolbox`."""
    definition = re.compile(rf"\n(class |def )?{name}\b[(:]|\n{name} =")
    return next(
        module_of(p) for p, text in sources().items() if definition.search(text)
    )


def public_names() -> dict[str, str]:
    """The module of each name that `generated` itself gives: all that have no facade."""
    listed = {
        name: module_of(path)
        for path in sources()
        if not _FACADE.match(path)
        for name in exports(path)
    }
    unlisted = {name: home_of(name) for name in _UNLISTED.split() if name not in listed}
    return dict(sorted({**listed, **unlisted}.items()))
