"""MCP's `tools/call`, from the server's side: one call in, one result out."""

from __future__ import annotations

from base64 import b64encode
from hashlib import sha256

from ...core.calls import Attachment, Image, Result, StructuredResult
from .data import MalformedData, Object, as_object, get
from .wire import Turn, Usage, Wire, base64_of, object_call


class Mcp(Wire):
    api = "MCP"
    shape = "mcp"

    def takes_image(self, image: Image, model: str) -> bool:
        return True

    def _read(self, reply: Object) -> Turn:
        """Takes the JSON-RPC request, or only its `params`."""
        if reply.get("method", "tools/call") != "tools/call":
            raise MalformedData("it is not a tools/call request")
        params = get(reply, "params", dict, True) if "method" in reply else reply
        call = object_call(params, "arguments", "id")
        return Turn([], [call], "", "whole", "", Usage())

    def _results(self, results: list[Result], model: str) -> list[Object]:
        return [_result(result) for result in results]


def _result(result: Result) -> Object:
    ok, value = result.status == "ok", result.value
    items = value if isinstance(value, list | tuple) else [value]
    attachments = [item for item in items if ok and isinstance(item, Attachment)]
    blocks = [*map(_image, result.images), *map(_attachment, attachments)]
    if isinstance(result, StructuredResult):
        data = result.structured
    else:
        data = as_object(result.content)
    return {
        "content": [{"type": "text", "text": result.content}, *blocks],
        **({} if data is None or not ok else {"structuredContent": data}),
        "isError": not ok,
    }


def _image(image: Image) -> Object:
    return {"type": "image", "data": base64_of(image), "mimeType": image.media_type}


def _attachment(attachment: Attachment) -> Object:
    """Audio, a link or an embedded resource. One with no `uri` is named by its digest."""
    data, media_type, uri = attachment.data, attachment.media_type, attachment.uri
    typed = {"mimeType": media_type} if media_type else {}
    if data is None:
        name = str(uri).rstrip("/").rpartition("/")[2]
        return {"type": "resource_link", "uri": uri, "name": name, **typed}
    if isinstance(data, str):
        body, data = {"text": data}, data.encode(errors="replace")
    elif uri is None and str(media_type).startswith("audio/"):
        return {"type": "audio", "data": b64encode(data).decode(), **typed}
    else:
        body = {"blob": b64encode(data).decode()}
    uri = uri or f"urn:sha256:{sha256(data).hexdigest()}"
    return {"type": "resource", "resource": {"uri": uri, **typed, **body}}


WIRES = {"mcp": Mcp()}
