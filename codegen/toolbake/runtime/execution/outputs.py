"""A handler's value as a result, and as the text that a cache keeps."""

import json
from base64 import b64decode, b64encode
from typing import Any, TypeAlias

from ..calls import Call, Image, Result
from .catalogue import Entry
from .shorten import text_for_model

Output: TypeAlias = tuple[Any, Any, tuple[Image, ...]]
"""A value, the JSON data of all in it but its images, and its images."""


def result_of(entry: Entry, call: Call, output: Output, attempts: int = 0) -> Result:
    value, data, images = output
    if images and not data:
        content = f"[images attached: {len(images)}]"
    else:
        content = text_for_model(data, entry.policy.max_result_tokens)
    return Result(call, "ok", content, value, attempts, images)


def _split(value: Any) -> tuple[Any, tuple[Image, ...]]:
    if isinstance(value, Image):
        return None, (value,)
    if isinstance(value, (list, tuple)) and any(isinstance(v, Image) for v in value):
        images = tuple(item for item in value if isinstance(item, Image))
        return [item for item in value if not isinstance(item, Image)], images
    return value, ()


def output_of(entry: Entry, value: Any) -> Output:
    """Raises if the value is not JSON data, or not what `returns` promises."""
    rest, images = _split(value)
    for image in images:
        if not isinstance(image.data, bytes):
            raise TypeError(f"an Image holds bytes, not {type(image.data).__name__}")
    return value, entry.tool._result_data(rest), images


def packed(output: Output) -> str:
    """Version 1 of a cache entry. It is JSON, so reading one runs no code."""
    value, data, images = output
    entry = {
        "data": data,
        "typed": _split(value)[0] != data,
        "images": [[b64encode(i.data).decode(), i.media_type] for i in images],
    }
    return json.dumps(entry, separators=(",", ":"))


def unpacked(entry: Entry, text: str) -> Output:
    """A value of the caller's own, checked again: `returns` may have changed since."""
    stored = json.loads(text)
    value = data = stored["data"]
    if entry.tool._returns is not None:
        typed = entry.tool._returns.check(data)
        value = typed if stored["typed"] else data
    images = tuple(Image(b64decode(raw), kind) for raw, kind in stored["images"])
    if images:
        value = images[0] if data is None else [*value, *images]
    return value, data, images
