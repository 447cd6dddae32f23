"""Which parameters are credentials. The host supplies those, and the model never sees them."""

import re
from functools import lru_cache
from typing import Any

from ..source_tools import Place, Schema, shown, text_of, without

_ALWAYS = re.compile(
    r"(.+_)?(api_?key|api_?secret|api_?token|access_?token|auth_?token|auth_?key"
    r"|private_token|oauth_token|client_secret|subscription_key|security_token)"
)
# A plain "token" or "key" can as well be a page's cursor, or a record's id.
_SOMETIMES = re.compile(r"(x_.*)?(token|key|secret)")
_PASSWORD = re.compile(r"(.+_)?(password|passwd|passphrase|secret|secret_key)")
_IN_REPLY = re.compile(
    r"cookie|auth(?!or($|_))|token(?!s)|key|secret|passw|session|credential|jwt|[cx]srf|bearer"
)
_NO_CREDENTIAL = re.compile(r"(page|next|continuation|cursor)_?token$|idempotency_key$")
_SAYS_SO = re.compile(
    r"\b(authenticat|auth\b|oauth|bearer|access token|api[ _-]?(key|token))", re.I
)


def is_credential(name: str, location: str, text: str, schemes: list[Schema]) -> bool:
    """Whether a security scheme names the parameter, or its name and description show it."""
    if location == "path":
        return False  # there, a token is the thing that the operation acts on
    if any(
        scheme.get("in") == location and text_of(scheme, "name").lower() == name.lower()
        for scheme in schemes
    ):
        return True
    slot = slot_name(name)
    if slot == "token" and (location == "header" or not text):
        return True
    return bool(
        _ALWAYS.fullmatch(slot)
        or (_SOMETIMES.fullmatch(slot) and _SAYS_SO.search(text))
    )


def is_secret_header(name: str, text: str, schemes: list[Schema]) -> bool:
    """Whether a reply's header may hold a credential. A page's token is none."""
    slot = slot_name(name)
    may_be = _IN_REPLY.search(slot) and not _NO_CREDENTIAL.search(slot)
    return bool(may_be) or is_credential(name, "header", text, schemes)


def is_credential_name(name: str) -> bool:
    """Whether the name alone marks a credential or a password."""
    slot = slot_name(name)
    return bool(_ALWAYS.fullmatch(slot) or _PASSWORD.fullmatch(slot))


def from_host(schema: Any, name: str, place: Place) -> Schema:
    """A credential's schema, with `valueFrom`, and without any example of a key."""
    slot = slot_name(name)
    message = (
        f"{shown(name)} is a credential, so the host supplies it and not the model"
    )
    place.say("import-credential", message, f"give it with toolbox.given({slot}=...)")
    kept = schema if isinstance(schema, dict) else {}
    return without(kept, ("default", "examples")) | {"valueFrom": slot}


@lru_cache(maxsize=4096)
def slot_name(name: str) -> str:
    """`X-API-Key` gives `x_api_key`, and `accessToken` gives `access_token`."""
    words = re.findall(r"[a-z0-9]+", re.sub(r"([a-z])([A-Z])", r"\1_\2", name).lower())
    slot = "_".join(words)
    return slot if slot[:1].isalpha() else f"key_{slot}".rstrip("_")
