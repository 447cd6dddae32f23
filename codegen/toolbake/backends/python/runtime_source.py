"""The runtime's source files: which of them a project needs, and the names that they make public."""

import ast
import re
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name

from ...config import PythonSettings
from ...jsonschema.graph import reachable
from ...locate import COMPILER

_RUNTIME = COMPILER / "runtime"
_ALL = re.compile(r"^__all__ = (\[.*?\])", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"^ *from (\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_FACADE = re.compile(r"toolbox.stores|agent.testing|integrations(\.[a-z]\w*)?")


def runtime_package(settings: PythonSettings) -> str:
    """What the generated package imports its runtime as."""
    return f"{settings.runtime or ''}._runtime"


@cache
def sources() -> dict[str, str]:
    """The text of each file, by its path: `{"tools/tool.py": "..."}`."""
    paths = {p.relative_to(_RUNTIME).as_posix(): p for p in _RUNTIME.rglob("*.py")}
    return {name: paths[name].read_text("utf-8") for name in sorted(paths)}


def module_of(path: str) -> str:
    """`tools/tool.py` gives `tools.tool`, and `stores/__init__.py` gives `stores`."""
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def needed_files(wire_modules: Iterable[str]) -> list[str]:
    """Every file outside wires/, these wires, and whatever all those import."""
    paths = {f"runtime.{module_of(path)}": path for path in sources()}

    def imported(path: str) -> Iterator[str]:
        package = ".".join(["runtime", *path.split("/")[:-1]])
        for module, names in _IMPORT.findall(sources()[path]):
            home = resolve_name(module, package)
            modules = (home, *(f"{home}.{n}" for n in re.findall(r"\w+", names)))
            yield from (paths[module] for module in modules if module in paths)

    always = (path for path in sources() if not path.startswith("agent/wires/"))
    wires = (f"agent/wires/{module}.py" for module in ("__init__", *wire_modules))
    return sorted(reachable([*always, *wires], imported))


def exports(path: str) -> list[str]:
    """The `__all__` of a file; empty if it has none."""
    match = _ALL.search(sources()[path])
    return list(ast.literal_eval(match[1])) if match else []


def facades() -> list[str]:
    """The files that have a public module of their own, such as `generated.stores`."""
    return [path for path in sources() if _FACADE.fullmatch(module_of(path))]


def public_names() -> dict[str, str]:
    """The module of each name that `generated` itself gives: all that have no facade."""
    paths = (path for path in sources() if not _FACADE.match(path))
    return {name: module_of(path) for path in paths for name in exports(path)}
