"""Reads a YAML or JSON file as JSON data that knows its positions, and writes YAML.

Nothing here knows of JSON Schema or of tools.
"""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from ..diagnostics import Diagnostic, Mark
from ..text import decode_text
from .json_reader import read_json
from .marked import MAX_BYTES, Map, Seq, too_large
from .spans import Spans
from .yaml_reader import read_yaml

__all__ = [
    "MAX_BYTES",
    "Map",
    "Seq",
    "TextFile",
    "plain",
    "read_document",
    "read_spans",
]


def read_document(
    data: bytes, file: str, warnings: list[Diagnostic] | None = None
) -> Any:
    """Mappings are `Map` and lists are `Seq`; an empty file is None. Raises Failure."""
    if len(data) > MAX_BYTES:
        raise too_large(f"the file is over {MAX_BYTES >> 20} MiB", Mark(file))
    return (read_json if file.lower().endswith(".json") else read_yaml)(
        data, file, warnings
    )


def read_spans(text: str, file: str) -> tuple[Any, Spans]:
    """A YAML text's data, and where each value and comment starts and ends. Raises Failure."""
    spans = Spans(text)
    return read_yaml(text.encode(), file, spans=spans), spans


def plain(value: Any) -> Any:
    """A copy in plain dicts and lists."""
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [plain(member) for member in value]
    return value


class TextFile(NamedTuple):
    """A user's text with "\\n" line ends, and how to save it as it was saved before."""

    text: str = ""
    encoding: str = "utf-8"
    line_end: str = "\n"

    @classmethod
    def read(cls, path: Path) -> "TextFile":
        data = path.read_bytes()
        text = decode_text(data, "replace")
        line_end = "\r\n" if "\r\n" in text else "\n"
        return cls(re.sub("\r\n?", "\n", text), json.detect_encoding(data), line_end)

    def encoded(self, new_text: str) -> bytes:
        return new_text.replace("\n", self.line_end).encode(self.encoding)
