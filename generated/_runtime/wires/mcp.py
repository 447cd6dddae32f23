"""MCP's `tools/call`, from the server's side: one call in, one result out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..calls import Result
from .data import MalformedData, Object, as_object, at
from .turn import Turn, Usage
from .wire import Wire, base64_of, object_call


@dataclass(frozen=True, slots=True)
class Structured(Result):
    """The result of a tool with `returns`, with its value in the shape of `outputSchema`."""

    _whole: Any = field(default=None, repr=False)


class _AnyType:
    def __contains__(self, media_type: object) -> bool:
        return True


class Mcp(Wire):
    api = "MCP"
    image_types = _AnyType()

    def _read(self, reply: Object) -> Turn:
        """Takes the JSON-RPC request, or only its `params`."""
        if reply.get("method", "tools/call") != "tools/call":
            raise MalformedData("it is not a tools/call request")
        params = at(reply, "params", dict, True) if "method" in reply else reply
        return Turn(
            [], [object_call(params, "arguments", "id")], "", "whole", "", Usage()
        )

    def _results(self, results: list[Result], model: str) -> list[Object]:
        return [_result(result) for result in results]


def _result(result: Result) -> Object:
    images = [
        {"type": "image", "data": base64_of(image), "mimeType": image.media_type}
        for image in result.images
    ]
    ok = result.status == "ok"
    if isinstance(result, Structured):
        data = result._whole
    else:
        data = as_object(result.content)
    return {
        "content": [{"type": "text", "text": result.content}, *images],
        **({} if data is None or not ok else {"structuredContent": data}),
        "isError": not ok,
    }


WIRES = {"mcp": Mcp()}
