"""Why a target changes a tool, as sentences. The reports, `show` and the report page share them."""

from collections.abc import Iterable
from typing import NamedTuple

from ...ir.lowered import RE_ENCODINGS, Change
from ...jsonschema.keywords import NUMBER_LIMITS

_IN_WORDS = "is given in words, and checked locally."
_SENTENCES = {
    "not-strict": "The tool is past a limit of strict mode, and is {message}.",
    "tool-renamed": "The provider refuses the tool's name, so it is {message}.",
    "key-renamed": "The provider refuses the field's name, so it is {message}.",
    "null-for-absent": "Strict mode requires every field, so the model writes null to leave one out.",
    "value-wrapped": "Strict mode requires every field, and this one may be null, so {message}.",
    "map-as-pairs": "The provider takes no object with free keys, so a map is written as a list of keys and values.",
    "value-as-text": "The provider cannot express this type, so the value is written as JSON text.",
    "union-flattened": f"The provider takes no union here, so the branches are merged. What tells them apart {_IN_WORDS}",
    "reference-cut": f"The type is recursive, or too large to write out, so it {_IN_WORDS}",
    "constraint-moved": f"The provider cannot take this {{what}}, so it {_IN_WORDS}",
    "annotation-moved": "The provider cannot take this {what}, so it is given in words.",
}
_FAMILIES = {
    **dict.fromkeys(NUMBER_LIMITS, "limit on a number"),
    **dict.fromkeys(("minLength", "maxLength"), "limit on length"),
    **dict.fromkeys(("minItems", "maxItems"), "limit on the number of items"),
    **dict.fromkeys(("minProperties", "maxProperties"), "limit on the number of keys"),
}
_BY_KEYWORD = {
    "": f"What the JSON text must hold {_IN_WORDS}",
    "const": "A choice of constants is sent as one enum, and what each means is given in words.",
    "additionalProperties": f"The provider cannot be told which other keys an object takes, so that {_IN_WORDS}",
}


class Reason(NamedTuple):
    id: str
    """A diagnostic id."""
    sentence: str
    fields: tuple[str, ...]
    """The paths of the fields that it applies to; "" is the tool as a whole."""
    re_encoded: bool
    """Whether a program must decode what the model writes."""


def sentence(change: Change) -> str:
    if change.id.endswith("-moved") and change.keyword in _BY_KEYWORD:
        return _BY_KEYWORD[change.keyword]
    what = _FAMILIES.get(change.keyword, f'"{change.keyword}"')
    return _SENTENCES[change.id].format(message=change.message, what=what)


def grouped(changes: Iterable[Change]) -> list[Reason]:
    """Each reason once, with all its fields. Re-encodings come first."""
    fields: dict[tuple[str, str], dict[str, None]] = {}
    for change in changes:
        fields.setdefault((change.id, sentence(change)), {})[change.where] = None
    reasons = (
        Reason(id, text, tuple(paths), id in RE_ENCODINGS)
        for (id, text), paths in fields.items()
    )
    return sorted(reasons, key=lambda reason: not reason.re_encoded)
