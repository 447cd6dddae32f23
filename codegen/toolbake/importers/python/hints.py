"""Evaluates annotations. A name that cannot be resolved costs only its own part.

Names under `if TYPE_CHECKING:` are imported when an annotation needs them. Any other
unknown name becomes a placeholder, so `list[Missing]` is still a list, of anything.
"""

import ast
import copy
import dataclasses
import inspect
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import core_schema
from typing_extensions import is_typeddict

Namespace = dict[str, Any]

_ADDED = (
    "__toolbake_added__"  # in a module: the names that were defined here, not by it
)
_MAX_MISSING = 200


class Placeholder(type):
    """The type of a class that stands for an unknown name. It can be used in any way."""

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return placeholder(f"{cls.__name__}.{name}", cls.__module__)

    def __getitem__(cls, _: Any) -> Any:
        return cls

    def __call__(cls, *_: Any, **__: Any) -> Any:
        return cls

    def __get_pydantic_core_schema__(cls, source: Any, handler: Any) -> Any:
        return core_schema.is_instance_schema(cls) if source is cls else handler(source)


def placeholder(name: str, module: str = "") -> Placeholder:
    return Placeholder(name, (), {"__module__": module})


def has_added_names(namespace: Namespace) -> bool:
    return bool(namespace.get(_ADDED))


def resolve(annotation: Any, namespace: Namespace) -> Any:
    """The type that an annotation means in a module, whether it is text or holds some."""
    if isinstance(annotation, str):
        try:
            tree = ast.parse(annotation.strip(), mode="eval").body
        except SyntaxError:  # prose, as in `city: "where to go"`
            return Annotated[placeholder(annotation), annotation]
        annotation = _Evaluator(namespace).value(tree)
        if isinstance(annotation, str):  # quoted, in a module that quotes them all
            return resolve(annotation, namespace)
    holder = SimpleNamespace(__annotations__={"value": annotation})
    for _ in range(_MAX_MISSING):
        try:
            return get_type_hints(holder, namespace, include_extras=True)["value"]
        except NameError as error:
            _define(error.name or "", namespace)
        except Exception:  # the text inside it is the user's code
            break
    return placeholder(str(annotation))


class _Evaluator(ast.NodeTransformer):
    """Evaluates an expression from the inside out, with a placeholder for what fails."""

    def __init__(self, namespace: Namespace) -> None:
        self._namespace = namespace
        self._values: Namespace = {}

    def value(self, node: ast.expr) -> Any:
        return self._run(self.visit(node))

    def _run(self, node: ast.expr) -> Any:
        tree = ast.fix_missing_locations(ast.Expression(node))
        return eval(
            compile(tree, "<annotation>", "eval"), self._namespace, self._values
        )

    def visit(self, node: Any) -> Any:
        if isinstance(node, ast.Lambda | ast.ListComp | ast.GeneratorExp):
            return node  # it has names of its own
        text = ast.unparse(node)
        node = self.generic_visit(node)
        if not isinstance(
            node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp
        ):
            return node
        name = f"_{len(self._values)}_"
        self._values[name] = self._evaluated(node, text)
        return ast.Name(name, ast.Load())

    def _evaluated(self, node: ast.expr, text: str) -> Any:
        if isinstance(node, ast.Name):
            with suppress(NameError):
                return self._run(node)
            _define(node.id, self._namespace)
        try:
            if isinstance(node, ast.Call):
                return self._called(node)
            return self._run(node)
        except Exception:
            # `Foo[int]` can be generic to a type checker alone.
            return (
                self._run(node.value)
                if isinstance(node, ast.Subscript)
                else placeholder(text)
            )

    def _called(self, call: ast.Call) -> Any:
        """`Field(ge=1, le=MISSING)` keeps its `ge`, and a placeholder tells of the rest."""
        values = {keyword: self._run(keyword.value) for keyword in call.keywords}
        lost = [value for value in values.values() if isinstance(value, Placeholder)]
        call.keywords = [k for k, v in values.items() if not isinstance(v, Placeholder)]
        value = self._run(call)
        if isinstance(value, FieldInfo):
            value.metadata += lost
        return value if isinstance(value, FieldInfo) or not lost else lost[0]


def _define(name: str, namespace: Namespace) -> None:
    """Gives a module a name that it lacks. The module is only being read, by this process."""
    if _ADDED not in namespace:
        namespace[_ADDED] = set()
        _run_type_checking_blocks(namespace)
    if name not in namespace:
        namespace[name] = placeholder(name)
        namespace[_ADDED].add(name)


def _run_type_checking_blocks(namespace: Namespace) -> None:
    module = sys.modules.get(namespace.get("__name__", ""), ModuleType(""))
    try:
        tree = ast.parse(inspect.getsource(module))
    except (OSError, TypeError, SyntaxError):
        return
    scope = dict(namespace)
    for block in tree.body:
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith(
            "TYPE_CHECKING"
        ):
            for statement in block.body:
                _run_statement(statement, scope)
    for name in scope.keys() - namespace.keys():
        namespace[name] = scope[name]
        namespace[_ADDED].add(name)


def _run_statement(statement: ast.stmt, scope: Namespace) -> None:
    if isinstance(statement, ast.Import | ast.ImportFrom) and len(statement.names) > 1:
        for alias in statement.names:  # one that fails must not cost the others
            single = copy.copy(statement)
            single.names = [alias]
            _run_statement(single, scope)
        return
    try:
        exec(compile(ast.Module([statement], []), "<TYPE_CHECKING>", "exec"), scope)
    except (Exception, SystemExit):
        # The package that a name is from still tells whether it is a framework's context.
        if isinstance(statement, ast.Import | ast.ImportFrom):
            [alias] = statement.names
            origin = getattr(statement, "module", None) or alias.name
            name = alias.asname or alias.name.partition(".")[0]
            scope.setdefault(name, placeholder(alias.name, origin))


def is_record(value: Any) -> bool:
    """Whether it is a class with fields: a pydantic model, a dataclass or a TypedDict."""
    return (
        isinstance(value, type)
        and not get_origin(value)
        and (
            issubclass(value, BaseModel)
            or dataclasses.is_dataclass(value)
            or is_typeddict(value)
        )
    )


def field_types(cls: Any) -> dict[str, Any]:
    """Each field's annotation. Once this has run, pydantic finds every name in them."""
    if getattr(cls, "__pydantic_complete__", False) and issubclass(cls, BaseModel):
        return {
            name: field.rebuild_annotation() for name, field in cls.model_fields.items()
        }
    return {
        name: resolve(annotation, namespace)
        for name, annotation, namespace in _raw_fields(cls)
    }


def _raw_fields(cls: Any) -> Iterator[tuple[str, Any, Namespace]]:
    for owner in reversed(cls.__mro__):
        module = sys.modules.get(owner.__module__)
        if module and owner is not BaseModel:
            for name, annotation in inspect.get_annotations(owner).items():
                if "ClassVar" not in str(annotation):
                    yield name, annotation, vars(module)


def needs_added_names(cls: Any) -> bool:
    """Whether a field of the class has a type that its module does not define when it runs."""
    return any(
        namespace.get(_ADDED, set()).intersection(re.findall(r"\w+", str(annotation)))
        for _, annotation, namespace in _raw_fields(cls)
    )


def inner_types(annotation: Any) -> tuple[Any, ...]:
    """The types one level inside: a generic's arguments, or what an alias stands for."""
    origin = get_origin(annotation)
    if origin is Literal or isinstance(annotation, Placeholder):
        return ()
    if origin is Annotated:
        return get_args(annotation)[:1]
    for attribute in "__supertype__", "__value__":  # a NewType, or a `type` alias
        if hasattr(annotation, attribute):
            return getattr(annotation, attribute), *get_args(annotation)
    return get_args(annotation)


def types_within(annotation: Any) -> list[Any]:
    """The type and all that it leads to, through the fields of classes too."""
    types, seen = [annotation], {id(annotation)}
    for each in types:
        inner = field_types(each).values() if is_record(each) else inner_types(each)
        generic = [get_origin(each)] if is_record(get_origin(each)) else []
        for member in (*inner, *generic):
            if id(member) not in seen:
                seen.add(id(member))
                types.append(member)
    return types
