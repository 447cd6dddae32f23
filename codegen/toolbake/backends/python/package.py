"""The files of the generated package that belong to no one toolset."""

import ast
from collections.abc import Iterable, Iterator

from ...ir.lowered import Endpoint
from ..records.targets import target_record
from ..rendering import render
from .formatting import formatted
from .runtime_source import exports, facades, module_of, public_names, sources
from .source_text import docstring, import_lines, literal


def package_files(
    toolsets: Iterable[str], endpoints: Iterable[Endpoint]
) -> Iterator[tuple[str, str]]:
    modules = {module_of(path).partition(".")[0] for path in facades()}
    yield "__init__.py", _init([*toolsets, *modules, "targets"])
    arguments = {
        endpoint.name: [f"{k}={literal(v)}" for k, v in target_record(endpoint).items()]
        for endpoint in endpoints
    }
    yield "targets.py", formatted(render("targets.py", targets=arguments))
    yield from map(_facade, facades())
    for path, text in sources().items():
        yield f"_runtime/{path}", text
    yield "_keys/__init__.py", render("header")
    yield "py.typed", ""
    yield ".gitattributes", render("gitattributes")


def _init(modules: list[str]) -> str:
    public = {name: f"._runtime.{home}" for name, home in public_names().items()}
    homes = {**dict.fromkeys(modules, "."), **public}
    source = render(
        "init.py",
        everything=literal(sorted(homes)),
        imports=import_lines(homes, homes),
        homes=literal(public),
    )
    return formatted(source)


def _facade(path: str) -> tuple[str, str]:
    """The path and text of a public module that gives the `__all__` of a private one."""
    module, names = module_of(path), exports(path)
    public = (
        "integrations/__init__"
        if module == "integrations"
        else module.replace(".", "/")
    )
    home = f"{'.' * public.count('/')}._runtime.{module}"
    summary = (ast.get_docstring(ast.parse(sources()[path])) or "").partition("\n\n")[0]
    source = render(
        "facade.py",
        docstring=docstring(summary),
        imports=import_lines(names, dict.fromkeys(names, home)),
        everything=names and literal(names),
    )
    return f"{public}.py", formatted(source)
