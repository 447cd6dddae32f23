"""The formats that are checked. Any other is an annotation."""

from ..runtime.formats import SINK_FORMATS
from .keywords import words

CHECKED_FORMATS = frozenset(SINK_FORMATS) | words(
    "date-time date time duration email idn-email hostname idn-hostname ipv4 ipv6 uuid "
    "uri uri-reference uri-template iri iri-reference json-pointer relative-json-pointer regex"
)
