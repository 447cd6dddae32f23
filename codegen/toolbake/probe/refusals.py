"""Why an endpoint refused a request: the key, the address, the model, or a part of one tool.

Providers word and number their errors in many ways (Gemini refuses a key with 400), so words
decide beside statuses. Some name no tool, so those at fault are found by sending each half again.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice
from urllib.parse import urlsplit

from pydantic.alias_generators import to_snake

from ..diagnostics import Diagnostic, Failure
from ..jsonschema.keywords import walk, words
from ..lower.dialect import ESSENTIAL_KEYWORDS, EVERY_KEYWORD
from ..runtime.agent.wires.data import ReplyError
from ..runtime.agent.wires.wire import Turn
from .exchange import Channel, Reply, config_table, expired_at, url_advice
from .tools import OfferedTool

_MOST_TOOLS = 3
"""Tools at fault that are named; each can take two requests for every halving."""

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

_UNIONS = words("anyOf oneOf allOf")
_DROPPABLE = (EVERY_KEYWORD | {"nullable"}) - ESSENTIAL_KEYWORDS
# These count only in quotes, as an error may use them as plain English.
_COMMON_WORDS = words("not if then else contains default format title")
_ROOT = r"top.level|\broot\b|must (be|have).{0,30}\bobject\b"

Send = Callable[[Sequence[OfferedTool]], Reply]


def refused_tools(
    channel: Channel, send: Send, tools: Sequence[OfferedTool], reply: Reply
) -> list[Diagnostic]:
    def refused(some: Sequence[OfferedTool]) -> Reply | None:
        reply = send(some)
        if reply.refused and (other := error_cause(channel, reply)):
            raise Failure(other)
        return reply if reply.refused else None

    def at_fault(some: Sequence[OfferedTool], reply: Reply) -> Iterator[Diagnostic]:
        if len(some) == 1:
            yield _schema_problem(channel, some[0], reply)
            return
        together = True
        for half in some[: len(some) // 2], some[len(some) // 2 :]:
            if again := refused(half):
                together = False
                yield from at_fault(half, again)
        if together:
            message = (
                f"{len(some)} tools are refused together, though each half is taken"
            )
            fix = "send fewer in one request, with Toolbox.select, or use a target that is not strict"
            yield Diagnostic(
                "probe-too-many-tools",
                f"{message} ({status_text(channel, reply)})",
                None,
                fix,
            )

    problems: list[Diagnostic] = []
    try:
        if bare := refused([]):
            return [_without_tools(channel, bare)]
        for each in islice(at_fault(tools, reply), _MOST_TOOLS):
            problems.append(each)
    except Failure as failure:
        message = f"the tools were refused ({status_text(channel, reply)})"
        first = Diagnostic(
            "probe-refused", message, None, "the search for the cause was cut short"
        )
        return [*(problems or [first]), *failure.diagnostics]
    return problems


def _without_tools(channel: Channel, reply: Reply) -> Diagnostic:
    message = f"a request with no tools is refused too ({status_text(channel, reply)})"
    if reply.status == 500:
        return Diagnostic("probe-server-error", message, None, "try again later")
    fix = f"check `model`, `wire` and `base_url` in {config_table(channel.endpoint)}"
    return Diagnostic("probe-refused", message, None, fix)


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
            "probe-invalid-call", message, "try again, or use a stronger model"
        )
    if status == 429 or is_out_of_credit(reply):
        message = "the account is over a rate limit or out of credit"
        return problem(
            "probe-quota", message, "wait and try again, or check its billing"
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
        fix = "try again later; if it lasts, check the server and base_url"
        return problem("probe-server-error", "the server is failing", fix)
    return None


def turn_of(channel: Channel, reply: Reply) -> Turn:
    wire = channel.wire
    try:
        return wire.read(reply.text)
    except ReplyError:
        said = status_text(channel, reply)
    if isinstance(reply.data, dict) and reply.data.get("choices", True) in ([], None):
        message = f"the reply has no choices ({said})"
        fix = f'some gateways answer so for a model that they lack: check the name "{channel.model}"'
        raise Failure(Diagnostic("probe-no-choices", message, None, fix))
    message = f"the reply is not one of the {wire.api} API ({said})"
    fix = f'{url_advice(channel.endpoint)}; check the model name "{channel.model}" too'
    raise Failure(Diagnostic("probe-bad-reply", message, None, fix))


def status_text(channel: Channel, reply: Reply) -> str:
    said = "a web page" if _is_page(reply) else channel.quoted(reply.error)
    return f"HTTP {reply.status}: {said}" if said else f"HTTP {reply.status}"


def is_out_of_credit(reply: Reply) -> bool:
    """No wait helps with this, though some providers give it the status of a rate limit."""
    said = re.search(_QUOTA, reply.text[:20_000], re.IGNORECASE)
    return reply.status == 402 or bool(said)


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


def _schema_problem(channel: Channel, tool: OfferedTool, reply: Reply) -> Diagnostic:
    """What in one tool's schema was refused, and the config that avoids it."""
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
