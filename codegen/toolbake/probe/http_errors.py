"""Why an endpoint refused a request, where the reason is not a tool's schema.

Statuses differ between providers (Gemini refuses a key with 400), so words decide too.
"""

import re
from urllib.parse import urlsplit

from ..diagnostics import Diagnostic
from .exchange import Channel, Reply
from .keys import expired_at
from .routes import config_table, url_advice

_KEY = r"\b(api[ _-]?key|(access|bearer|security|auth) token|credentials?|jwt)\b"
_BAD_KEY = (
    rf"(invalid|incorrect|missing|wrong)\W+(x-)?{_KEY}|{_KEY}.{{0,20}}"
    r"(not valid|invalid|not found|missing|expired)|API_KEY_INVALID"
)
_EXPIRED = r"(?<!or )expired(?!,? or)"  # "invalid or expired" tells neither
_MODEL = (
    r"model_not_found|(unknown|invalid|no such|unsupported)[ _]model|\bmodels?\b.{0,120}"
    r"(not[ _]found|not exist|is invalid|not a valid)|not a valid model|access to (the )?model"
)
_ABOUT_SCHEMA = r"schema|function_?declarations|tools\W\d|parameters"
_NO_TOOLS = (
    r"not support (tools|tool use|function)|--jinja|tool.call.parser|support tool use"
)
_QUOTA = r"insufficient.(quota|balance|credits)|credit balance"


def error_cause(channel: Channel, reply: Reply) -> Diagnostic | None:
    """None where the tools may be at fault, which more requests must show."""
    endpoint, status = channel.endpoint, reply.status
    table = config_table(endpoint)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, reply.text[:20_000], re.IGNORECASE))

    def problem(id: str, message: str, fix: str) -> Diagnostic:
        return Diagnostic(id, f"{message} ({status_text(channel, reply)})", None, fix)

    if 300 <= status < 400:
        message = f"{channel.url} redirects to {channel.quoted(reply.location)}"
        fix = f"set base_url in {table} to the final address"
        return Diagnostic("probe-bad-url", message, None, fix)
    if says("tool_use_failed"):  # Groq checks the model's arguments itself
        message = "the provider refused the call that its model wrote"
        return problem(
            "probe-invalid-call", message, "probe again, or try a stronger model"
        )
    if status in (402, 429) or says(_QUOTA):
        message = "the account is over a rate limit or out of credit"
        return problem(
            "probe-quota", message, "wait and probe again, or check its billing"
        )
    # An error about a schema may name a property, and that can be "model" or "api_key".
    not_about_schema = not says(_ABOUT_SCHEMA)
    name = rf"(?<![\w-]){re.escape(channel.model)}(?![\w-])"
    about_model = (not_about_schema and says(_MODEL)) or (status == 404 and says(name))
    if about_model and status != 401 and not _is_no_path(channel, reply):
        message = f'the model "{channel.model}" is unknown there, or closed to this key'
        return problem(
            "probe-unknown-model", message, f"correct --model, or `model` in {table}"
        )
    if status == 407 or (status == 403 and _is_page(reply)):
        fix = f"check base_url in {table}, HTTPS_PROXY, and who may reach that host"
        return problem("probe-unreachable", "a proxy or firewall is in the way", fix)
    if status in (401, 403) or (not_about_schema and says(_BAD_KEY)):
        return problem(*_about_key(channel, says(_EXPIRED)))
    if not_about_schema and says(_NO_TOOLS):
        fix = "choose another model, or turn on tool calling in the server"
        return problem("probe-refused", "this model or server takes no tools", fix)
    if status in (404, 405) or (status < 400 and _is_page(reply)):
        return problem(
            "probe-bad-url", f"there is no API at {channel.url}", url_advice(endpoint)
        )
    if status > 500:  # some servers answer a schema that they cannot compile with 500
        fix = "probe again later; if it lasts, check the server and base_url"
        return problem("probe-server-error", "the server is failing", fix)
    return None


def status_text(channel: Channel, reply: Reply) -> str:
    said = "a web page" if _is_page(reply) else channel.quoted(reply.error)
    return f"HTTP {reply.status}: {said}" if said else f"HTTP {reply.status}"


def _is_page(reply: Reply) -> bool:
    return reply.text.lstrip().startswith("<")


def _is_no_path(channel: Channel, reply: Reply) -> bool:
    """Whether the error repeats the request's path, which may hold the model's name."""
    return _is_page(reply) or urlsplit(channel.url).path in reply.error


def _about_key(channel: Channel, says_expired: bool) -> tuple[str, str, str]:
    variable, table = channel.endpoint.api_key_env, config_table(channel.endpoint)
    if variable is None:
        fix = f"name the variable that holds one in api_key_env, in {table}"
        return "probe-missing-key", "the endpoint wants a key, and none was sent", fix
    if (end := expired_at(channel.key)) or says_expired:
        when = f"expired on {end:%Y-%m-%d at %H:%M} UTC" if end else "has expired"
        fix = f"get a new one, or log in again, and set {variable} to it"
        return "probe-expired-key", f"the token in {variable} {when}", fix
    fix = f"check that it is whole, not revoked, and for {urlsplit(channel.url).netloc}"
    return "probe-refused-key", f"the key in {variable} was refused", fix
