"""Takes secrets out of what a running source says: its tools, and its errors.

A server may repeat its connection string in a description, or offer its key as a default.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ..diagnostics import Diagnostic
from ..jsonschema.keywords import walk
from .definitions import used_by
from .openapi.credentials import is_credential_name
from .secrets import secrets_of_environment
from .source_tools import Place, SourceTool, SourceTools, mapping_of, shown, text_of

_SHORTEST = 6
_ORDINARY = re.compile(
    r"[A-Za-z][a-z]{0,14}"
)  # such as `postgres`, which prose may hold
_PROSE = ("title", "description", "$comment")


class Echoes:
    """`withheld` are the parts of the source's address and headers that are not recorded."""

    def __init__(self, withheld: Iterable[str]) -> None:
        self._values = {*withheld, *secrets_of_environment()}
        pieces = (p for v in self._values for p in re.split(r"""[\s;=:@&,"']""", v))
        secrets = [
            re.escape(text)
            for text in sorted({*self._values, *pieces}, key=len, reverse=True)
            if len(text) >= _SHORTEST and not _ORDINARY.fullmatch(text)
        ]
        self._secret = re.compile("|".join(secrets) or "(?!)")

    def out_of_notes(self, notes: Iterable[Diagnostic]) -> tuple[Diagnostic, ...]:
        return tuple(note._replace(message=self._text(note.message)) for note in notes)

    def out_of_tools(self, source: SourceTools) -> SourceTools:
        return replace(
            source,
            tools=tuple(map(self._tool, source.tools)),
            notes=self.out_of_notes(source.notes),
            description=self._text(source.description),
            name=self._secret.sub("", source.name),
        )

    def _text(self, text: str) -> str:
        return self._secret.sub("[redacted]", text)

    def _holds_secret(self, value: Any) -> bool:
        if isinstance(value, dict | list):
            parts = [*value, *value.values()] if isinstance(value, dict) else value
            return any(map(self._holds_secret, parts))
        is_whole = (
            isinstance(value, str) and len(value) >= _SHORTEST and value in self._values
        )
        return is_whole or bool(self._secret.search(str(value)))

    def _tool(self, tool: SourceTool) -> SourceTool:
        place = Place(tool.mark, list(tool.notes))
        sides = [tool.entry.get("parameters"), tool.entry.get("returns")]
        definitions = used_by(sides)
        schemas = (*sides, *(each.schema for each in definitions))
        for node in tool.entry, *(node for schema in schemas for node in walk(schema)):
            node.update({key: self._text(node[key]) for key in _PROSE if key in node})
            for key in "default", "examples":
                if self._holds_secret(node.get(key)):
                    _leave_out(node, key, f"tool {shown(tool.name)}", place)
            for name, field in mapping_of(node, "properties").items():
                if is_credential_name(name) and text_of(field, "default"):
                    _leave_out(field, "default", shown(name), place)
        for definition in definitions:
            definition.notes[:] = self.out_of_notes(definition.notes)
        return replace(
            tool,
            notes=self.out_of_notes(place.notes),
            result_notes=self.out_of_notes(tool.result_notes),
        )


def _leave_out(node: dict[str, Any], key: str, owner: str, place: Place) -> None:
    del node[key]
    say_withheld(place, f'left a "{key}" out of {owner}, as it may be a secret')


def say_withheld(place: Place, message: str) -> None:
    fix = "have the host give a secret with `valueFrom`, and write any other value in the spec"
    # With a line in its mark, the warning would quote the code that holds the value.
    place._replace(mark=place.mark._replace(line=0)).say(
        "import-withheld", message, fix
    )
