"""A tool does after its import what it did before, or the import names the change.

Each call is made twice: under the tool's own framework, and through the imported spec.
"""

import asyncio
import importlib
import json
import sys
import threading

import pytest
import yaml

external = pytest.mark.external


@pytest.fixture
def moved(importing_python, project, build):
    """moved(text, name) -> the import, with the user's `module` and a `toolbox(**handlers)`."""

    def run(text, name):
        got = importing_python(text, name)
        assert got.code == 0, got.err
        got.module = importlib.import_module("users_tools")
        config = "".join(
            project.read("pyproject.toml").partition("[tool.toolbake.py")[1:]
        )
        package = got.package = build({"got": got.text}, ["openai_chat"], config)

        def toolbox(approve=None, **handlers):
            bound = (
                tool.bind(calling(handlers.get(key, lambda **_: "ran")))
                for key, tool in package.got.TOOLS.items()
            )
            return package.Toolbox(*bound, approve=approve)

        def call(name, arguments=None, **handlers):
            return toolbox(**handlers).run([package.Call(name, arguments or {})])[0]

        got.toolbox, got.call = toolbox, call
        return got

    return run


def calling(function):
    return lambda args: function(
        **{k: v for k, v in args if k in args.model_fields_set}
    )


def under_pydantic_ai(agent, *calls, deps=None):
    """The names that the model is offered, and for each call its value, "asks" or "refused"."""
    from pydantic_ai import DeferredToolRequests, ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    offered = []

    def model(messages, info):
        if len(messages) > 1:
            return ModelResponse([TextPart("Done.")])
        offered.extend(tool.name for tool in info.function_tools)
        parts = [ToolCallPart(n, a, str(i)) for i, (n, a) in enumerate(calls)]
        return ModelResponse(parts or [TextPart("Done.")])

    output = [str, DeferredToolRequests]
    run = agent.run("Go.", model=FunctionModel(model), output_type=output, deps=deps)
    result = asyncio.run(run)
    outcomes = {p.tool_call_id: "asks" for p in getattr(result.output, "approvals", ())}
    for part in (part for message in result.all_messages() for part in message.parts):
        if part.part_kind == "tool-return":
            outcomes[part.tool_call_id] = part.content
    return offered, [outcomes.get(str(i), "refused") for i in range(len(calls))]


def outcome(result):
    return {"ok": result.value, "denied": "asks"}.get(result.status, "refused")


def line_of(text, words):
    [number] = [n for n, line in enumerate(text.splitlines(), 1) if words in line]
    return f"users_tools.py:{number}:1: "


def said(got, text, code, *words):
    """Whether a message has these words, and points at the line with that code."""
    lines = (
        each for each in got.err.splitlines() if each.startswith(line_of(text, code))
    )
    return any(all(word in line for word in words) for line in lines)


# What a Toolbox would add


@external
def test_a_function_gains_no_timeout_no_retry_and_no_cut(importing_python, build):
    got = importing_python("def report(n: int) -> str: ...", "report")
    package = build({"got": got.text + "    effect: read\n"})
    seen = []

    def report(args):
        seen.append(threading.current_thread())
        return "word " * (10_000 // args.n)

    toolbox = package.Toolbox(package.got.TOOLS["report"].bind(report))
    long, failed = toolbox.run([package.Call("report", {"n": n}) for n in (1, 0)])
    assert long.content == "word " * 10_000
    assert (failed.status, failed.attempts) == ("failed", 1)
    assert toolbox.policies["report"].timeout is None
    assert set(seen) == {threading.current_thread()}


@external
def test_a_sync_tool_stays_off_the_loop_and_an_async_one_gets_no_timeout(moved):
    text = """
import threading
from pydantic_ai import Agent
agent, other = Agent(), Agent()
@agent.tool_plain
def on_loop() -> bool: return threading.current_thread() is threading.main_thread()
@other.tool_plain
async def wait(): ...
"""
    got = moved(text, "agent")
    assert under_pydantic_ai(got.module.agent, ("on_loop", {}))[1] == [False]
    toolbox = got.toolbox(on_loop=got.module.on_loop)
    [result] = asyncio.run(toolbox.arun([got.package.Call("on_loop", {})]))
    assert result.value is False
    assert said(got, text, "@agent.tool_plain", '"timeout" to a day')
    assert said(got, text, "@agent.tool_plain", "one at a time", "effect: read")
    assert moved(text, "other").toolbox().policies["wait"].timeout is None


TIMES = """
from datetime import date, datetime, time
from pydantic import AwareDatetime, BaseModel, NaiveDatetime
class Visit(BaseModel):
    at: datetime
def echo(value: {0}) -> {0}: return value
"""
DATETIMES = [
    "2027-01-04T09:00:00", "2027-01-04T09:00", "2027-01-04 09:00:00.25", "2027-01-04",
    "2027-01-04T09:00:00Z", "2027-01-04t09:00:00+0530", "2027-13-04T09:00:00", "soon",
]  # fmt: skip


@external
@pytest.mark.parametrize(
    "annotation, values",
    [
        ("datetime", DATETIMES),
        ("NaiveDatetime", DATETIMES),
        ("AwareDatetime", DATETIMES[:5]),
        ("datetime | date", DATETIMES),
        ("Visit", [{"at": each} for each in DATETIMES]),
        ("time", ["09:00", "09:00:00Z", "25:00", "9"]),
    ],
)
def test_times_are_taken_as_pydantic_takes_them(moved, caplog, annotation, values):
    from pydantic import TypeAdapter, ValidationError

    got = moved(TIMES.format(annotation), "echo")
    adapter = TypeAdapter(got.module.echo.__annotations__["value"])
    for value in values:
        try:
            before = adapter.validate_json(json.dumps(value))
        except ValidationError:
            before = "refused"
        after = outcome(got.call("echo", {"value": value}, echo=got.module.echo))
        assert (type(after), after) == (type(before), before), value
    assert "returns" not in caplog.text
    if annotation == "datetime":
        assert "like 2027-01-31T09:30:00" in got.call("echo", {"value": "soon"}).content


@external
def test_a_strict_type_is_not_repaired(moved):
    text = """
from pydantic import StrictInt
def lax(n: int): ...
def strict(n: list[StrictInt]): ...
tools = [lax, strict]
"""
    got = moved(text, "tools")
    assert got.call("lax", {"n": "2"}).status == "ok"
    assert got.call("strict", {"n": ["2"]}).status == "invalid"


def test_what_a_handler_gets_or_gives_in_another_way_is_named(importing_python):
    text = """
from datetime import timedelta
from pydantic import Field
def rows(every: timedelta | None, ids: list[int] = Field(default_factory=list)):
    if not ids:
        raise ValueError("none")
    yield 1
"""
    got = importing_python(text, "rows")
    assert said(got, text, "def rows", '"every"', "not as timedelta")
    assert said(got, text, "def rows", '"ids"', "default_factory")
    assert said(got, text, "def rows", "cannot yield")
    assert said(got, text, "raise ValueError", "ToolError")


# functools.partial

PARTIALS = '''
from functools import partial, update_wrapper, wraps
def find(db: object, query: str, tenant: str, limit: int = 3, **more: str) -> str:
    """Find a patient.

    Args:
        query: Part of a name.
        tenant: Whose patients.
    """
    return f"{db} {query} {tenant} {limit}"
class Clinic:
    def find(self, db: object, query: str, tenant: str, limit: int = 3):
        """Find a patient."""
        return find(db, query, tenant, limit)
flat = partial(find, "dsn-hunter2", tenant="acme")
inner = partial(find, "dsn-hunter2")
inner.label = "or Python would flatten it"
nested = partial(inner, tenant="acme")
updated = update_wrapper(partial(find, "dsn-hunter2", tenant="acme"), find)
method = partial(Clinic().find, "dsn-hunter2", tenant="acme")
@wraps(updated)
def decorated(*args, **kwargs): return updated(*args, **kwargs)
'''
IN_A_TOOL = {
    "pydantic_ai": "from pydantic_ai import Tool\ntool = Tool(updated)",
    "langchain": "from langchain_core.tools import StructuredTool\n"
    "schema = {'type': 'object', 'properties': {'query': {}, 'tenant': {'default': 'acme'}}}\n"
    "tool = StructuredTool.from_function(flat, name='find', args_schema=schema)",
    "fastmcp": "from fastmcp import FastMCP\ntool = FastMCP('s')\ntool.tool(method, name='find')",
    "mcp": "from mcp.server.mcpserver import MCPServer\ntool = MCPServer('s')\n"
    "method.__name__ = 'find'\ntool.add_tool(method)",
}


@pytest.mark.parametrize(
    "name, more",
    [
        ("flat", ""),
        *(
            pytest.param(name, "", marks=external)
            for name in ("nested", "updated", "method", "decorated")
        ),
        *(pytest.param("tool", v, marks=external, id=k) for k, v in IN_A_TOOL.items()),
    ],
)
def test_what_a_partial_binds_is_neither_written_nor_the_models(
    moved, project, name, more
):
    got = moved(PARTIALS + more, name)
    written = got.text + got.err + project.read("specs/got.imported")
    assert "hunter2" not in written and "acme" not in written
    assert got.tools["find"]["description"].startswith("Find a patient.")
    assert '"db", "tenant", which a partial binds' in got.err
    result = got.call("find", {"query": "Ann"}, find=got.module.flat)
    assert result.value == got.module.flat("Ann")
    for forged in "db", "tenant":
        assert got.call("find", {"query": "Ann", forged: "other"}).status == "invalid"
    [offer] = got.package.targets.openai_chat.tools(got.toolbox())
    assert offer["function"]["parameters"]["properties"].keys() <= {"query", "limit"}


def test_an_error_does_not_show_what_a_partial_binds(importing_python):
    text = """
from functools import partial
class Toolkit(list):
    def __iter__(self): raise TypeError(f"bad {partial(print, 'hunter' + '2')}")
tools = Toolkit()
"""
    got = importing_python(text, "tools")
    assert got.code == 1 and "bad functools.partial" in got.err
    assert "hunter2" not in got.err


# Approval that is raised in the body

REFUND = """
import os
import pydantic_ai
from pydantic_ai import Agent, ApprovalRequired as Ask, RunContext
LIMIT = 100
FROM_OUTSIDE = int(os.environ.get("NO_SUCH_LIMIT", "100"))
class Desk:
    def confirm(self, ctx):
        confirm(ctx)
def confirm(ctx):
    if not ctx.tool_call_approved:
        raise pydantic_ai.ApprovalRequired()
agent = Agent(deps_type=Desk)
@agent.tool
def refund(ctx: RunContext[Desk], amount: float = 500, to: str = "card", rush: bool = False):
    {}
    return "ran"
"""
REFUNDS = [
    {}, {"amount": 100}, {"amount": 100.5}, {"amount": "101"}, {"amount": 5, "to": "cash"},
    {"amount": 200, "to": "cash"}, {"amount": 5, "rush": True},
]  # fmt: skip


def refunds(moved, body):
    got = moved(REFUND.format(body), "agent")
    calls = [("refund", arguments) for arguments in REFUNDS]
    before = under_pydantic_ai(got.module.agent, *calls, deps=got.module.Desk())[1]
    assert "asks" in before and "warning[import-guard]" in got.err
    return before, [outcome(got.call(*call)) for call in calls]


@external
@pytest.mark.parametrize(
    "body",
    [
        "if amount > LIMIT and not ctx.tool_call_approved: raise Ask",
        "if amount >= 100 and to != 'card' or rush: raise Ask({'why': 1})",
        "if amount <= 100 or to in ('cash', 'cheque'): pass\n    else: raise Ask",
        "if rush: raise Ask\n    if not amount < 200: raise pydantic_ai.ApprovalRequired",
        "from pydantic_ai.exceptions import ApprovalRequired\n    raise ApprovalRequired",
        "confirm(ctx)",
        "ctx.deps.confirm(ctx)",
    ],
)
def test_the_same_calls_need_approval(moved, body):
    before, after = refunds(moved, body)
    assert after == before


@external
@pytest.mark.parametrize(
    "body",
    [
        "if amount > FROM_OUTSIDE: raise Ask",
        "amount *= 100\n    if amount > 400: raise Ask",
        "if amount > 150 or len(to) == 4 and rush and to.islower(): raise Ask",
        "if amount > 150 or to.startswith('cas'): raise Ask",
        "if amount > 150: raise Ask\n    if rush: confirm(ctx)",
        "error = Ask()\n    if amount > 150: raise Ask\n    if rush: raise error",
    ],
)
def test_a_condition_in_doubt_asks_about_no_fewer_calls(moved, body):
    before, after = refunds(moved, body)
    assert {now for was, now in zip(before, after, strict=True) if was == "asks"} == {
        "asks"
    }


@external
@pytest.mark.parametrize(
    "annotation, test, value",
    [
        ("Decimal", "value > 100", "100.5"),
        ("Literal['a', 'b']", "value in ('a', 'gone')", "a"),
        ("Annotated[int, Field(le=50)]", "value > 40 or value > 100", 45),
        ("Annotated[str, Field(max_length=2)]", "value != 'long'", "a"),
        ("int", "value > 1.5", 2),
        ("float", "value < 1e999", 2),
    ],
)
def test_a_condition_that_no_call_can_meet_costs_no_tool(
    moved, annotation, test, value
):
    text = f"""
from decimal import Decimal
from typing import Annotated, Literal
from pydantic import Field
from pydantic_ai import ApprovalRequired
def pay(value: {annotation}):
    if {test}: raise ApprovalRequired
"""
    assert outcome(moved(text, "pay").call("pay", {"value": value})) == "asks"


# pydantic-ai's toolsets and agents

TOOLSET = """
from pydantic_ai import *
from pydantic_ai.capabilities import *
from pydantic_ai.tools import ToolAnnotations
HIDDEN = {"purge"}
FLAGS = {"purge": True}
def find(): return "ran"
def purge(): return "ran"
def refuse(ctx, *, call, tool_def, args): raise ModelRetry("no")
class Refusing(WrapperToolset):
    async def call_tool(self, *_): raise ModelRetry("no")
tools = FunctionToolset([find, purge])
"""


@external
@pytest.mark.parametrize(
    "toolset",
    [
        "tools.filtered(lambda ctx, tool: tool.name not in HIDDEN)",
        "tools.prefixed('a').filtered(lambda ctx, tool: tool.name == 'a_find')",
        "tools.renamed({'wipe': 'purge'}).prefixed('a')",
        "tools.approval_required()",
        "tools.approval_required(lambda ctx, tool, args: tool.name == 'purge')",
        "tools.with_metadata(on=1).filtered(lambda ctx, tool: tool.metadata['on'])",
        "CombinedToolset([tools.prefixed('a'), tools.prefixed('b').approval_required()])",
        "FunctionToolset([find, Tool(purge)], requires_approval=True)",
    ],
)
def test_a_wrapped_toolset_offers_and_runs_the_same(moved, toolset):
    got = moved(f"{TOOLSET}agent = Agent(toolsets=[{toolset}])", "agent")
    offered, _ = under_pydantic_ai(got.module.agent)
    assert list(got.tools) == offered
    calls = [(name, {}) for name in offered]
    before = under_pydantic_ai(got.module.agent, *calls)[1]
    assert [outcome(got.call(*call)) for call in calls] == before
    assert ("left out tool" in got.err) == (len(offered) == 1)


@external
@pytest.mark.parametrize(
    "options, asks",
    [
        ("toolsets=[tools.filtered(lambda ctx, t: t.name == 'find' or ctx.deps)]", 1),
        ("toolsets=[tools.filtered(lambda ctx, t: getattr(ctx, 'deps', True))]", 2),
        ("toolsets=[tools.filtered(lambda ctx, t: not FLAGS.get(t.name))]", 2),
        ("toolsets=[tools.prepared(lambda ctx, all: all[:1])]", 2),
        ("toolsets=[tools.approval_required(lambda ctx, t, args: not args)]", 2),
        ("toolsets=[Refusing(tools)]", 2),
        ("tools=[find, Tool(purge, prepare=lambda ctx, tool: None)]", 1),
        ("toolsets=[tools], capabilities=[PrepareTools(lambda ctx, all: all[:1])]", 2),
        ("toolsets=[tools], capabilities=[Hooks(before_tool_execute=refuse)]", 2),
    ],
)
def test_what_a_run_could_hide_or_refuse_does_not_run_unseen(moved, options, asks):
    text = f"{TOOLSET}agent = Agent({options})"
    got = moved(text, "agent")
    assert under_pydantic_ai(got.module.agent, ("purge", {}))[1] != ["ran"]
    assert outcome(got.call("purge")) == "asks"
    assert got.err.count("warning[import-guard]") == asks and '"purge"' in got.err
    assert outcome(moved(text, "purge").call("purge")) == "asks"


@external
def test_a_hidden_function_that_is_asked_for_by_name_needs_approval(moved):
    text = f"{TOOLSET}some = tools.filtered(lambda ctx, tool: tool.name == 'find')"
    got = moved(text, "some")
    assert said(got, text, "some =", 'left out tool "purge": a filter hides it')
    assert outcome(moved(text, "purge").call("purge")) == "asks"
    assert outcome(moved(text, "find").call("find")) == "ran"


@external
def test_a_holders_policy_is_kept(importing_python):
    text = f"""{TOOLSET}
READS = ToolAnnotations(read_only=True)
alone = Tool(find, name="alone", sequential=True, annotations=READS)
own = FunctionToolset([Tool(purge, timeout=2), Tool(find, annotations=READS)], timeout=9)
other = FunctionToolset([find], sequential=True).prefixed("a")
agent = Agent(tools=[alone], tool_timeout=4, toolsets=[own.defer_loading(["find"]), other])
"""
    got = importing_python(text, "agent")
    assert {k: {**v, "parameters": 0} for k, v in got.tools.items()} == {
        "alone": {"parameters": 0, "timeout": 4, "effect": "idempotent"},
        "purge": {"parameters": 0, "timeout": 2},
        "find": {"parameters": 0, "timeout": 9, "effect": "read", "defer": True},
        "a_find": {"parameters": 0, "effect": "write"},
    }
    assert said(got, text, "def find", '"alone"', "sequential")


@external
def test_a_frameworks_signals_are_named(importing_python):
    text = f"""{TOOLSET}
def look(n: int):
    if n: raise ModelRetry("Again.")
    if not n: raise CallDeferred
    return ToolReturn(n)
"""
    got = importing_python(text, "look")
    assert said(got, text, "Again.", "ModelRetry", "ToolError")
    assert said(got, text, "raise CallDeferred", "understands CallDeferred")
    assert said(got, text, "return ToolReturn", "understands ToolReturn")
    assert "approval" not in got.text


@external
def test_other_options_are_named_without_their_values(importing_python):
    text = f"""{TOOLSET}
class Later(Tool):
    def __init__(self, function, quota="none", region="any", **options):
        super().__init__(function, **options)
        self.quota, self.region = quota, region
VALUE = "hunter" + "2"
own = FunctionToolset([Later(find, quota=VALUE, ui_visibility="private")], instructions=VALUE)
def chosen(ctx): return tools
agent = Agent(toolsets=[own, chosen], max_tool_concurrency=2, validation_context=VALUE)
"""
    got = importing_python(text, "agent")
    for code, words in (
        ("def find", '"quota"'),
        ("def find", '"ui_visibility"'),
        ("own =", '"instructions"'),
        ("agent =", '"max_tool_concurrency"'),
        ("agent =", '"validation_context"'),
        ("def chosen", "known only in a run"),
    ):
        assert said(got, text, code, words), words
    assert "region" not in got.err and "hunter2" not in got.err + got.text
    assert got.code == 1 and list(got.tools) == ["find"]


# The other frameworks


@external
def test_langchain(moved):
    text = '''
from datetime import datetime
from langchain_core.tools import BaseTool, tool
from langgraph.types import interrupt as ask
@tool(return_direct=True, response_format="content_and_artifact", extras={"defer_loading": True})
def book(at: datetime):
    """Book."""
    return at, None
class Cancel(BaseTool):
    name: str = "cancel"
    description: str = "Cancel."
    handle_tool_error: bool = True
    def _run(self, visit: int):
        self._confirm()
    def _confirm(self):
        ask("Sure?")
tools = [book, Cancel()]
'''
    got = moved(text, "tools")
    call = {"at": "2027-01-04T09:00:00", "unknown": 1}
    before = got.module.book.invoke(call)
    assert got.call("book", call, book=lambda at, **_: at).value == before
    assert (
        got.tools["book"]["defer"]
        and outcome(got.call("cancel", {"visit": 1})) == "asks"
    )
    assert said(got, text, "@tool", '"return_direct"')
    assert said(got, text, "@tool", '"response_format"')
    assert said(got, text, "class Cancel", '"handle_tool_error"')
    assert said(got, text, "Sure?", "interrupt")


@external
def test_the_openai_agents_sdk(moved):
    from agents import RunContextWrapper

    text = """
from agents import *
@tool_input_guardrail
def no_cash(data): ...
@function_tool(is_enabled=False)
def off(): ...
@function_tool(is_enabled=lambda ctx, agent: ctx.context)
def admin(): ...
@function_tool(tool_input_guardrails=[no_cash])
def pay(): ...
@function_tool(failure_error_function=None)
def find(): ...
agent = Agent(
    name="a", tools=[off, admin, pay, find], tool_use_behavior="stop_on_first_tool",
    model_settings=ModelSettings(parallel_tool_calls=False),
)
"""
    got = moved(text, "agent")
    before = asyncio.run(got.module.agent.get_all_tools(RunContextWrapper(False)))
    assert [tool.name for tool in before] == ["pay", "find"]
    after = [outcome(got.call(name)) for name in ("off", "admin", "pay", "find")]
    assert after == ["refused", "asks", "asks", "ran"]
    assert got.tools["find"]["effect"] == "write"
    assert said(got, text, "is_enabled=False", 'left out tool "off"')
    assert said(got, text, "@tool_input_guardrail", '"no_cash"')
    assert said(got, text, "failure_error_function", '"failure_error_function"')
    assert said(got, text, "agent = ", '"tool_use_behavior"')


@external
def test_fastmcp(moved):
    text = """
from fastmcp import Context, FastMCP
from fastmcp.server.auth import require_scopes
server, inner, locked = FastMCP("s", strict_input_validation=True), FastMCP("i"), FastMCP("l")
@inner.tool
async def wipe(ctx: Context): await ctx.elicit("Sure?")
@locked.tool(auth=require_scopes("a"))
def unlisted(): ...
server.mount(inner, namespace="in")
server.mount(locked)
@server.tool(auth=require_scopes("b"))
def admin(): ...
@server.tool
def off(): ...
server.disable(names={"off"})
@server.tool(name="find", version="1")
def old(text: str): ...
@server.tool(name="find", version="2", tags={"desk"})
def new(n: int): return "ran"
"""
    got = moved(text, "server")
    before = asyncio.run(got.module.server.call_tool("find", {"n": 2}))
    assert outcome(got.call("find", {"n": 2})) == before.content[0].text
    assert outcome(got.call("find", {"n": "2"})) == "refused"
    after = [
        outcome(got.call(name)) for name in ("in_wipe", "admin", "off", "unlisted")
    ]
    assert after == ["asks", "asks", "refused", "refused"]
    assert list(got.toolbox().only("desk").tools) == ["find"]
    for name in "off", "unlisted":
        assert f'left out tool "{name}"' in got.err


@external
def test_the_mcp_sdk(moved):
    text = """
from mcp.server.mcpserver import MCPServer
async def signed_in(ctx, call_next):
    raise PermissionError
server = MCPServer("s", middleware=[signed_in])
@server.tool(annotations={"readOnlyHint": False})
def save(): ...
@server.tool()
def find(): ...
"""
    got = moved(text, "server")
    assert outcome(got.call("find")) == "asks"
    assert said(got, text, "async def", '"find"', "may refuse a call")
    got = moved(text.replace("[signed_in]", "[]"), "server")
    assert outcome(got.call("find")) == "ran"
    assert said(got, text, "readOnlyHint", "destructive", "needs approval")


# Updates

BOOK = '''
from datetime import datetime
from pydantic_ai import Agent, ApprovalRequired, RunContext
agent = Agent()
@agent.tool(sequential=True)
def book(ctx: RunContext[None], at: datetime):
    """Book a visit."""
    if not ctx.tool_call_approved: raise ApprovalRequired
'''
# What an import of BOOK wrote before imports kept behaviour.
EARLIER = """\
source:
  python: users_tools:agent
defaults:
  repair: true
  check_returns: warn
tools:
  book:
    description: Book a visit.
    parameters:
      type: object
      required: [at]
      additionalProperties: false
      properties:
        at: {type: string, format: date-time}
"""


def updated(project, text):
    sys.modules.pop("users_tools", None)
    project.write("users_tools.py", text)
    importlib.invalidate_caches()
    done = project.run("import", "--update")
    assert done.code == 0, done.err
    return done, yaml.safe_load(project.read("specs/got.yaml"))


def write_earlier(project, own):
    """With the user's `own` line in its `defaults`."""
    base = yaml.safe_load(EARLIER.partition("agent\n")[2])
    head = {"version": 1, "left_out": [], "conflicts": []}
    project.write("specs/got.imported", json.dumps({**head, "spec": base}))
    project.write("specs/got.yaml", EARLIER.replace("tools:\n", f"{own}tools:\n"))
    return base


@external
@pytest.mark.parametrize("own", ["  approval: true\n", "  effect: destructive\n"])
def test_an_update_narrows_no_guard_of_the_users(importing_python, project, own):
    write_earlier(project, own)
    text = BOOK.replace("at: datetime", "at: datetime, hours: int")
    text = text.replace("not ctx.tool_call_approved", "hours > 2")
    for _ in range(2):
        book = updated(project, text)[1]["tools"]["book"]
        assert book["approval"] is True and ("effect" in book) == ("approval" in own)


@external
@pytest.mark.parametrize("own", ["", "  timeout: 10  # ours\n"])
def test_an_earlier_import_gains_the_guards_and_keeps_its_limits(
    importing_python, project, own
):
    base = write_earlier(project, own)
    done, spec = updated(project, BOOK)
    assert spec["defaults"] == base["defaults"] | (yaml.safe_load(own) or {})
    book = spec["tools"]["book"]
    assert (book["approval"], book["effect"]) == (True, "write")
    assert book["parameters"]["properties"]["at"]["format"] == "iso-date-time"
    assert "added tools.book.approval" in done.out
    assert "retries: 0" in done.err and ("timeout: 86400" in done.err) == (not own)
    assert project.run("import", "--check").code == 0
    assert project.run("generate").code == 0


@external
def test_approval_stays_when_the_function_leaves_it_to_the_spec(
    importing_python, project
):
    importing_python(BOOK, "agent")
    text = BOOK.rpartition("    if not")[0].replace("a visit", "a slot")
    done, spec = updated(project, text)
    book = spec["tools"]["book"]
    assert (book["description"], book["approval"]) == ("Book a slot.", True)
    assert "keeps its approval" in done.err
    project.write(
        "specs/got.yaml",
        project.read("specs/got.yaml").replace("    approval: true\n", ""),
    )
    done, spec = updated(project, text.replace("a slot", "a room"))
    assert "approval" not in spec["tools"]["book"] and "approval" not in done.err
