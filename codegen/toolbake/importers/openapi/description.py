"""One API description, with what reading any of its operations needs."""

import re
from typing import Any

from ...diagnostics import Diagnostic, Failure
from ..references import Dangling
from ..schema import Reader
from ..source_tools import Place, mapping_of, shown, text_of
from ..upgrade import Flavour, Schema
from .discriminators import Discriminators
from .files import FileReferences
from .swagger import upgrade_schemas


class Description:
    """`place` is the whole file, whose path is `place.mark.file`."""

    def __init__(self, document: dict[str, Any], place: Place) -> None:
        self.document = document
        self.is_swagger = _major_version(document, place) == "2"
        prepare = upgrade_schemas if self.is_swagger else lambda _: None
        prepare(document)
        self._references = FileReferences(document, place.mark.file, prepare)
        if self.is_swagger:
            pointer, schemas = "#/definitions", self.section(
                document, "definitions", place
            )
            schemes = self.section(document, "securityDefinitions", place)
        else:
            components = self.section(document, "components", place)
            pointer = "#/components/schemas"
            schemas = self.section(components, "schemas", place)
            schemes = self.section(components, "securitySchemes", place)
        unreported = place._replace(
            notes=[]
        )  # a scheme that is not found costs no tool
        self.security_schemes = [self.resolved(s, unreported) for s in schemes.values()]
        rewrite = Discriminators(self._references, schemas, pointer).rewrite
        self.requests, self.responses = (
            Reader(
                self._references, Flavour(nullable=True, unsent=unsent), side, rewrite
            )
            for unsent, side in (("readOnly", "request"), ("writeOnly", "response"))
        )

    def section(self, holder: Any, key: str, place: Place) -> Schema:
        """The mapping under `key`, which may be kept in another file. Empty if there is none."""
        if not isinstance(holder, dict) or holder.get(key) in (None, []):
            return {}
        return self.resolved(holder[key], place.at(holder, key))

    def resolved(self, node: Any, place: Place) -> Schema:
        """Follow `$ref`s to a mapping that is no schema. Keys beside a `$ref` win."""
        seen: set[int] = set()
        beside: Schema = {}
        while reference := text_of(node, "$ref"):
            try:
                if id(node) in seen:
                    raise Dangling("leads in a circle")
                seen.add(id(node))
                beside = {k: v for k, v in node.items() if k != "$ref"} | beside
                node = self._references.follow(node, reference).value
            except Dangling as problem:
                problem.report(reference, place)
                return beside
        if not isinstance(node, dict):
            place.say("import-bad-tool", f"a mapping is needed, not {shown(node)}")
            return {}
        return node | beside if beside else node


def _major_version(document: dict[str, Any], place: Place) -> str:
    key = "openapi" if "openapi" in document else "swagger"
    if match := re.match(r"([23])(\.|$)", str(document[key])):
        return match[1]
    message = f"OpenAPI version {shown(document[key])} cannot be read"
    fix = "convert it to Swagger 2.0 or OpenAPI 3 first"
    raise Failure(
        Diagnostic("import-bad-source", message, place.at(document, key).mark, fix)
    )


def server_addresses(holder: Schema) -> list[str]:
    """The addresses that a description, a path or an operation names, in either version."""
    servers = holder.get("servers")
    if isinstance(servers, list):
        return [url for server in servers if (url := _server_url(server))]
    host, root = text_of(holder, "host"), text_of(holder, "basePath").rstrip("/")
    return [f"{host and f'https://{host}'}{root}"] if host or root else []


def _server_url(server: Any) -> str:
    url = text_of(server, "url")
    for name, variable in mapping_of(server, "variables").items():
        url = url.replace(f"{{{name}}}", text_of(variable, "default") or f"{{{name}}}")
    return re.sub(r"(?<=//)[^/]*@|\?.*", "", url)  # a login or a query may hold a key
