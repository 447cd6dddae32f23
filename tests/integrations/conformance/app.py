"""Handlers for fixtures.yaml. test_mcp_conformance.py serves them with `toolbake serve`."""

import asyncio

from mcp import types

from generated import Attachment, Image, Progress, Toolbox, ToolError, fixtures
from generated.integrations.mcp import ask

PNG = Image(b"\x89PNG\r\n\x1a\n")
NOTE = Attachment("An embedded note.", "text/plain", "test://embedded-resource")


def form(message, **fields):
    schema = {"type": "object", "properties": fields}
    return types.ElicitRequest(params={"message": message, "requestedSchema": schema})


def sampling(text):
    message = {"role": "user", "content": {"type": "text", "text": text}}
    return types.CreateMessageRequest(params={"messages": [message], "maxTokens": 100})


def asking(**questions):
    return lambda args: str(ask(**questions))


def titled(noun):
    return [{"const": f"value{n}", "title": f"{noun} {n}"} for n in (1, 2, 3)]


async def progress(args):
    for done in (0, 50, 100):
        Progress.report(done, 100)
        await asyncio.sleep(0.05)
    return "Done."


def fail(args):
    raise ToolError("This tool always fails.")


TEXT = {"type": "string"}
OPTIONS = {"type": "string", "enum": ["option1", "option2", "option3"]}
NAME = form("What is your name?", name=TEXT)
DEFAULTS = form(
    "Check these.",
    name={"type": "string", "default": "John Doe"},
    age={"type": "integer", "default": 30},
    score={"type": "number", "default": 95.5},
    status={**TEXT, "enum": ["active", "inactive", "pending"], "default": "active"},
    verified={"type": "boolean", "default": True},
)
CHOICES = form(
    "Choose.",
    untitledSingle=OPTIONS,
    titledSingle={**TEXT, "oneOf": titled("Option")},
    legacyEnum={**TEXT, "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
    untitledMulti={"type": "array", "items": OPTIONS},
    titledMulti={"type": "array", "items": {"anyOf": titled("Choice")}},
)
HANDLERS = {
    "simple_text": lambda args: "Some text.",
    "image_content": lambda args: PNG,
    "audio_content": lambda args: Attachment(b"RIFF\0\0\0\0WAVE", "audio/wav"),
    "embedded_resource": lambda args: NOTE,
    "multiple_content_types": lambda args: ["Three kinds:", PNG, NOTE],
    "error_handling": fail,
    "tool_with_progress": progress,
    "logging_tool": lambda args: "Done.",
    "streaming_elicitation": asking(user_name=NAME),
    "missing_capability": asking(answer=sampling("Hello?")),
    "sampling": lambda args: str(ask(answer=sampling(args.prompt))),
    "elicitation": lambda args: str(ask(user=form(args.message, username=TEXT))),
    "elicitation_sep1034_defaults": asking(form=DEFAULTS),
    "elicitation_sep1330_enums": asking(form=CHOICES),
    "input_required_result_elicitation": asking(user_name=NAME),
    "input_required_result_sampling": asking(capital_question=sampling("Capital?")),
    "input_required_result_list_roots": asking(client_roots=types.ListRootsRequest()),
    "input_required_result_multiple_inputs": asking(
        user_name=NAME, greeting=sampling("Hello?"), roots=types.ListRootsRequest()
    ),
    "input_required_result_multi_round": lambda args: str(
        [ask(step1=NAME), ask(step2=form("Which color?", color=TEXT))]
    ),
    "input_required_result_capabilities": asking(answer=sampling("Hello?")),
    "input_required_result_request_state": lambda args: "state-ok",
    "input_required_result_tampered_state": lambda args: "state-ok",
}

tools = Toolbox(
    [fixtures.TOOLS[f"test_{name}"].bind(h) for name, h in HANDLERS.items()]
)
