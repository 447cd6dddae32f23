"""Following references into the files beside a description.

Only JSON and YAML files in the description's own folder, or below it, are read. A link that
leads out of it is refused. If the description was fetched, its folder is that of its URL.
"""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from ...diagnostics import Failure
from ...documents import MAX_BYTES, read_document
from ..fetching import MARK, Site
from ..references import Dangling, References
from ..source_tools import mapping_of, text_of

_IS_URL = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:|//")
_SUFFIXES = (".json", ".yaml", ".yml")
_DATA = ("example", "const", "enum", "value", "dataValue")
_BY_NAME = ("properties", "schemas", "definitions", "$defs")
_COPY_IT = (
    "copy its target into the description's folder, and refer to it by a relative path"
)


class FileReferences(References):
    """`prepare` is called on each further file's content, before it is used.

    With a `site`, no file of this machine is read, and `path` only names files in messages.
    """

    def __init__(
        self,
        document: Any,
        path: str,
        prepare: Callable[[Any], None],
        site: Site | None,
    ) -> None:
        schemas = mapping_of(mapping_of(document, "components"), "schemas")
        super().__init__(document, schemas.values())
        self._folder = Path(path).parent
        self._real_folder = self._folder.resolve()
        self._prepare, self._site = prepare, site
        self._own_url = text_of(document, "$self").partition("#")[0]
        self._addresses: dict[str, str | Dangling] = {Path(path).name: ""}
        if site:
            self._addresses = {site.file_name: ""}
        self._by_real_path = {} if site else {Path(path).resolve(): ""}
        self._bytes_left = MAX_BYTES
        self._is_inlining = False

    def _locate(self, holder: Any, reference: str) -> tuple[str, str]:
        address, _, fragment = reference.partition("#")
        try:
            return super()._locate(holder, reference)
        except Dangling:
            pass
        if self._own_url and address == self._own_url:
            return "", unquote(fragment)
        if "/" in self._own_url:  # files beside it there are beside it here
            address = address.removeprefix(posixpath.dirname(self._own_url) + "/")
        if self._site:
            address = self._site.relative(address)
        if _IS_URL.match(address):
            raise Dangling("is a URL, and nothing is fetched", _COPY_IT)
        path = posixpath.normpath(unquote(address))
        if path not in self._addresses:
            try:
                self._addresses[path] = self._load(path)
            except Dangling as problem:
                self._addresses[path] = problem
        if isinstance(outcome := self._addresses[path], Dangling):
            raise outcome
        return outcome, unquote(fragment)

    def _inlined(self, node: dict[str, Any]) -> Any:
        """Many descriptions write `schemas: {$ref: schemas.yaml}`, and point through it."""
        if self._is_inlining or not (reference := text_of(node, "$ref")):
            return node
        self._is_inlining = True  # once only, so that no circle is followed
        try:
            return self.follow(node, reference).value
        finally:
            self._is_inlining = False

    def _load(self, path: str) -> str:
        """Read a file, and give the name of its resource."""
        file = self._folder / path
        try:
            real = Path(os.path.realpath(file))
            if real in self._by_real_path:
                return self._by_real_path[real]
            document = read_document(self._read(real), os.path.normpath(file))
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", None) or "it is no file name"
            raise Dangling(
                f"names a file that cannot be read: {why}", "check the path"
            ) from None
        except Failure as failure:
            cause = failure.diagnostics[0]
            where = "" if cause.mark == MARK else f"{cause.mark}: "
            why = f"names a file that cannot be read: {where}{cause.message}"
            raise Dangling(why, cause.fix) from None
        self._prepare(document)
        name = self._by_real_path[real] = quote(path)
        self._add(name, document)
        return name

    def _read(self, real: Path) -> bytes:
        if not real.is_relative_to(self._real_folder):
            raise Dangling("leads out of the description's folder", _COPY_IT)
        if real.suffix.lower() not in _SUFFIXES:
            raise Dangling("names no .json, .yaml or .yml file", "rename the file")
        if self._site:
            path = real.relative_to(self._real_folder).as_posix()
            content = self._site.file(path, self._bytes_left)
            self._bytes_left -= len(content)
            return content
        if not real.is_file():
            raise Dangling("names a file that does not exist", "check the path")
        if (size := real.stat().st_size) > self._bytes_left:
            why = f"takes the description's files past {MAX_BYTES >> 20} MiB"
            raise Dangling(why, "import fewer operations, with --tag")
        self._bytes_left -= size
        return real.read_bytes()

    def _add(self, name: str, document: Any) -> None:
        """Restate the file's references from the description's folder.

        In `types/pet.yaml`, `#/Tag` becomes `types/pet.yaml#/Tag`. A schema then means the
        same wherever a copy of it is put.
        """
        self._resources[name] = document
        for node in mappings(document):
            if isinstance(node.get("$id"), str):
                self._resources.setdefault(node["$id"].partition("#")[0], node)
            if isinstance(node.get("$anchor"), str):
                self._anchors.setdefault((name, node["$anchor"]), node)
            if isinstance(node.get("$ref"), str):
                node["$ref"] = _rebased(node["$ref"], name)
            targets = mapping_of(mapping_of(node, "discriminator"), "mapping")
            for tag, target in targets.items():
                if isinstance(target, str) and re.search(
                    r"[#/]|\.(json|ya?ml)$", target
                ):
                    targets[tag] = _rebased(target, name)


def _rebased(reference: str, file: str) -> str:
    address, mark, fragment = reference.partition("#")
    if _IS_URL.match(address):
        return reference
    beside = posixpath.join(posixpath.dirname(file), address) if address else file
    return f"{posixpath.normpath(beside)}{mark}{fragment}"


def mappings(document: Any) -> Iterator[dict[str, Any]]:
    """Each mapping of a document once, but for those in examples and constants."""
    todo, seen = [(document, False)], set()
    while todo:
        node, has_names = todo.pop()
        if not isinstance(node, dict | list) or id(node) in seen:
            continue
        seen.add(id(node))
        if isinstance(node, list):
            todo += [(item, False) for item in node]
            continue
        yield node
        todo += [
            (value, not has_names and key in _BY_NAME)
            for key, value in node.items()
            if has_names or key not in _DATA or node is document
        ]
