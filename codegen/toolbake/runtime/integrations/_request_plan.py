"""The record of a tool's `http` key: where each argument goes in the request, and how.

The compiler decides all of it. A key that has its usual value is left out of the record.
"""

import re
from typing import Literal, NotRequired, TypeAlias, TypedDict

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
NOT_IN_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]|^[ \t]|[ \t]\Z")
NOT_A_FILENAME = re.compile(r"[/\\\x00-\x1f\x7f]|^\.{0,2}\Z")

Location: TypeAlias = Literal[
    "path", "query", "querystring", "header", "cookie", "body", "field"
]
"""`querystring` is the whole query, `body` the whole body, and `field` one key of the body."""

Style: TypeAlias = Literal[
    "simple",
    "label",
    "matrix",
    "form",
    "cookie",
    "spaceDelimited",
    "pipeDelimited",
    "tabDelimited",
    "deepObject",
]


class Encoding(TypedDict, total=False):
    """How one value is written. The words are OpenAPI's."""

    name: str
    """Its name in the request, if that is not the argument's."""
    style: Style
    """Left out, it is `simple` in a path or header, and `form` elsewhere."""
    explode: bool
    """Left out, it is true for the styles `form` and `cookie` alone."""
    allow_reserved: bool
    """In a query, `/`, `:` and their like are not escaped. In a path, only `/` is not."""
    content_type: str
    """The value is written as this media type, and not in a style."""
    file: bool
    """In a multipart body, the text is sent as a file."""
    filename: str
    """The file's name when the call gives none. Left out, it is the field's name."""
    filename_from: str
    """The key beside the file that holds its name, or a list of names for a list of files.
    That key is not sent."""
    base64: bool
    """The text is base64, and the bytes that it stands for are sent."""
    fields: dict[str, "Encoding"]
    """For a whole body that is a form: how its keys are written."""
    keys: list[str]
    """For an object that lists its keys and is silent on others: only these are sent."""
    default: object
    """For a path or header argument: what is sent when the call leaves it out."""


class RequestPlan(TypedDict):
    method: str
    path: str
    """Below the client's base URL. Each `{name}` is a path argument's name in the request."""
    arguments: dict[str, Location]
    encoding: NotRequired[dict[str, Encoding]]
    """By argument."""
    others: NotRequired[Literal["query", "field"]]
    """Where keys go that `additionalProperties` allows. Without it they are not sent."""
    content_type: NotRequired[str]
    """The body's media type. Without it the request has no body."""
    accept: NotRequired[str]
    response_headers: NotRequired[list[str]]
    """The reply's headers that the model reads, beside `Location` and `Link`."""
