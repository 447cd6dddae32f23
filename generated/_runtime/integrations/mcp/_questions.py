"""Questions to an MCP client during a call: a handler's own, and the one for approval.

The protocol of 2026-07-28 ends the request with the questions, and the client repeats the
call with the answers. So a handler runs again from its start, on older protocols too.
"""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp.shared.message import ServerMessageMetadata
from pydantic import ValidationError

from ...core.calls import Call, ToolError
from ...core.schema_validator import compile_schema

APPROVAL = "toolbake_approval"
"""The key of the question whether a call may run."""
FORWARDED = "toolbake_forwarded"
"""The key of a question that another server asks, in a call that was forwarded to it."""
TICKET = "toolbake_ticket"
"""Among the answers, the name under which that call waits."""

_ANSWER_TYPES: dict[str, Any] = {
    "elicitation/create": types.ElicitResult,
    "sampling/createMessage": types.CreateMessageResult,
    "roots/list": types.ListRootsResult,
}

answers_so_far: ContextVar[dict[str, Any]] = ContextVar("answers_so_far")
"""The client's answers for the call that is running, as JSON data by key."""

can_ask: ContextVar[Callable[[types.InputRequest], bool]] = ContextVar("can_ask")
"""Whether the client of the call that is running takes a question."""


class InputNeeded(ToolError):
    """Ends a handler's attempt. The server asks the client, and runs the handler again."""

    def __init__(self, questions: dict[str, types.InputRequest]) -> None:
        super().__init__("The tool needs input that this client cannot give.")
        self.questions = questions


class ServerWaits(InputNeeded):
    """Another server has asked. The handler's next run takes up its call, and sends no new one."""

    def __init__(
        self, question: types.InputRequest, ticket: str, give_up: Callable[[], None]
    ) -> None:
        super().__init__({FORWARDED: question})
        self.ticket, self.give_up = ticket, give_up


def ask(**questions: types.InputRequest) -> dict[str, Any]:
    """In a handler: the client's answers to the SDK's requests, by the same keys.

    `ask(name=types.ElicitRequest(...))` gives `{"name": types.ElicitResult(...)}`. Until
    the answers are there this raises, and the handler is later run again from its start:
    ask before you change anything. Outside an MCP server the call fails.
    """
    given = answers_so_far.get({})
    answers = {key: answer_to(q, given.get(key)) for key, q in questions.items()}
    if open_keys := [key for key, answer in answers.items() if answer is None]:
        raise InputNeeded({key: questions[key] for key in open_keys})
    if not all(_fits(questions[key], answer) for key, answer in answers.items()):
        raise ToolError("The client's answer does not fit the tool's question.")
    return answers


def _fits(question: types.InputRequest, answer: Any) -> bool:
    schema = getattr(question.params, "requested_schema", None)
    if schema is None or answer.action != "accept":
        return True
    return compile_schema(schema).is_valid(answer.content or {})


def answer_to(question: types.InputRequest, data: object) -> Any:
    """The data as the SDK's result type for the question; None if it is not one."""
    try:
        return _ANSWER_TYPES[question.method].model_validate(data)
    except ValidationError:
        return None


def approval_question(call: Call) -> types.ElicitRequest:
    """A form with no fields: to accept it is to approve."""
    arguments = json.dumps(call.arguments, indent=2, ensure_ascii=False)
    form = types.ElicitRequestFormParams(
        message=f"Allow {call.name} to run with these arguments?\n{arguments}",
        requested_schema={"type": "object", "properties": {}},
    )
    return types.ElicitRequest(params=form)


def verdict_in(data: object) -> bool | None:
    """What an answer to `approval_question` says; None if the data is no answer."""
    try:
        return bool(types.ElicitResult.model_validate(data).action == "accept")
    except ValidationError:
        return None


def is_stateless(context: ServerRequestContext[Any, Any]) -> bool:
    """Whether the request is of the protocol of 2026-07-28, or a later one."""
    return bool(context.protocol_version >= "2026-07-28")


def lacking(
    context: ServerRequestContext[Any, Any], questions: dict[str, types.InputRequest]
) -> dict[str, Any]:
    """The capabilities that the questions need and the client has not declared."""
    declared = context.session.client_capabilities
    if declared is None or not (
        is_stateless(context) or context.session.can_send_request
    ):
        declared = types.ClientCapabilities()
    has = as_data(declared)
    missing: dict[str, Any] = {}
    for question in questions.values():
        kind = question.method.partition("/")[0]
        if isinstance(question, types.ElicitRequest):
            mode = question.params.mode
            # A client that names no mode takes forms.
            if kind not in has or mode not in (has[kind] or ["form"]):
                missing.setdefault(kind, {})[mode] = {}
        elif kind not in has:
            missing[kind] = {}
    return missing


async def ask_now(
    context: ServerRequestContext[Any, Any], question: types.InputRequest
) -> dict[str, Any] | None:
    """Sends a question as a request of its own. None if the client gives an error."""
    metadata = ServerMessageMetadata(related_request_id=context.request_id)
    try:
        answer = await context.session.send_request(
            question, _ANSWER_TYPES[question.method], metadata=metadata
        )
    except (MCPError, ValidationError):
        return None
    return as_data(answer)


def as_data(model: Any) -> dict[str, Any]:
    data: dict[str, Any] = model.model_dump(
        mode="json", by_alias=True, exclude_none=True
    )
    return data
