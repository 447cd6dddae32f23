"""A handler skeleton, for the user to copy into their own code."""

from ...ir import ToolsetSpec
from ...names import class_name
from ..rendering import render
from .naming import methods
from .source_text import docstring, formatted


def stub_source(toolset: ToolsetSpec, package: str, is_async: bool) -> str:
    listed = methods(toolset)
    modules: set[str] = set()

    def qualified(name: str) -> str:
        module, name = toolset.imported.get(name, (toolset.name, name))
        # A method named like a module would hide it from the methods below.
        hidden = any(method.name == module for method in listed)
        modules.add(f"{module} as {module}_tools" if hidden else module)
        return f"{module}_tools.{name}" if hidden else f"{module}.{name}"

    values = [
        {
            "name": method.name,
            "args": qualified(method.args),
            "returns": qualified(method.returns) if method.returns else "object",
            "docstring": docstring(method.tool.description, 8),
        }
        for method in listed
    ]
    source = render(
        "stub.py",
        package=package,
        base=qualified("Handlers"),
        modules=sorted(modules),
        name=f"{class_name(toolset.name)}Handlers",
        methods=values,
        is_async=is_async,
    )
    return formatted(source)
