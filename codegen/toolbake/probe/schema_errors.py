"""What in one tool's schema an endpoint refused, and the config that avoids it."""

import json
import re
from collections.abc import Collection

from pydantic.alias_generators import to_snake

from ..diagnostics import Diagnostic
from ..jsonschema.keywords import walk, words
from ..lower.dialect import ESSENTIAL_KEYWORDS, EVERY_KEYWORD
from .exchange import Channel, Reply
from .http_errors import status_text
from .package import OfferedTool
from .routes import config_table

_UNIONS = words("anyOf oneOf allOf")
_DROPPABLE = (EVERY_KEYWORD | {"nullable"}) - ESSENTIAL_KEYWORDS
# These count only in quotes, as an error may use them as plain English.
_COMMON_WORDS = words("not if then else contains default format title")
_ROOT = r"top.level|\broot\b|must (be|have).{0,30}\bobject\b"


def schema_error(channel: Channel, tool: OfferedTool, reply: Reply) -> Diagnostic:
    error = reply.error[:20_000].replace(tool.name, "")
    used = {key for node in walk(tool.schema) for key in node} & _DROPPABLE
    named = {keyword for keyword in used if _names(error, keyword)}
    at_root = tool.schema.keys() & (_UNIONS | named)

    def problem(id: str, part: str, fix: str) -> Diagnostic:
        message = f"{part} of {tool.label} is refused ({status_text(channel, reply)})"
        return Diagnostic(id, message, None, fix, tool=tool.label)

    def drop(keywords: Collection[str]) -> str:
        listed = json.dumps(sorted(keywords))
        return f"add {listed} to `drop` in {config_table(channel.endpoint)}, and run `toolbake generate`"

    about_root = re.search(_ROOT, error, re.IGNORECASE)
    if about_root and at_root:
        return problem(
            "probe-root-schema",
            "the root schema",
            drop(_UNIONS if at_root & _UNIONS else at_root),
        )
    # Gemini's errors give a path, whose "any_of" is where the fault is, not what it is.
    if keywords := named - _UNIONS:
        return problem(
            "probe-keyword",
            f"the keyword {' or '.join(sorted(keywords))}",
            drop(keywords),
        )
    if used & _UNIONS and (named or re.search(r"(?i)\bunions?\b", error)):
        return problem("probe-union", "a union", drop(_UNIONS))
    fix = f"set `dialect` in {config_table(channel.endpoint)} to that of the model behind the endpoint"
    if used:
        fix += f", or try some of {json.dumps(sorted(used))} in `drop`"
    if about_root:
        return problem("probe-root-schema", "the root schema", fix)
    return problem("probe-tool-refused", "the definition", fix)


def _names(error: str, keyword: str) -> bool:
    spellings = "|".join(map(re.escape, {keyword, to_snake(keyword)}))
    if keyword in _COMMON_WORDS:
        return bool(re.search(rf"['\"`]({spellings})\\?['\"`]", error))
    return bool(re.search(rf"(?<!\w)({spellings})(?!\w)", error))
