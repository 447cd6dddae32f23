"""The files of the generated package that belong to no one toolset."""

import ast
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...ir.lowered import Endpoint
from ...locate import COMPILER
from ..rendering import render
from .source_text import docstring, formatted, import_lines, literal

_RUNTIME = COMPILER / "runtime"
_PUBLIC = {
    name: f"._runtime.{module}"
    for module, names in {
        "calls": "Call Image Result ToolError",
        "conversation.conversation": "Conversation",
        "arguments.faults": "InvalidArguments",
        "arguments.model": "ABSENT Absent",
        "tools.target": "Target",
        "tools.tool": "Bound Tool",
        "toolbox": "Toolbox",
        "wires.data": "ReplyError",
    }.items()
    for name in names.split()
}


def package_files(
    toolsets: Iterable[str], endpoints: Iterable[Endpoint]
) -> Iterator[tuple[str, str]]:
    yield "__init__.py", _init([*toolsets, "integrations", "stores", "targets"])
    arguments = {found.name: list(_target_arguments(found)) for found in endpoints}
    yield "targets.py", formatted(render("targets.py", targets=arguments))
    yield "stores.py", _facade(_RUNTIME / "stores/__init__.py", "._runtime.stores")
    for path in sorted(_RUNTIME.glob("integrations/*.py")):
        if path.stem == "__init__" or not path.stem.startswith("_"):
            home = f".._runtime.integrations.{path.stem}"
            yield f"integrations/{path.name}", _facade(path, home)
    for path in sorted(_RUNTIME.rglob("*.py")):
        yield f"_runtime/{path.relative_to(_RUNTIME).as_posix()}", path.read_text(
            "utf-8"
        )
    yield "_keys/__init__.py", render("header")
    yield "py.typed", ""
    yield ".gitattributes", render("gitattributes")


def _init(modules: list[str]) -> str:
    homes = {**dict.fromkeys(modules, "."), **_PUBLIC}
    source = render(
        "init.py",
        everything=literal(sorted(homes)),
        imports=import_lines(homes, homes),
        homes=literal(_PUBLIC),
    )
    return formatted(source)


def _target_arguments(endpoint: Endpoint) -> Iterator[str]:
    yield from (literal(endpoint.name), literal(endpoint.wire))
    for key in ("limits", "search_tool", "base_url", "model", "api_key_env"):
        if value := getattr(endpoint, key):
            yield f"{key}={literal(value)}"


def _facade(path: Path, home: str) -> str:
    """A public module that gives the `__all__` of a private one."""
    module = ast.parse(path.read_bytes())
    names = [
        name
        for node in module.body
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__"
        for name in ast.literal_eval(node.value)
    ]
    source = render(
        "facade.py",
        docstring=docstring((ast.get_docstring(module) or "").partition("\n\n")[0]),
        imports=import_lines(names, dict.fromkeys(names, home)),
        everything=names and literal(names),
    )
    return formatted(source)
