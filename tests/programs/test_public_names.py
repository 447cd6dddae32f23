"""Every public name, so that none is gained or lost by accident.

To add one, list it here and use it in a program of this folder.
"""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pytest

import generated
from generated import Call, Toolbox, stores, targets, testing, weather
from tests.support.projects import REPOSITORY
from toolbake.diagnostics.ids import known

EXPORTS = {
    "generated": """
        ABSENT Absent Attachment Bound Call CallFinished CallStarted Conversation
        Ended Event Image InvalidArguments Paused Progress ReplyError ReplyFinished Result
        Target TextDelta Tool ToolError Toolbox Usage integrations stores targets testing
    """,
    "generated.stores": "Memory Redis Store",
    "generated.testing": "CutOff Model Refusal Request ToolResult",
    "generated.integrations.http": "bind",
    "generated.integrations.langchain": "middleware tools",
    "generated.integrations.mcp": "ask bind server",
    "generated.integrations.openai_agents": "pending_call tools",
    "generated.integrations.pydantic_ai": "run_context toolset",
}
# By class, or by where a program finds one that is not exported.
MEMBERS = {
    "Tool": "bind description dump encode name parse policy",
    "Bound": "",
    "Absent": "name value",
    "InvalidArguments": "faults",
    "Toolbox": "arun given only policies run searchable select tools",
    "Result": "attempts call content exception images repairs status value",
    "Call": "arguments id name target",
    "Image": "data media_type",
    "Attachment": "data media_type uri",
    "ToolError": "message retry suggestion",
    "ReplyError": "reply",
    "Conversation": """
        aevents approvals arun astep astream decide done events load messages output
        pending receive request respond run save send step stop stop_reason stream
        switch target text trim usage
    """,
    "CallStarted": "call type",
    "CallFinished": "result type",
    "TextDelta": "text type",
    "ReplyFinished": "model seconds stop_reason type usage",
    "Ended": "output stop text type",
    "Paused": "approvals type",
    "Progress": "call done message report total type",
    "Memory": "claim clear get set",
    "Redis": "claim clear get set",
    "Model": "acreate create requests",
    "Request": "body prompt results system tools",
    "ToolResult": "content images is_error name",
    "Refusal": "text",
    "CutOff": "text",
    "Target": "api_key_env base_url calls model name results tools",
    "Store": "claim clear get set",
    "tool.policy": """
        after approval backoff cache check_returns effect max_result_tokens
        needs_approval repair retries timeout
    """,
    "error.faults[0]": "field message path suggestion",
    "result.repairs[0]": "field kind message path",
    "Usage": "cached_tokens input_tokens output_tokens total_tokens",
}


def split(table):
    return {name: set(names.split()) for name, names in table.items()}


def exports():
    """Each module's `__all__`, less the toolsets."""
    toolsets = {path.stem for path in REPOSITORY.glob("specs/*.yaml")}
    found = pkgutil.iter_modules(
        generated.integrations.__path__, "generated.integrations."
    )
    modules = ["generated", "generated.stores", "generated.testing"]
    modules += [module.name for module in found]
    return {name: set(import_module(name).__all__) - toolsets for name in modules}


def instances():
    """One of each public class, since some members are set only on an instance."""
    tool = weather.TOOLS["get_weather"]
    bound = tool.bind(lambda args: {"temperature": 1})
    toolbox = Toolbox(bound, policy={"*": {"repair": True}})
    [result] = toolbox.run([Call("get_weather", '{"city": "a",}')])
    with pytest.raises(generated.InvalidArguments) as invalid:
        tool.parse({})
    script = [Call("get_weather", {"city": "a"}), "Done"]
    model = testing.Model(targets.openai, toolbox, script)
    chat = generated.Conversation(targets.openai, toolbox, "Hello")
    events = [*chat.events(model.create, model="m"), chat.usage]
    guarded = Toolbox(bound, policy={"*": {"approval": True}})
    pausing = generated.Conversation(targets.openai, guarded, "Hello", pause=True)
    events += pausing.events(testing.Model(targets.openai, guarded, script).create)
    values = [
        tool,
        bound,
        generated.ABSENT,
        invalid.value,
        toolbox,
        result,
        result.call,
    ]
    values += [generated.Image(b""), generated.Attachment(b"", "audio/wav")]
    values += [generated.ToolError(""), generated.ReplyError("")]
    values += [chat, *events, generated.Progress(result.call, 1, 2, "")]
    values += [stores.Memory(), stores.Redis(SimpleNamespace(execute_command=print))]
    values += [model, model.requests[-1], *model.requests[-1].results]
    values += [testing.Refusal(), testing.CutOff()]
    return {type(value).__name__: value for value in values} | {
        "Target": targets.openai,
        "Store": stores.Store,
        "tool.policy": tool.policy,
        "error.faults[0]": invalid.value.faults[0],
        "result.repairs[0]": result.repairs[0],
    }


def members(value):
    """Those that are not the ones of a tuple or an exception."""
    bases = (base for base in (tuple, Exception) if isinstance(value, base))
    inherited = {name for base in bases for name in dir(base)}
    return {name for name in dir(value) if not name.startswith("_")} - inherited


def test_the_exports():
    assert exports() == split(EXPORTS)


def test_the_members_of_each_class():
    found = {name: members(value) for name, value in instances().items()}
    assert found == split(MEMBERS)


def test_each_exported_class_has_its_members_listed():
    classes = {
        name
        for module, names in exports().items()
        for name in names
        if isinstance(getattr(import_module(module), name), type)
    }
    assert classes <= MEMBERS.keys()


def test_each_released_diagnostic_id_is_still_known():
    released = Path(__file__).with_name("diagnostic_ids.txt").read_text().split()
    assert set(released) <= known().keys()
