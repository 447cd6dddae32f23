"""JSON data as YAML for people, which YAML 1.1 and YAML 1.2 readers read alike."""

import re
from typing import Any

import yaml

_WIDTH = 88
_TAG = "tag:yaml.org,2002:"
# Text that only YAML 1.2 takes for a number; PyYAML quotes for YAML 1.1 by itself.
_NUMBER = re.compile(r"[-+]?(\.?[0-9][0-9_]*\.?[0-9]*([eE][-+]?[0-9]+)?|0[ox]\w+)")
_SCALARS = yaml.representer.SafeRepresenter()


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)  # a list is indented under its key


def yaml_text(value: dict[str, Any]) -> str:
    node, _ = _node(value, 0, "")
    text: str = yaml.serialize(node, None, _Dumper, allow_unicode=True, width=_WIDTH)
    return text


def _node(value: Any, depth: int, key: str) -> tuple[yaml.Node, int]:
    """The node, and its width if it is written on one line."""
    room = _WIDTH - 2 * depth - len(key)
    if isinstance(value, dict):
        pairs = [(_scalar(k), *_node(v, depth + 1, k)) for k, v in value.items()]
        width = sum(len(k.value) + 4 + size for k, _, size in pairs)
        flow = depth > 2 and width <= room and key != "properties"
        flow = flow and not any(isinstance(v, dict) and v for v in value.values())
        node = yaml.MappingNode(
            f"{_TAG}map", [pair[:2] for pair in pairs], None, None, flow
        )
        return node, width if flow or not value else _WIDTH
    if isinstance(value, list):
        items = [_node(item, depth + 1, "") for item in value]
        width = sum(size + 2 for _, size in items)
        words = all(size <= 24 and isinstance(n, yaml.ScalarNode) for n, size in items)
        flow = words or width <= room
        return (
            yaml.SequenceNode(f"{_TAG}seq", [n for n, _ in items], None, None, flow),
            width,
        )
    scalar = _scalar(value)
    return scalar, _WIDTH if scalar.style == "|" else len(scalar.value) + 2


def _scalar(value: Any) -> yaml.ScalarNode:
    if not isinstance(value, str):
        plain = _SCALARS.represent_data(value)
        return yaml.ScalarNode(plain.tag, plain.value)
    style = None
    if not value.replace("\n", "").isprintable() or _NUMBER.fullmatch(value):
        style = '"'
    elif "\n" in value:
        style = "|" if value.strip() and not value.endswith("\n\n") else '"'
    elif value.startswith("#"):
        style = '"'
    return yaml.ScalarNode(f"{_TAG}str", value, style=style)
