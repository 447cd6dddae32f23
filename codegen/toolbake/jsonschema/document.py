"""A YAML or JSON file as JSON data that knows its positions."""

from typing import Any

from ..diagnostics import Diagnostic
from .json_reader import read_json
from .marked import MAX_BYTES, Map, Mark, Seq, too_large
from .yaml_reader import read_yaml

__all__ = ["Map", "Seq", "plain", "read_document"]


def read_document(
    data: bytes, file: str, warnings: list[Diagnostic] | None = None
) -> Any:
    """Mappings are `Map` and lists are `Seq`; an empty file is None. Raises Failure."""
    if len(data) > MAX_BYTES:
        raise too_large(f"the file is over {MAX_BYTES >> 20} MiB", Mark(file))
    return (read_json if file.lower().endswith(".json") else read_yaml)(
        data, file, warnings
    )


def plain(value: Any) -> Any:
    """A copy in plain dicts and lists."""
    if isinstance(value, dict):
        return {key: plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [plain(member) for member in value]
    return value
