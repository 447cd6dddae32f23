"""pydantic's JSON Schema, with what pydantic checks and then leaves out of it.

A `Decimal` is any string to pydantic's schema, and `Field(gt=date(2020, 1, 1))` is not in
it at all. Here each such rule becomes a keyword, or else words and a warning. Each type also
remembers the class that it was read from.
"""

import enum
import re
import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from ...jsonschema.formats import CHECKED_FORMATS
from ...jsonschema.keywords import types_of, walk
from ..source_tools import Place, Schema, SourceTool, nodes_of, shown, used_by
from .annotations import add_description, attribute_texts, describe, warn_of_unresolved
from .hints import Placeholder, field_types, is_record, needs_added_names, types_within

_BOUNDS = {
    "gt": ("exclusiveMinimum", "greater than"),
    "ge": ("minimum", "at least"),
    "lt": ("exclusiveMaximum", "less than"),
    "le": ("maximum", "at most"),
    "multiple_of": ("multipleOf", "a multiple of"),
}
_NUMBER = r"([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_CHANGES = ("strip_whitespace", "to_lower", "to_upper")
# Any text fits these, or a pattern checks it.
_FREE_FORMATS = ("decimal", "path", "password", "binary", "iso-date-time", "iso-time")
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_ZONE = "([Zz]|[+-][0-9]{2}:?[0-9]{2})?"
_KEY_PATTERNS = {
    "int": "^-?[0-9]+$",
    "float": f"^[+-]?{_NUMBER}$",
    "bool": "^(true|false)$",
}
# Holds rules in words, as a field's own description would replace them.
_RULES = "x-rules"
_DIGITS = {"max_digits": "digits", "decimal_places": "decimal places"}
_MARK = "python-class "


def json_schema(
    adapter: TypeAdapter[Any],
    place: Place,
    mode: JsonSchemaMode = "validation",
    lenient: bool = False,
) -> Schema:
    """If `lenient`, a class that JSON cannot hold becomes any value, and is no error."""
    schema = _Generator(place, lenient).generate(adapter.core_schema, mode)
    for node in walk(schema):
        if version := re.fullmatch(r"uuid([1-8])", node.get("format", "")):
            node |= {"format": "uuid", "pattern": f"^.{{14}}{version[1]}"}
        branches = node.get("anyOf", [])
        if any(each.get("format") == "iso-date-time" for each in branches):
            # A bare date fits that branch too, and the first that fits is taken.
            branches.sort(key=lambda each: each.get("format") != "date")
        rules = [*node.pop(_RULES, ()), *_stray_rules(node)]
        add_description(node, *(f"Must be {rule}." for rule in rules))
        name = node.get("format", "path")
        if name not in CHECKED_FORMATS and name not in _FREE_FORMATS:
            rules.append(f"of the format {name}")
        for rule in rules if mode == "validation" else ():
            message = f"no keyword can check that a value is {rule}; the model is only told so"
            place.say("import-validator", message, "check it in the handler")
    return schema


class _Generator(GenerateJsonSchema):
    def __init__(self, place: Place, lenient: bool) -> None:
        super().__init__()
        self._place, self._lenient = place, lenient

    def is_instance_schema(self, schema: Any) -> Schema:
        if not (self._lenient or isinstance(schema["cls"], Placeholder)):
            return super().is_instance_schema(schema)
        warn_of_unresolved(schema["cls"], "any value is allowed there", self._place)
        return {}

    def literal_schema(self, schema: Any) -> Schema:
        unknown = [each for each in schema["expected"] if isinstance(each, Placeholder)]
        return (
            self.is_instance_schema({"cls": unknown[0]})
            if unknown
            else super().literal_schema(schema)
        )

    def decimal_schema(self, schema: Any) -> Schema:
        if self.mode == "serialization":
            return {"type": "string", "format": "decimal"}
        return _decimal_schema(schema)

    def _bounded(self, result: Schema, schema: Any) -> Schema:
        given = (key for key in _BOUNDS if schema.get(key) is not None)
        rules = [f"{_BOUNDS[key][1]} {schema[key]}" for key in given]
        rules += [f"in the {schema['now_op']}"] if schema.get("now_op") else []
        zone = schema.get("tz_constraint")
        # The formats "date-time" and "time" need a zone, and Python's types do not.
        if schema.get("type") in ("datetime", "time") and zone in (None, "naive"):
            text, example = _TIME if zone else _TIME + _ZONE, "09:30:00"
            if schema["type"] == "datetime":
                text, example = f"{_DATE}([Tt ]{text})?", f"2027-01-31T{example}"
            rule = f"must be written like {example}" + ", with no zone" * bool(zone)
            result |= {
                "format": f"iso-{result['format']}",
                "pattern": f"^{text}$",
                "errorMessage": {"pattern": rule},
            }
        return {**result, _RULES: rules}

    def date_schema(self, schema: Any) -> Schema:
        return self._bounded(super().date_schema(schema), schema)

    def time_schema(self, schema: Any) -> Schema:
        return self._bounded(super().time_schema(schema), schema)

    def datetime_schema(self, schema: Any) -> Schema:
        return self._bounded(super().datetime_schema(schema), schema)

    def timedelta_schema(self, schema: Any) -> Schema:
        return self._bounded(super().timedelta_schema(schema), schema)

    def fraction_schema(self, schema: Any) -> Schema:
        pattern = f"^[+-]?([0-9]+/0*[1-9][0-9]*|{_NUMBER})$"
        return self._bounded({"type": ["number", "string"], "pattern": pattern}, schema)

    def complex_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": f"^[+-]?({_NUMBER}[+-])?{_NUMBER}j?$"}

    def url_schema(self, schema: Any) -> Schema:
        result = super().url_schema(schema)
        if schemes := schema.get("allowed_schemes"):
            result["pattern"] = (
                "^(" + re.sub("[+.]", r"\\\g<0>", "|".join(schemes)) + "):"
            )
        return result

    def multi_host_url_schema(self, schema: Any) -> Schema:
        return {**self.url_schema(schema), "format": "multi-host-uri"}

    def str_schema(self, schema: Any) -> Schema:
        config = self._config.config_dict.items()  # a model's `str_max_length`, say
        settings = {
            key[4:]: value for key, value in config if key[:4] == "str_" and value
        }
        schema = {**settings, **schema}
        result = super().str_schema(schema)
        for change in (
            each for each in _CHANGES if schema.get(each) and self.mode == "validation"
        ):
            message = (
                f"a spec cannot hold {shown(change)}, as arguments are never altered"
            )
            self._place.say("import-validator", message, "do that in the handler")
        pattern = schema.get("pattern")
        if isinstance(pattern, re.Pattern) and pattern.flags & ~re.UNICODE:
            flags = re.RegexFlag(pattern.flags & ~re.UNICODE).name
            result[_RULES] = [f"a match for {result.pop('pattern')} with {flags}"]
        return result

    def dict_schema(self, schema: Any) -> Schema:
        result = super().dict_schema(schema)
        keys = schema.get("keys_schema", {})
        if pattern := _KEY_PATTERNS.get(keys.get("type", "")):
            result["propertyNames"] = {"pattern": pattern}
            rules = self._bounded({}, keys)[_RULES]
            result[_RULES] = [f"a map whose keys are {rule}" for rule in rules]
        # "patternProperties" alone refuses no key.
        for pattern in result.get("patternProperties", ()):
            result["propertyNames"] = {
                **result.get("propertyNames", {}),
                "pattern": pattern,
            }
        return result

    def enum_schema(self, schema: Any) -> Schema:
        result, cls = super().enum_schema(schema), schema["cls"]
        members: dict[str, enum.Enum] = cls.__members__
        for name, texts in attribute_texts(cls).items():
            if name in members:
                add_description(result, *(f"{members[name].value}: {t}" for t in texts))
        return _mark_class(result, cls)

    def model_schema(self, schema: Any) -> Schema:
        return self._with_texts(super().model_schema(schema), schema["cls"])

    def dataclass_schema(self, schema: Any) -> Schema:
        return self._with_texts(super().dataclass_schema(schema), schema["cls"])

    def typed_dict_schema(self, schema: Any) -> Schema:
        result = super().typed_dict_schema(schema)
        return self._with_texts(result, schema["cls"]) if schema.get("cls") else result

    def _with_texts(self, result: Schema, cls: Any) -> Schema:
        types, texts = field_types(cls), attribute_texts(cls)
        fields = result.get("properties", {"root": result})
        aliases = (
            dict(zip(types, fields, strict=False)) if len(types) == len(fields) else {}
        )
        for name, field in getattr(cls, "model_fields", {}).items():
            aliases[name] = (
                field.serialization_alias
                if self.mode == "serialization"
                else field.validation_alias
            )
        for name, annotation in types.items():
            key = next(
                (
                    k
                    for k in (aliases.get(name), name)
                    if isinstance(k, str) and k in fields
                ),
                None,
            )
            if key:
                describe(annotation, fields[key], self._place)
                add_description(fields[key], *texts.get(name, ()))
        return _mark_class(result, cls)


def _stray_rules(node: Schema) -> list[str]:
    """On a union, or after a validator, pydantic writes `ge: 1` where `minimum: 1` belongs."""
    branches = [node, *node.get("anyOf", ())]
    kinds = {kind for branch in branches for kind in types_of(branch)}
    rules = [
        f"of at most {node.pop(key)} {unit}"
        for key, unit in _DIGITS.items()
        if key in node
    ]
    for key, (keyword, words) in _BOUNDS.items():
        if key in node:
            bound = node.pop(key)
            if isinstance(bound, int | float):
                node[keyword] = bound
            if keyword not in node or any("format" in branch for branch in branches):
                rules.append(f"{words} {bound}")
    for end in "min", "max":
        for kind, unit in ("array", "Items"), ("object", "Properties"):
            if kind in kinds and f"{end}Length" in node:
                node.setdefault(end + unit, node[f"{end}Length"])
    return rules


def _number(value: Any) -> int | float:
    return int(value) if value == int(value) else float(value)


def _decimal_schema(limits: dict[str, Any]) -> Schema:
    """A number, or its text. Text is allowed only if a pattern can hold the limits."""
    bounds = {k: Decimal(str(limits[k])) for k in _BOUNDS if limits.get(k) is not None}
    digits, places = limits.get("max_digits"), limits.get("decimal_places")
    schema: Schema = {"type": ["number", "string"], "format": "decimal"}
    schema |= {_BOUNDS[key][0]: _number(bound) for key, bound in bounds.items()}
    text = _NUMBER
    if places is not None:
        schema.setdefault("multipleOf", _number(Decimal(10) ** -places))
        whole = "" if digits is None else max(digits - places, 0)
        text = rf"(?=.*[0-9])0*[0-9]{{0,{whole}}}(\.[0-9]{{0,{places}}}0*)?"
        if isinstance(whole, int):
            limit = 10**whole
            schema["exclusiveMaximum"] = min(
                schema.get("exclusiveMaximum", limit), limit
            )
            if schema.get("minimum", -limit) <= -limit:
                schema["exclusiveMinimum"] = max(
                    schema.get("exclusiveMinimum", -limit), -limit
                )
    elif digits is not None:
        schema[_RULES] = [f"of at most {digits} digits"]
    if any(key not in ("gt", "ge") or bound != 0 for key, bound in bounds.items()):
        return {**schema, "type": "number"}
    sign = "[+]?" if bounds else "[+-]?"
    not_zero = "(?=[0.]*[1-9])" if "gt" in bounds else ""
    return {**schema, "pattern": f"^{sign}{not_zero}{text}$"}


def _mark_class(schema: Schema, cls: type) -> Schema:
    """Remembers which class a type was read from, so that config can map it back.

    The class's name travels in the schema's `$comment` until the schema has been read.
    """
    name = f"{cls.__module__}:{cls.__qualname__}".replace(" ", "")
    schema["$comment"] = f"{_MARK}{name} {_obstacle(cls)}\n{schema.get('$comment', '')}"
    return schema


def _obstacle(cls: type) -> str:
    """Why generated code could not use the class, or ""."""
    named: Any = sys.modules.get(cls.__module__)
    for step in cls.__qualname__.split("."):
        named = getattr(named, step, None) if step.isidentifier() else None
    if named is not cls or vars(cls).get("__parameters__"):
        return "it is generic, or not at the top of a module"
    if any(needs_added_names(each) for each in types_within(cls) if is_record(each)):
        return "the type of one of its fields is not defined at run time"
    return ""


def record_classes(tool: SourceTool, hidden_folders: set[str], place: Place) -> None:
    """Moves each mark to its `Definition`. Modules in `hidden_folders` cannot be imported."""
    for definition in used_by(tool.schemas):
        name, obstacle = _take_mark(definition.schema)
        if name and _folder_of(name.partition(":")[0]) in hidden_folders:
            obstacle = obstacle or "its module cannot be imported from the project"
        if obstacle:
            message = (
                f"handlers will get a generated class in place of {name}, as {obstacle}"
            )
            place.say("import-unmapped", message, "convert it in the handler")
        else:
            definition.python_class = name
    for node in nodes_of(tool.schemas):
        _take_mark(node)


def _take_mark(schema: Any) -> tuple[str, str]:
    comment = schema.get("$comment", "") if isinstance(schema, dict) else ""
    if not comment.startswith(_MARK):
        return "", ""
    mark, _, schema["$comment"] = comment.removeprefix(_MARK).partition("\n")
    if not schema["$comment"]:
        del schema["$comment"]
    name, _, obstacle = mark.partition(" ")
    return name, obstacle


def _folder_of(module: str) -> str:
    """The entry of `sys.path` that the module was found in."""
    file = Path(getattr(sys.modules.get(module), "__file__", None) or "")
    levels = module.count(".") + (file.stem == "__init__")
    return str(file.parents[levels]) if levels < len(file.parents) else ""
