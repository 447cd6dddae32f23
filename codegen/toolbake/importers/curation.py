"""What `--flatten`, `--hide` and `--effect` do to a source's tools.

The options are recorded and applied at each update, so they reach tools that arrive later.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

from ..diagnostics import Diagnostic, did_you_mean
from ..ir.http import WITHOUT_BODY
from ..runtime.core.policy import Effect
from .flattening import NotFlat, flattened, has_body
from .openapi.credentials import slot_name
from .selection import matches
from .source_tools import (
    Place,
    Schema,
    SourceTool,
    SourceTools,
    applied,
    list_of,
    mapping_of,
    shown,
    text_of,
    valid_default,
    with_properties,
    without,
)

EFFECTS: tuple[str, ...] = get_args(Effect)
EFFECT_RULE = f"^[^\\x00]+=({'|'.join(EFFECTS)})$"
_BEFORE_EFFECT = ("title", "description", "deprecated", "tags")


@dataclass(frozen=True)
class Curation:
    flatten: bool = False
    hide: Sequence[str] = ()
    effects: Sequence[str] = ()
    """Each is `PATTERN=EFFECT`. The last that matches a tool counts."""

    @classmethod
    def from_record(cls, record: Mapping[str, Any]) -> "Curation":
        hide, effects = (tuple(record.get(key, ())) for key in ("hide", "effects"))
        return cls(record.get("flatten", False), hide, effects)

    def record(self) -> dict[str, Any]:
        """Its keys in a spec's `source`."""
        own = {
            "flatten": self.flatten,
            "hide": [*self.hide],
            "effects": [*self.effects],
        }
        return {key: value for key, value in own.items() if value}

    def extended(self, later: "Curation") -> "Curation":
        """With `later`'s options too. A pattern that is given again has its new effect."""
        again = {rule.rpartition("=")[0] for rule in later.effects}
        kept = [rule for rule in self.effects if rule.rpartition("=")[0] not in again]
        return Curation(
            self.flatten or later.flatten,
            tuple(dict.fromkeys([*self.hide, *later.hide])),
            (*kept, *later.effects),
        )


def curated(source: SourceTools, curation: Curation) -> SourceTools:
    """A warning names each option that changes no tool."""
    tools, notes = list(source.tools), list(source.notes)
    if curation.flatten:
        if not any(has_body(tool.entry) for tool in tools):
            fix = "it is for the operations of an API description"
            notes.append(_unmatched("--flatten found no request body", fix))
        tools = [_flat(tool) if has_body(tool.entry) else tool for tool in tools]
    if curation.hide:
        hider = _Hider(curation.hide)
        tools = [hider.tool(tool) for tool in tools]
        notes += _unused("--hide", hider.unused, "parameter", hider.names)
    if curation.effects:
        rules = [rule.rpartition("=")[::2] for rule in curation.effects]
        labels = [label for tool in tools for label in _labels(tool)]
        unused = [p for p, _ in rules if not any(matches(each, p) for each in labels)]
        notes += _unused("--effect", unused, "tool", labels)
        tools = [_with_effect(tool, rules) for tool in tools]
    return replace(source, tools=tuple(tools), notes=tuple(notes))


def _unmatched(message: str, fix: str) -> Diagnostic:
    return Diagnostic("import-unmatched", message, None, fix, "warning")


def _unused(
    option: str, patterns: Iterable[str], noun: str, known: Iterable[str]
) -> Iterator[Diagnostic]:
    for pattern in patterns:
        fix = did_you_mean(
            pattern, sorted(known), "it is kept for tools that arrive later"
        )
        yield _unmatched(f"{option} {shown(pattern)} matches no {noun}", fix)


def _flat(tool: SourceTool) -> SourceTool:
    place = Place(tool.mark, list(tool.notes))
    # What the reader found wrong in a type still counts once its fields have moved out.
    schema = tool.entry["parameters"]["properties"][tool.entry["http"]["body"]]
    types = [node["$ref"] for node in applied(schema) if "$ref" in node]
    try:
        entry = flattened(tool.entry, lambda definition: definition.schema)
    except NotFlat as reason:
        message = f"{shown(tool.name)} keeps its argument {shown(tool.entry['http']['body'])}, a body that {reason}"
        note = Diagnostic("import-not-flat", message, tool.mark, "", "note", tool.name)
        return replace(tool, notes=(*tool.notes, note))
    before = tool.entry["parameters"]["properties"]
    for name, encoding in entry["http"].get("encoding", {}).items():
        if "name" in encoding and name not in before:
            clash = f"two parameters are called {shown(encoding['name'])}"
            place.say(
                "import-renamed", f"{clash}; the one in the body is {shown(name)}"
            )
    notes = (*place.notes, *(note for each in types for note in each.notes))
    return replace(tool, entry=entry, notes=notes)


def _labels(tool: SourceTool) -> list[str]:
    """Its name, and a route such as `POST /flows/filter`."""
    http = tool.entry.get("http")
    return [tool.name, *([f"{http['method']} {http['path']}"] if http else [])]


def _with_effect(tool: SourceTool, rules: list[tuple[str, str]]) -> SourceTool:
    labels = _labels(tool)
    given = [e for p, e in rules if any(matches(label, p) for label in labels)]
    if not given:
        return tool
    head = {key: value for key, value in tool.entry.items() if key in _BEFORE_EFFECT}
    entry = head | {"effect": given[-1]} | without(tool.entry, ["effect"])
    notes = tuple(note for note in tool.notes if note.id != "import-effect")
    return replace(tool, entry=entry, notes=notes)


class _Hider:
    """Hides arguments, and the fields of a body, by their names in the spec or in the request."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        self.unused = dict.fromkeys(patterns)
        self.names: set[str] = set()

    def tool(self, tool: SourceTool) -> SourceTool:
        if "parameters" not in tool.entry:
            return tool
        place, http = Place(tool.mark, list(tool.notes)), mapping_of(tool.entry, "http")
        parameters, hidden = self._object(tool.entry["parameters"], http, place)
        if has_body(tool.entry) and http["body"] not in hidden:
            fields = parameters["properties"]
            body, _ = self._object(fields[http["body"]], {"method": "POST"}, place)
            parameters = parameters | {"properties": fields | {http["body"]: body}}
        entry = tool.entry | {"parameters": parameters}
        if examples := list_of(entry, "examples"):
            entry["examples"] = [
                without(call, hidden) if isinstance(call, dict) else call
                for call in examples
            ]
        return replace(tool, entry=entry, notes=tuple(place.notes))

    def _object(self, schema: Any, http: Schema, place: Place) -> tuple[Any, set[str]]:
        """The schema with its matching properties hidden, and their names."""
        nodes = list(applied(schema))
        listed = {name for node in nodes for name in node.get("properties", ())}
        required = {name for node in nodes for name in node.get("required", ())}
        hidden = {name for name in listed if self._matches(name, http)}
        self.names |= listed

        def change(name: str, field: Any) -> Schema:
            field = field if isinstance(field, dict) else {}
            if any("valueFrom" in node for node in applied(field)):
                return {name: field}
            if name in required:
                return {name: _filled(name, field, place)}
            return {name: _optional(field, _is_in_body(name, http))}

        return with_properties(schema, hidden, change), hidden

    def _matches(self, name: str, http: Schema) -> bool:
        sent = text_of(mapping_of(mapping_of(http, "encoding"), name), "name") or name
        is_header = name in http.get("header", ())
        found = [
            pattern
            for pattern in self._patterns
            if matches(name, pattern)
            or matches(sent, pattern)
            or (is_header and matches(sent.lower(), pattern.lower()))
        ]
        for pattern in found:
            self.unused.pop(pattern, None)
        return bool(found)


def _is_in_body(name: str, http: Schema) -> bool:
    if "body" in http:
        return name == http["body"] or name in list_of(http, "body")
    elsewhere = (name in http.get(key, ()) for key in ("query", "header", "cookie"))
    return http.get("method", "GET") not in WITHOUT_BODY and not any(elsewhere)


def _optional(field: Schema, is_in_body: bool) -> Schema:
    """A hidden field is sent with its default. In a PATCH's body, that would undo a setting."""
    if is_in_body:
        field = without(field, ["default"])
        if any("default" in node for node in applied(field)):
            field = {key: field[key] for key in field if key == "description"}
    return field | {"hidden": True}


def _filled(name: str, field: Schema, place: Place) -> Schema:
    """A required one takes its default or its only value, or else the host's."""
    only = [field["const"]] if "const" in field else field.get("enum", ())
    values = valid_default(field) or (only if len(only) == 1 else ())
    if values and values[0] is not None:
        return field | {"default": values[0], "hidden": True}
    slot = slot_name(name)
    message = f"{shown(name)} is hidden and required, so the host supplies it"
    place.say("import-host-value", message, f"give it with toolbox.given({slot}=...)")
    return without(field, ["default"]) | {"valueFrom": slot}
