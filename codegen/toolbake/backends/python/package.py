"""The files of the generated package that belong to no one toolset, with its copy of the runtime."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib.util import resolve_name

from ... import runtime
from ...config import PythonSettings
from ...ir.lowered import Endpoint
from ...jsonschema.graph import reachable
from ...locate import COMPILER
from ...runtime.agent.wires import module_of_wire
from ..records.tools import target_record
from ..rendering import render
from .source_text import docstring, formatted, import_lines, literal

INSTALLED = "toolbake_runtime"
"""The package of the distribution that holds the runtime alone."""
OWN_RUNTIME = runtime.__name__
"""The compiler's own copy, for a package that only the compiler imports."""

_ALL = re.compile(r"^__all__ = (\[.*?\])", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"^ *from (\.[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
# Each public module that gives the `__all__` of one of the runtime's: that one, and its layer.
_FACADES = {
    "stores": ("toolbox.stores", "toolbox"),
    "testing": ("agent.testing", "agent"),
    **{
        module: (module, layer)
        for layer, module in runtime.LAYERS.items()
        if module.startswith("integrations.")
    },
}


def runtime_package(settings: PythonSettings) -> str:
    """What the generated package imports its runtime as."""
    if settings.runtime in (INSTALLED, OWN_RUNTIME):
        return settings.runtime
    return f"{settings.runtime or ''}._runtime"


@cache
def prelude_names() -> list[str]:
    """The helpers of a toolset's module. To import them would load pydantic in every build."""
    return re.findall(r" as (_\w+)", _source("core.prelude"))


def package_files(
    toolsets: Iterable[str],
    endpoints: Iterable[Endpoint],
    settings: PythonSettings = PythonSettings(),  # noqa: B008
) -> Iterator[tuple[str, str]]:
    home, endpoints = runtime_package(settings), list(endpoints)
    wires = {endpoint.name: module_of_wire(endpoint.wire) for endpoint in endpoints}
    layers = set(runtime.LAYERS)
    if not settings.runtime:
        copied = _needed_modules(settings.include, wires.values())
        layers = {name for name, main in runtime.LAYERS.items() if main in copied}
        for module in copied:
            yield f"_runtime/{_paths()[module]}", _source(module)
    yield "__init__.py", _init(toolsets, home, layers, wires)
    yield "targets.py", _targets(endpoints, home)
    yield "integrations/__init__.py", render("header")
    for public, (module, layer) in _FACADES.items():
        source = _facade(public, module, home, layer, layer in layers)
        yield f"{public.replace('.', '/')}.py", source
    for folder in ("_data", "_data/types", "_keys"):
        yield f"{folder}/__init__.py", render("header")
    yield "py.typed", ""
    yield ".gitattributes", render("gitattributes")


def _init(
    toolsets: Iterable[str], home: str, layers: set[str], wires: Mapping[str, str]
) -> str:
    """A name of a layer that is left out still has a home, so that its use says what to add."""
    homes = dict.fromkeys([*toolsets, "integrations", "targets"], ".")
    held = list(homes)
    for public in ("stores", "testing"):
        homes[public] = "."
        held += [public] * (_FACADES[public][1] in layers)
    for module in _paths().keys() - {module for module, _ in _FACADES.values()}:
        for name in _exports(module):
            homes[name] = f"{home}.{module}"
            held += [name] * (module.partition(".")[0] in {"core", *layers})
    source = render(
        "init.py",
        runtime=home,
        installed=home == INSTALLED,
        version=not home.startswith(".") and runtime.__version__,
        wires=literal(wires),
        everything=literal(sorted(held)),
        imports=import_lines(held, homes, 4),
        homes=literal(dict(sorted(homes.items()))),
    )
    return formatted(source)


def _targets(endpoints: Sequence[Endpoint], home: str) -> str:
    arguments = {
        endpoint.name: [f"{k}={literal(v)}" for k, v in target_record(endpoint).items()]
        for endpoint in endpoints
    }
    return formatted(render("targets.py", runtime=home, targets=arguments))


def _facade(public: str, module: str, home: str, layer: str, is_held: bool) -> str:
    """Another project's runtime may lack the layer, so that is checked at import too."""
    is_shared = home != INSTALLED and not home.startswith(".")
    if "." in public and home.startswith("."):
        home = f".{home}"
    names = _exports(module) if is_held else []
    head = _source(module).partition('"""\n')  # the rest is slow to parse
    text = ast.get_docstring(ast.parse("".join(head[:2]))) or ""
    source = render(
        "facade.py",
        docstring=docstring(text.partition("\n\n")[0]),
        runtime=home,
        layer=(is_shared or not is_held) and layer,
        imports=import_lines(names, dict.fromkeys(names, f"{home}.{module}")),
        everything=names and literal(names),
    )
    return formatted(source)


def _needed_modules(include: Iterable[str], wires: Iterable[str]) -> list[str]:
    """The core, these layers, and whatever they import. Of the wires, only these."""
    include = set(include)
    if include & runtime.LAYERS.keys():  # each works on a Toolbox, imported or not
        include.add("toolbox")
    roots = [module for module in _paths() if module.startswith("core.")]
    roots += [main for layer, main in runtime.LAYERS.items() if layer in include]
    roots += [module for module, layer in _FACADES.values() if layer in include]
    if "agent" in include:
        roots += [f"agent.wires.{module}" for module in wires]
    return sorted(reachable(roots, _imported))


def _imported(module: str) -> Iterator[str]:
    """The runtime's modules that this one imports, and the package that it is in."""
    yield module.rpartition(".")[0]
    package = ".".join(["runtime", *_paths()[module].split("/")[:-1]])
    for source, names in _IMPORT.findall(_source(module)):
        home = resolve_name(source, package)
        for found in (home, *(f"{home}.{n}" for n in re.findall(r"\w+", names))):
            if (name := found.partition(".")[2]) in _paths():
                yield name


@cache
def _paths() -> dict[str, str]:
    """The file of each of the runtime's modules: `{"core.tool": "core/tool.py", ...}`."""
    top = COMPILER / "runtime"
    files = sorted(path.relative_to(top) for path in top.rglob("*.py"))
    modules = (file.parent if file.stem == "__init__" else file for file in files)
    names = (".".join(module.parts).removesuffix(".py") for module in modules)
    return {name: file.as_posix() for name, file in zip(names, files, strict=True)}


@cache
def _source(module: str) -> str:
    return (COMPILER / "runtime" / _paths()[module]).read_text("utf-8")


def _exports(module: str) -> list[str]:
    """The `__all__` of a module; empty if it has none."""
    match = _ALL.search(_source(module))
    return list(ast.literal_eval(match[1])) if match else []
