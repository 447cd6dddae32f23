"""One schema's own keywords, restated in JSON Schema 2020-12. Subschemas are left alone."""

import re
from typing import Any, NamedTuple

from ..jsonschema.keywords import ANNOTATIONS, KEYWORDS, TYPES
from .source_tools import Place, Schema, text_of

_LATEST = 2020
# A draft ignores the keywords and formats of later ones.
_KEYWORDS_SINCE = {
    6: ("const", "contains", "propertyNames"),
    7: ("if", "then", "else"),
    2019: (
        "dependentRequired", "dependentSchemas", "minContains", "maxContains",
        "unevaluatedItems", "unevaluatedProperties",
    ),
    2020: ("prefixItems",),
}  # fmt: skip
_FORMATS_SINCE_2019 = ("uuid", "duration")
_TYPE_NAMES = {
    "dict": "object", "float": "number", "double": "number", "tuple": "array",
    "list": "array", "str": "string", "int": "integer", "bool": "boolean",
    "type_unspecified": "any",
}  # fmt: skip
_COUNTS = re.compile(r"(min|max)(Items|Length|Properties)")


class Flavour(NamedTuple):
    """How a source writes schemas."""

    draft: int = _LATEST  # 4, 6, 7, 2019 or 2020
    nullable: bool = False  # `nullable: true` admits null
    gemini: bool = False  # protobuf JSON: snake_case keys, numbers as text
    unsent: str = ""  # "readOnly" in requests, "writeOnly" in responses


def draft_of(root: Any) -> int:
    match = re.search(r"draft-0([3-7])|draft/(2019)", text_of(root, "$schema"))
    return max(int(match[1] or match[2]), 4) if match else _LATEST


def type_name(name: Any) -> Any:
    """JSON Schema's name for a type (or "any"); what is not known comes back as it is."""
    if not isinstance(name, str):
        return "null" if name is None else name
    standard = _TYPE_NAMES.get(name.lower(), name.lower())
    return standard if standard in (*TYPES, "any") else name


def upgraded(node: Schema, flavour: Flavour, place: Place) -> Schema:
    # Serialisers write null for a keyword that is not set, and PHP writes [] for {}.
    own = {k: v for k, v in node.items() if v is not None or k in ("const", "default")}
    if own.get("properties") == []:
        own["properties"] = {}
    if flavour.gemini:
        own = _from_protobuf(own)
    if flavour.draft != _LATEST:
        _drop_ignored(own, node, flavour.draft, place)
    _standard_types(own)
    _exclusive_bounds(own)
    _tuples(own)
    _dependencies(own)
    _required(own)
    if own.get("x-kubernetes-preserve-unknown-fields") is True and "properties" in own:
        del own["x-kubernetes-preserve-unknown-fields"]
        own.setdefault("additionalProperties", True)
    if "example" in own and isinstance(own.get("examples", []), list):
        own["examples"] = [*own.get("examples", []), own.pop("example")]
    return own


def _from_protobuf(node: Schema) -> Schema:
    own = {}
    for key, value in node.items():
        key = re.sub(r"_([a-z])", lambda match: match[1].upper(), key)
        key = {"ref": "$ref", "defs": "$defs"}.get(key, key)
        own[key] = _integer(value) if _COUNTS.fullmatch(key) else value
    if own.get("default", True) is None:
        del own["default"]  # the SDK's way to say that there is none
    if own.get("format") == "enum":
        del own["format"]
    is_numeric = type_name(own.get("type")) in ("integer", "number")
    if is_numeric and isinstance(own.get("enum"), list):
        own["enum"] = [_integer(value) for value in own["enum"]]
    return own


def _integer(value: Any) -> Any:
    is_digits = isinstance(value, str) and re.fullmatch(r"-?[0-9]{1,20}", value)
    return int(value) if is_digits else value


def _drop_ignored(own: Schema, node: Schema, draft: int, place: Place) -> None:
    """Remove what has no force in the schema's draft, and would gain some in 2020-12."""
    label = f"draft-{draft:02}" if draft < 2019 else "draft 2019-09"
    later = {
        k for since, keys in _KEYWORDS_SINCE.items() if since > draft for k in keys
    }
    beside_reference = draft < 2019 and "$ref" in own
    kept = (*ANNOTATIONS, "$ref", "$defs", "$schema", "$comment")
    for key in list(own):
        forceful = key in KEYWORDS or key in ("dependencies", "additionalItems")
        if key in later or (beside_reference and forceful and key not in kept):
            del own[key]
            where = "" if key in later else ' beside "$ref"'
            message = f'dropped "{key}", which {label} ignores{where}'
            place.at(node, key).say("import-dropped", message)
    if draft < 2019 and own.get("format") in _FORMATS_SINCE_2019:
        name = own.pop("format")
        own["description"] = f"{text_of(own, 'description')} (format: {name})".lstrip()
        message = (
            f'moved format "{name}" to the description, as {label} does not check it'
        )
        fix = f'to have it checked, add "format: {name}" to the spec'
        place.at(node, "format").say("import-dropped", message, fix)


def _standard_types(own: Schema) -> None:
    if "type" not in own:
        return
    if isinstance(own["type"], list):
        names = [type_name(name) for name in own["type"]]
        if all(isinstance(name, str) for name in names):
            names = list(dict.fromkeys(names))
        own["type"] = "any" if "any" in names else names
    else:
        own["type"] = type_name(own["type"])
    if own["type"] == "any":
        del own["type"]


def _exclusive_bounds(own: Schema) -> None:
    for bound, flag in ("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum"):
        if isinstance(own.get(flag), bool) and own.pop(flag) and bound in own:
            own[flag] = own.pop(bound)


def _tuples(own: Schema) -> None:
    rest = own.pop("additionalItems", None)  # it has force only beside a list
    if isinstance(own.get("items"), list) and "prefixItems" not in own:
        if listed := own.pop("items"):
            own["prefixItems"] = listed
        if rest is not None:
            own["items"] = rest


def _dependencies(own: Schema) -> None:
    if not isinstance(own.get("dependencies"), dict):
        return
    split: Schema = {}
    for name, needs in own.pop("dependencies").items():
        is_names = isinstance(needs, list | str)
        key = "dependentRequired" if is_names else "dependentSchemas"
        split.setdefault(key, {})[name] = [needs] if isinstance(needs, str) else needs
    if not split.keys() & own.keys():
        own.update(split)
    elif isinstance(own.get("allOf", []), list):
        own["allOf"] = [*own.get("allOf", []), split]


def _required(own: Schema) -> None:
    """Draft-03 and many authors write `required: true` on the property: list it."""
    listed = own.get("required", [])
    if isinstance(listed, bool):
        listed = []
    if not isinstance(listed, list) or not all(isinstance(n, str) for n in listed):
        return
    fields = own.get("properties")
    flagged = [
        name
        for name, field in (fields.items() if isinstance(fields, dict) else ())
        if isinstance(field, dict) and field.get("required") is True
    ]
    own["required"] = list(dict.fromkeys([*listed, *flagged]))
    if not own["required"]:
        del own["required"]
