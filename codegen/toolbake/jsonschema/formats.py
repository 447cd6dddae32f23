"""The formats and patterns that are checked. Any other format is an annotation."""

from functools import lru_cache

from ..runtime.core.schema_validator import SINK_FORMATS, compile_schema
from .keywords import words

CHECKED_FORMATS = frozenset(SINK_FORMATS) | words(
    "date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 uuid "
    "uri uri-reference uri-template iri iri-reference json-pointer relative-json-pointer regex"
)


@lru_cache(maxsize=1024)
def is_pattern(pattern: str) -> bool:
    try:
        compile_schema({"pattern": pattern})
    except ValueError:
        return False
    return True
