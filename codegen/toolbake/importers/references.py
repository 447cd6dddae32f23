"""Finding what a `$ref` names, inside one document. Nothing is ever fetched."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin

from ..jsonschema.keywords import BY_NAME, IN_LIST, SINGLE
from .source_tools import Place, shown

_MAPS = {*BY_NAME, "definitions", "dependencies"}
_HOLDERS = {*IN_LIST, *SINGLE, "additionalItems"}
_STRUCTURE = {*_MAPS, *_HOLDERS, "schema", "schemas", "content"}


class Referent(NamedTuple):
    value: Any
    name: str  # the last step that names something; empty for the document itself


class Dangling(LookupError):
    """A reference has no target. The text says why, and follows "the reference"."""

    def report(self, reference: str, place: Place) -> None:
        message = f"the reference {shown(reference)} {self}"
        place.say(
            "import-bad-reference", message, "put its target in the source itself"
        )


class References:
    """Resolves references in `document`, knowing each `$id` and anchor below `roots`."""

    def __init__(
        self, document: Any, roots: Iterable[Any], id_key: str = "$id"
    ) -> None:
        self._resources = {"": document}
        self._anchors: dict[tuple[str, str], Any] = {}
        self._bases: dict[int, str] = {}
        todo = [(root, "") for root in roots]
        while todo:
            node, base = todo.pop()
            if isinstance(node, list):
                todo += [(item, base) for item in node]
            elif isinstance(node, dict):
                base = self._register(node, base, id_key)
                for key, value in node.items():
                    if key in _MAPS and isinstance(value, dict):
                        todo.append((list(value.values()), base))
                    elif key in _HOLDERS:
                        todo.append((value, base))

    def _register(self, node: dict[str, Any], base: str, id_key: str) -> str:
        anchors = [node.get("$anchor"), node.get("$dynamicAnchor")]
        if isinstance(node.get(id_key), str):
            base, fragment = _split(base, node[id_key])
            self._resources.setdefault(base, node)
            anchors.append(fragment)
        for anchor in anchors:
            if anchor and isinstance(anchor, str):
                self._anchors.setdefault((base, anchor), node)
        self._bases[id(node)] = base
        return base

    def follow(self, holder: Any, reference: str) -> Referent:
        """The target of `reference`, which is the `$ref` of the mapping `holder`."""
        base, fragment = _split(self._bases.get(id(holder), ""), reference)
        if base not in self._resources:
            raise Dangling("names another document")
        if fragment and not fragment.startswith("/"):
            if (base, fragment) not in self._anchors:
                raise Dangling("names no anchor")
            return Referent(self._anchors[base, fragment], fragment)
        node = self._resources[base]
        name = reference.partition("#")[0].rpartition("/")[2].removesuffix(".json")
        expects_name = False
        for step in fragment.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(node, dict) and step in node:
                node = node[step]
                name = step if expects_name or step not in _STRUCTURE else name
                expects_name = not expects_name and (step in _MAPS or step == "schemas")
            elif isinstance(node, list) and _is_index(step, len(node)):
                node = node[int(step)]
            else:
                raise Dangling("leads nowhere")
        return Referent(node, name)


def _is_index(step: str, length: int) -> bool:
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", step)) and int(step) < length


def _split(base: str, reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    try:
        return urljoin(base, address), unquote(fragment)
    except ValueError:  # no URL, so it can only match itself
        return address, unquote(fragment)
