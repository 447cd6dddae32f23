"""pydantic's JSON Schema, with what pydantic checks and then leaves out of it.

A `Decimal` is any string to pydantic's schema, and `Field(gt=date(2020, 1, 1))` is not in
it at all. Here each such rule becomes a keyword, or else words and a warning.
"""

import enum
import re
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from ...jsonschema.formats import CHECKED_FORMATS
from ...jsonschema.keywords import walk
from ..source_tools import Place, shown
from ..upgrade import Schema
from .bounds import BOUNDS, NUMBER, RULES, decimal_schema, stray_rules
from .classes import mark_class
from .descriptions import add_description, attribute_texts, describe, warn_of_unresolved
from .hints import Placeholder, field_types

_CHANGES = ("strip_whitespace", "to_lower", "to_upper")
# Any text fits these, or a pattern checks it.
_FREE_FORMATS = ("decimal", "path", "password", "binary")
_TIME = r"[0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]+)?)?"
_KEY_PATTERNS = {
    "int": "^-?[0-9]+$",
    "float": f"^[+-]?{NUMBER}$",
    "bool": "^(true|false)$",
}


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
        rules = [*node.pop(RULES, ()), *stray_rules(node)]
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
        return decimal_schema(schema)

    def _bounded(self, result: Schema, schema: Any) -> Schema:
        given = (key for key in BOUNDS if schema.get(key) is not None)
        rules = [f"{BOUNDS[key][1]} {schema[key]}" for key in given]
        rules += [f"in the {schema['now_op']}"] if schema.get("now_op") else []
        if schema.get("tz_constraint") == "naive":  # the formats need an offset
            date = "[0-9]{4}-[0-9]{2}-[0-9]{2}T" * (schema["type"] == "datetime")
            result = {"type": "string", "pattern": f"^{date}{_TIME}$"}
        return {**result, RULES: rules}

    def date_schema(self, schema: Any) -> Schema:
        return self._bounded(super().date_schema(schema), schema)

    def time_schema(self, schema: Any) -> Schema:
        return self._bounded(super().time_schema(schema), schema)

    def datetime_schema(self, schema: Any) -> Schema:
        return self._bounded(super().datetime_schema(schema), schema)

    def timedelta_schema(self, schema: Any) -> Schema:
        return self._bounded(super().timedelta_schema(schema), schema)

    def fraction_schema(self, schema: Any) -> Schema:
        pattern = f"^[+-]?([0-9]+/0*[1-9][0-9]*|{NUMBER})$"
        return self._bounded({"type": ["number", "string"], "pattern": pattern}, schema)

    def complex_schema(self, schema: Any) -> Schema:
        return {"type": "string", "pattern": f"^[+-]?({NUMBER}[+-])?{NUMBER}j?$"}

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
            result[RULES] = [f"a match for {result.pop('pattern')} with {flags}"]
        return result

    def dict_schema(self, schema: Any) -> Schema:
        result = super().dict_schema(schema)
        keys = schema.get("keys_schema", {})
        if pattern := _KEY_PATTERNS.get(keys.get("type", "")):
            result["propertyNames"] = {"pattern": pattern}
            rules = self._bounded({}, keys)[RULES]
            result[RULES] = [f"a map whose keys are {rule}" for rule in rules]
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
        return mark_class(result, cls)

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
        return mark_class(result, cls)
