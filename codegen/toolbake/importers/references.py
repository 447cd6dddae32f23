"""Writing a `$ref`, and finding what one names inside one document. Nothing is fetched."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from ..jsonschema.keywords import BY_NAME, IN_LIST, SINGLE
from .source_tools import Place, shown, text_of

DEFS = "#/$defs/"

_MAPS = {*BY_NAME, "definitions", "dependencies"}
_HOLDERS = {*IN_LIST, *SINGLE, "additionalItems"}
_STRUCTURE = {*_MAPS, *_HOLDERS, "schema", "schemas", "content"}
_SUFFIX = re.compile(r"\.(json|ya?ml)$")


def type_named(schema: Any) -> str:
    """The name "Order" for `{$ref: "#/$defs/Order"}`, and "" for any other schema."""
    reference = text_of(schema, "$ref")
    return reference[len(DEFS) :] if reference.startswith(DEFS) else ""


def pointer_to(name: str, within: str) -> str:
    """The reference to a member: `a/b` within `#/definitions` gives `#/definitions/a~1b`."""
    return f"{within}/{quote(name.replace('~', '~0').replace('/', '~1'))}"


class Referent(NamedTuple):
    value: Any
    name: str  # the last step that names something; empty for the document itself


class Dangling(LookupError):
    """A reference has no target. The text says why, and follows "the reference"."""

    def __init__(
        self, why: str, fix: str = "put its target in the source itself"
    ) -> None:
        super().__init__(why)
        self.fix = fix

    def report(self, reference: str, place: Place) -> None:
        message = f"the reference {shown(reference)} {self}"
        place.say("import-bad-reference", message, self.fix)


class References:
    """Resolves references in `document`, knowing each `$id` and anchor below `roots`."""

    def __init__(
        self, document: Any, roots: Iterable[Any], id_key: str = "$id"
    ) -> None:
        self._resources: dict[str, Any] = {"": document}
        self._anchors: dict[tuple[str, str], Any] = {}
        self._bases: dict[int, str] = {}
        self._index(roots, "", id_key)

    def _index(self, roots: Iterable[Any], base: str, id_key: str = "$id") -> None:
        todo = [(root, base) for root in roots]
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
        base, fragment = self._locate(holder, reference)
        if fragment and not fragment.startswith("/"):
            if (base, fragment) not in self._anchors:
                raise Dangling("names no anchor")
            return Referent(self._anchors[base, fragment], fragment)
        node = self._resources[base]
        name = _SUFFIX.sub("", reference.partition("#")[0].rpartition("/")[2])
        expects_name = False
        for step in fragment.split("/")[1:]:
            step = step.replace("~1", "/").replace("~0", "~")
            if isinstance(node, dict) and step not in node:
                node = self._inlined(node)
            if isinstance(node, dict) and step in node:
                node = node[step]
                name = step if expects_name or step not in _STRUCTURE else name
                expects_name = not expects_name and (step in _MAPS or step == "schemas")
            elif isinstance(node, list) and _is_index(step, len(node)):
                node = node[int(step)]
            else:
                raise Dangling("leads nowhere")
        return Referent(node, name)

    def follow_quietly(self, node: Any) -> Referent | None:
        """The target of the node's `$ref`, if any. A fault is reported when the schema is read."""
        try:
            reference = text_of(node, "$ref")
            return self.follow(node, reference) if reference else None
        except Dangling:
            return None

    def _locate(self, holder: Any, reference: str) -> tuple[str, str]:
        """The resource that a reference names, and the fragment within it."""
        base, fragment = _split(self._bases.get(id(holder), ""), reference)
        if base not in self._resources:
            raise Dangling("names another document")
        return base, fragment

    def _inlined(self, node: dict[str, Any]) -> Any:
        """What a pointer passes through, where it meets a mapping that lacks its next step."""
        return node


def _is_index(step: str, length: int) -> bool:
    return bool(re.fullmatch(r"0|[1-9][0-9]{0,8}", step)) and int(step) < length


@lru_cache(maxsize=4096)
def _split(base: str, reference: str) -> tuple[str, str]:
    address, _, fragment = reference.partition("#")
    try:
        return urljoin(base, address), unquote(fragment)
    except ValueError:  # no URL, so it can only match itself
        return address, unquote(fragment)
