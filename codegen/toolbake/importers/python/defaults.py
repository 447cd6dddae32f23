"""Keeps only the defaults that are written in the source code.

By the time a function is read, `key=os.environ["KEY"]` is just text. So each part of a
default must be found in the code. Any other may have come from the environment or a file.
"""

import ast
import datetime
import inspect
import math
import operator
import os
import pathlib
import sys
import uuid
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from ..secrets import say_withheld
from ..source_tools import Place, SourceTool, mapping_of, nodes_of, scalars_in, shown

# What a constant expression may use, as `timedelta(hours=2)` and `math.pi` do.
_PURE = (
    datetime.date,
    datetime.time,
    datetime.datetime,
    datetime.timedelta,
    datetime.timezone,
)
_PURE_NAMES = {
    **{cls.__name__: cls for cls in (*_PURE, Decimal, uuid.UUID)},
    "Path": pathlib.Path,
    "UTC": datetime.UTC,
    "utc": datetime.UTC,
    "pi": math.pi,
    "maxsize": sys.maxsize,
}
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}
_ALWAYS = frozenset({None, "", 0, 1})  # and so false and true


def source_files(owners: Iterable[Any], folders: Iterable[str]) -> list[str]:
    """The files that define `owners`, then those of the modules loaded from the user's folders."""
    files = []
    for owner in owners:
        with suppress(TypeError, OSError, ValueError):  # it is built in, or no class
            files.append(inspect.getfile(inspect.unwrap(owner)))
    tops = tuple(os.path.join(folder, "") for folder in folders)
    for module in list(sys.modules.values()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        if file.startswith(tops) and "-packages" not in file:
            files.append(file)
    return list(dict.fromkeys(files))


def keep_written_defaults(tool: SourceTool, files: list[str], place: Place) -> None:
    nodes = nodes_of(tool.schemas)
    names = {
        id(f): name for n in nodes for name, f in mapping_of(n, "properties").items()
    }
    # An enum's values and a model's keys are in the schema already.
    listed = {
        *names.values(),
        *scalars_in([node.get("enum") for node in nodes]),
        *_ALWAYS,
    }
    for node in nodes:
        for key in node.keys() & {"default", "examples"}:
            parts = set(scalars_in(node[key])) - listed
            if not all(
                any(part in _written(_code(file)) for file in files) for part in parts
            ):
                del node[key]
                name = shown(names.get(id(node), tool.name))
                message = (
                    f'left the "{key}" of {name} out, as it is not written in the code'
                )
                say_withheld(place, message)


def _code(file: str) -> bytes:
    return pathlib.Path(file).read_bytes() if os.path.isfile(file) else b""


@cache
def _written(code: bytes) -> frozenset[Any]:
    """The values of a module's literals and constant expressions, as JSON has them."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError):
        return frozenset()
    values: set[Any] = set()
    constants: dict[str, Any] = {}
    for node in ast.walk(tree):  # a module's own statements come first
        with suppress(Exception):  # it is not constant, or JSON cannot hold it
            if isinstance(node, ast.Assign | ast.AnnAssign):
                target = (
                    node.targets[0] if isinstance(node, ast.Assign) else node.target
                )
                constants[ast.unparse(target)] = _value(node.value, constants)
            elif isinstance(node, ast.keyword):
                values.add(node.arg)
            elif isinstance(node, ast.expr):
                value = to_jsonable_python(_value(node, constants))
                values.update((value, str(value)))  # a Decimal's default is text
    return frozenset(values)


def _value(node: Any, constants: dict[str, Any]) -> Any:
    """Raises unless the expression is made of literals, `constants` and pure names."""
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) if name in constants:
            return constants[name]
        case ast.Name(name) | ast.Attribute(attr=name):
            return _PURE_NAMES[name]
        case ast.UnaryOp(ast.USub(), operand):
            return -_value(operand, constants)
        case ast.BinOp(left, op, right):
            return _OPERATORS[type(op)](
                _value(left, constants), _value(right, constants)
            )
        case ast.JoinedStr(parts):
            return "".join(str(_value(part, constants)) for part in parts)
        case ast.FormattedValue(value):
            return _value(value, constants)
        case ast.Call(function, arguments, keywords):
            named = {str(each.arg): _value(each.value, constants) for each in keywords}
            return _value(function, {})(
                *(_value(a, constants) for a in arguments), **named
            )
    raise ValueError
