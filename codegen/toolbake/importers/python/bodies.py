"""Reads a tool's code, without running it, for the signals that it sends to its framework.

The search follows the user's own functions and methods that the code names. It cannot follow
one that is chosen at run time.
"""

import ast
import dis
import inspect
import math
import os
import sys
import textwrap
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from types import CodeType, FunctionType
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin

from ...diagnostics import Mark
from ..source_tools import Schema
from .annotations import package_of, validators_of
from .hints import resolve, types_within
from .partials import innermost, layers, unbound
from .signatures import is_of_framework, signature_of

RAISE = "raise"
"""Stands for any `raise` statement among the signals."""
_SIGNALS = (
    "ApprovalRequired", "tool_call_approved", "interrupt", "GraphInterrupt", "elicit",
    "CallDeferred", "ModelRetry", "ToolReturn", "Command",
)  # fmt: skip
_COMMON_WORDS = ("interrupt", "Command")  # an attribute of that name can be anything
_PURE_BUILTINS = {"all", "any", "bool", "getattr", "isinstance", "len", "set", "str"}
_UNKNOWN = object()
_BOUNDS = {
    ast.Gt: ("exclusiveMinimum", "maximum"),
    ast.GtE: ("minimum", "exclusiveMaximum"),
    ast.Lt: ("exclusiveMaximum", "minimum"),
    ast.LtE: ("maximum", "exclusiveMinimum"),
}


class Use(NamedTuple):
    signal: str
    mark: Mark
    code: CodeType


def _instructions(code: CodeType) -> Iterator[tuple[CodeType, dis.Instruction]]:
    yield from ((code, each) for each in dis.get_instructions(code))
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _outer_values(function: FunctionType) -> dict[str, Any]:
    """The globals and the variables of its closure that a function reads."""
    values = {
        each.argval: function.__globals__[each.argval]
        for _, each in _instructions(function.__code__)
        if each.opname == "LOAD_GLOBAL" and each.argval in function.__globals__
    }
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    for name, cell in cells:
        with suppress(ValueError):  # it has no value yet
            values[name] = cell.cell_contents
    return values


def is_constant(function: Any) -> bool:
    """Whether its arguments alone decide what it returns.

    Beside them it may read only collections that are written out in its module and never changed.
    """
    if not isinstance(function, FunctionType):
        return False
    if function.__closure__ or function.__defaults__ or function.__kwdefaults__:
        return False
    steps = [each for _, each in _instructions(function.__code__)]
    if any(step.opname == "IMPORT_NAME" for step in steps):
        return False
    names = {step.argval for step in steps if step.opname == "LOAD_GLOBAL"}
    names -= _PURE_BUILTINS - function.__globals__.keys()
    module = _module_of(function)
    constants = _constants(module)
    changed = {
        ast.unparse(n.value) for n in ast.walk(module) if isinstance(n, ast.Attribute)
    }
    return all(
        name not in changed and _is_written_out(constants.get(name)) for name in names
    )


def _is_written_out(node: ast.expr | None) -> bool:
    match node:
        case ast.Call(ast.Name("frozenset"), [inner]):
            return _is_written_out(inner)
        case ast.Tuple(items) | ast.List(items) | ast.Set(items) if items:
            return all(isinstance(item, ast.Constant) for item in items)
    return False


def _module_of(function: Any) -> ast.Module:
    try:
        return ast.parse(inspect.getsource(sys.modules[function.__module__]))
    except (OSError, KeyError, TypeError, SyntaxError):
        return ast.Module([], [])


def signals_in(*functions: Any) -> list[Use]:
    search = _Search({package_of(innermost(each)) for each in functions})
    for function in functions:
        search.meet(function)
        # `ctx.deps.confirm()` is a method of a class that an annotation names.
        inner = innermost(function)
        for written in getattr(inner, "__annotations__", {}).values():
            annotation = resolve(written, getattr(inner, "__globals__", {}))
            for each in types_within(annotation):
                search.meet(each)
    search.follow_attributes()
    return search.uses


class _Search:
    def __init__(self, packages: Collection[str]) -> None:
        self.uses: list[Use] = []
        self._packages = packages
        self._seen: dict[int, Any] = {}
        self._owners: list[Any] = []
        self._attributes: list[Use] = []

    def _is_own(self, value: Any) -> bool:
        package = package_of(value)
        file = getattr(sys.modules.get(package), "__file__", None) or ""
        if package in sys.stdlib_module_names or is_of_framework(value):
            return False
        return package in self._packages or "-packages" not in file

    def meet(self, value: Any, use: Use | None = None) -> None:
        if inspect.isclass(value) or inspect.isfunction(value):
            for each in getattr(value, "__mro__", [value]):
                if use and each.__name__ in _SIGNALS and is_of_framework(each):
                    self.uses.append(use._replace(signal=each.__name__))
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if isinstance(value, staticmethod | classmethod):
            self.meet(value.__func__)
        elif inspect.ismethod(value):
            self.meet(value.__self__)
            self.meet(value.__func__)
        elif inspect.ismodule(value):
            self._owners.append(value)
        elif inspect.isfunction(value):
            # A decorator's wrapper has taken the `__module__` of what it wraps.
            if self._is_own(sys.modules.get(value.__globals__.get("__name__", ""))):
                self._read(value)
        elif self._is_own(value if inspect.isclass(value) else type(value)):
            self._owners.append(value)
            self.meet(inspect.getattr_static(value, "__call__", None))
        if callable(value):
            for below in layers(value)[1:2]:
                self.meet(below)

    def _read(self, function: FunctionType) -> None:
        values = _outer_values(function)
        file = os.path.relpath(function.__code__.co_filename)
        for code, step in _instructions(function.__code__):
            line = step.positions and step.positions.lineno or code.co_firstlineno
            use = Use(step.argval, Mark(file, line, 1), code)
            if step.opname == "RAISE_VARARGS" and step.arg:
                self.uses.append(use._replace(signal=RAISE))
            elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
                self.meet(values.get(step.argval), use)
            elif step.opname == "IMPORT_NAME":
                self.meet(sys.modules.get(step.argval))
            elif step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM"):
                self._attributes.append(use)
                is_import = step.opname == "IMPORT_FROM"
                if use.signal in _SIGNALS and (
                    is_import or use.signal not in _COMMON_WORDS
                ):
                    self.uses.append(use)

    def follow_attributes(self) -> None:
        """Each attribute that was read is looked for in each module, class and object that was met."""
        owners = attributes = 0
        while (owners, attributes) != (len(self._owners), len(self._attributes)):
            done = owners, attributes
            owners, attributes = len(self._owners), len(self._attributes)
            for index, owner in enumerate(self._owners[:owners]):
                start = done[1] if index < done[0] else 0
                for use in self._attributes[start:attributes]:
                    self.meet(inspect.getattr_static(owner, use.signal, None), use)


def approval_condition(
    function: Any, uses: list[Use], arguments: Collection[str]
) -> Schema | None:
    """A schema that holds for every call on which the function may raise `ApprovalRequired`.

    `if amount > 100 and not ctx.tool_call_approved: raise ApprovalRequired` gives
    `{properties: {amount: {exclusiveMinimum: 100}}}`. None stands for any call.
    """
    inner = innermost(function)
    if len(layers(unbound(function).function)) > 1:  # a decorator may change arguments
        return None
    if any(use.code is not getattr(inner, "__code__", None) for use in uses):
        return None
    try:
        lines, first = inspect.getsourcelines(inner)
        tree = ast.parse(textwrap.dedent("".join(lines)))
    except (OSError, TypeError, SyntaxError):
        return None
    ast.increment_lineno(tree, first - 1)
    kinds = {
        name: _plain_kind(each.annotation)
        for name, each in signature_of(function).parameters.items()
        if name in arguments and name not in _assigned(tree)
    }
    constants = _constants(_module_of(inner))
    local = {*inner.__code__.co_varnames, *inner.__code__.co_freevars}
    reader = _Conditions(kinds, {k: v for k, v in constants.items() if k not in local})
    raised = dict(reader.raises(tree, []))
    lines_used = [u.mark.line for u in uses if u.signal == "ApprovalRequired"]
    return _any_of([raised.get(line) for line in lines_used])


def _assigned(tree: ast.AST) -> list[str]:
    return [
        node.id
        for node in ast.walk(tree)
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
    ]


def _constants(module: ast.Module) -> dict[str, ast.expr]:
    """What a module assigns at its top, and nowhere else."""
    assigned, constants = _assigned(module), {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(
                ast.Name(name), _, value
            ) if (value and assigned.count(name) == 1):
                constants[name] = value
    return constants


def _plain_kind(annotation: Any) -> Any:
    """The type of an argument that reaches the function as the model wrote it, or None."""
    if get_origin(annotation) is Annotated:
        inner = get_args(annotation)[0]  # a string's constraints can change it
        return None if inner is str or validators_of([annotation]) else inner
    if get_origin(annotation) is Literal:
        return str if all(type(v) is str for v in get_args(annotation)) else None
    return annotation


def _any_of(parts: list[Schema | None]) -> Schema | None:
    if not parts or None in parts:
        return None
    return parts[0] if len(parts) == 1 else {"anyOf": parts}


def _all_of(parts: list[Schema | None]) -> Schema | None:
    """A part that is not understood is left out, so the whole holds for more calls."""
    known = [part for part in parts if part]
    return {"allOf": known} if len(known) > 1 else next(iter(known), None)


class _Conditions:
    def __init__(self, kinds: Schema, constants: Mapping[str, ast.expr]) -> None:
        self._kinds, self._constants = kinds, constants

    def raises(
        self, node: ast.AST, around: list[Schema | None]
    ) -> Iterator[tuple[int, Schema | None]]:
        """The line of each `raise`, with the conditions that it stands under."""
        if isinstance(node, ast.Raise):
            yield node.lineno, _all_of(around)
        elif isinstance(node, ast.If):
            for holds, branch in (True, node.body), (False, node.orelse):
                condition = self._schema(node.test, holds)
                for statement in branch:
                    yield from self.raises(statement, [*around, condition])
        else:
            for child in ast.iter_child_nodes(node):
                yield from self.raises(child, around)

    def _schema(self, test: ast.expr, holds: bool) -> Schema | None:
        match test:
            case ast.UnaryOp(ast.Not(), operand):
                return self._schema(operand, not holds)
            case ast.BoolOp(op, values):
                join = _all_of if isinstance(op, ast.And) == holds else _any_of
                return join([self._schema(value, holds) for value in values])
            case ast.Name(name) if self._kinds.get(name) is bool:
                return {"properties": {name: {"const": holds}}}
            case ast.Compare(ast.Name(name), [op], [other]):
                rule = _rule(self._kinds.get(name), op, self._literal(other), holds)
                return rule and {"properties": {name: rule}}
        return None

    def _literal(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name):  # a list or a set may be changed in place
            node = self._constants.get(node.id, node)
            if isinstance(node, ast.List | ast.Set):
                return _UNKNOWN
        try:
            return ast.literal_eval(node)
        except (ValueError, TypeError):
            return _UNKNOWN


def _rule(kind: Any, op: ast.cmpop, value: Any, holds: bool) -> Schema | None:
    if kind in (int, float, Decimal) and type(value) in (int, float):
        keywords = _BOUNDS.get(type(op))
        return (
            {keywords[not holds]: value}
            if keywords and abs(value) != math.inf
            else None
        )
    if isinstance(op, ast.Eq | ast.NotEq):
        values = [value]
    elif isinstance(op, ast.In | ast.NotIn) and isinstance(value, tuple | list | set):
        values = list(value)
    else:
        return None
    if kind is not str or not values or any(type(each) is not str for each in values):
        return None
    rule = {"enum": sorted(set(values))}
    return rule if isinstance(op, ast.Eq | ast.In) == holds else {"not": rule}
