"""The files of the generated package that belong to no one toolset."""

import ast
from collections.abc import Iterable, Iterator, Sequence

from ...config import PythonSettings
from ...ir.lowered import Endpoint
from ...runtime.agent.wires import module_of_wire
from ...runtime.core.records import VERSION
from ..records.targets import target_record
from ..rendering import render
from .runtime_source import (
    exports,
    facades,
    module_of,
    needed_files,
    public_names,
    runtime_package,
    sources,
)
from .source_text import docstring, formatted, import_lines, literal


def package_files(
    toolsets: Iterable[str],
    endpoints: Iterable[Endpoint],
    settings: PythonSettings = PythonSettings(),  # noqa: B008
) -> Iterator[tuple[str, str]]:
    runtime, endpoints = runtime_package(settings), list(endpoints)
    wires = {endpoint.name: module_of_wire(endpoint.wire) for endpoint in endpoints}
    modules = {"integrations", "stores", "testing"}
    yield "__init__.py", _init([*toolsets, *modules, "targets"], runtime, wires)
    yield "targets.py", _targets(endpoints, runtime)
    yield from (_facade(path, runtime) for path in facades())
    if not settings.runtime:
        for path in needed_files(wires.values()):
            yield f"_runtime/{path}", sources()[path]
    for folder in ("_data", "_data/types", "_keys"):
        yield f"{folder}/__init__.py", render("header")
    yield "py.typed", ""
    yield ".gitattributes", render("gitattributes")


def _init(modules: list[str], runtime: str, wires: dict[str, str]) -> str:
    public = {name: f"{runtime}.{home}" for name, home in public_names().items()}
    homes = dict(sorted((dict.fromkeys(modules, ".") | public).items()))
    source = render(
        "init.py",
        runtime=runtime,
        version=VERSION,
        wires=not runtime.startswith(".") and literal(wires),
        everything=literal(list(homes)),
        imports=import_lines(homes, homes, 4),
        homes=literal(homes),
    )
    return formatted(source)


def _targets(endpoints: Sequence[Endpoint], runtime: str) -> str:
    arguments = {
        endpoint.name: [f"{k}={literal(v)}" for k, v in target_record(endpoint).items()]
        for endpoint in endpoints
    }
    return formatted(render("targets.py", runtime=runtime, targets=arguments))


def _facade(path: str, runtime: str) -> tuple[str, str]:
    """The path and text of a public module that gives the `__all__` of a private one."""
    module, names = module_of(path), exports(path)
    public = "integrations.__init__" if module == "integrations" else module
    public = public.removeprefix("toolbox.").removeprefix("agent.")
    up = "." * ("." in public and runtime.startswith("."))
    text = ast.get_docstring(ast.parse(sources()[path])) or ""
    source = render(
        "facade.py",
        docstring=docstring(text.partition("\n\n")[0]),
        imports=import_lines(names, dict.fromkeys(names, f"{up}{runtime}.{module}")),
        everything=names and literal(names),
    )
    return f"{public.replace('.', '/')}.py", formatted(source)
