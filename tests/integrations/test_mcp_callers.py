"""What the MCP server does for its callers: progress, questions, and their own tools."""

import asyncio
import base64
import re
from importlib import import_module

import pytest

SPEC = """
tools:
  look:
    description: Look.
    effect: read
    tags: [guest]
    returns: {type: object}
    parameters: {required: [tenant], properties: {tenant: {type: string, valueFrom: tenant}}}
  save: {description: Save.}
  peek: {description: Peek., effect: read}
  wipe: {description: Wipe., effect: destructive, parameters: {properties: {n: {type: integer}}}}
"""


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["mcp"])


@pytest.fixture
def mcp(pkg):
    return import_module(f"{pkg.__name__}.integrations.mcp")


@pytest.fixture(params=["legacy", "2026-07-28"])
def connect(request):
    from mcp import Client

    return lambda server, **options: Client(server, mode=request.param, **options)


@pytest.fixture
def call(connect):
    def once(server, *given, progress_callback=None, **options):
        async def main():
            async with connect(server, **options) as client:
                return await client.call_tool(
                    *given, progress_callback=progress_callback
                )

        return asyncio.run(main())

    return once


def box(pkg, options=None, **handlers):
    bound = [pkg.desk.TOOLS[name].bind(handler) for name, handler in handlers.items()]
    return pkg.Toolbox(bound, **options or {})


def user(action, asked, content=None):
    from mcp import types

    async def answer(context, params):
        asked.append(params.message)
        return types.ElicitResult(action=action, content=content)

    return answer


def test_progress_reaches_the_client_and_only_grows(pkg, mcp, call):
    def save(args):
        for done in (1, 2, 1, 3):
            pkg.Progress.report(done, 3, f"step {done}")

    async def note(*report):
        reports.append(report)

    reports = []
    call(mcp.server(box(pkg, save=save)), "save", progress_callback=note)
    assert reports == [(n, 3, f"step {n}") for n in (1, 2, 3)]


def test_audio_files_and_links(pkg, mcp, call):
    files = [
        pkg.Attachment(b"\xff", "audio/wav"),
        pkg.Attachment("a,b", "text/csv", "file:///a.csv"),
        pkg.Attachment(b"\xfe", "application/pdf"),
        pkg.Attachment(None, uri="https://files.example/b.zip"),
    ]
    tools = box(pkg, save=lambda args: files)
    text, audio, table, document, link = call(mcp.server(tools), "save").content
    assert (audio.type, base64.b64decode(audio.data)) == ("audio", b"\xff")
    assert (table.resource.text, table.resource.uri) == ("a,b", "file:///a.csv")
    assert base64.b64decode(document.resource.blob) == b"\xfe"
    assert (link.type, link.name) == ("resource_link", "b.zip")
    assert "a,b" not in text.text
    for_a_model = tools.run([pkg.Call("save")])[0].content
    assert '"text":"a,b"' in for_a_model and "1 bytes, not shown" in for_a_model


@pytest.mark.parametrize(
    "action, options, arguments, questions, runs",
    [
        ("accept", {}, {"n": 7}, 1, 1),
        ("decline", {}, {"n": 7}, 1, 0),
        ("cancel", {}, {"n": 7}, 1, 0),
        ("accept", {}, {"n": "x"}, 0, 0),
        ("accept", {"approve": lambda call: False}, {"n": 7}, 1, 0),
        ("decline", {"approve": lambda call: True}, {"n": 7}, 1, 0),
    ],
)
def test_the_clients_user_approves(
    pkg, mcp, call, action, options, arguments, questions, runs
):
    asked, ran = [], []
    server = mcp.server(box(pkg, options, wipe=ran.append), ask_approval=True)
    result = call(server, "wipe", arguments, elicitation_callback=user(action, asked))
    assert (len(asked), len(ran), result.is_error) == (questions, runs, not runs)
    assert all("wipe" in message and '"n": 7' in message for message in asked)


def test_nobody_is_asked_unless_both_sides_want_it(pkg, mcp, call):
    asked, ran = [], []
    tools = box(pkg, wipe=ran.append)
    unasked = call(
        mcp.server(tools), "wipe", elicitation_callback=user("accept", asked)
    )
    unable = call(mcp.server(tools, ask_approval=True), "wipe")
    assert all("no way to ask" in r.content[0].text for r in (unasked, unable))
    assert asked == ran == []


def test_an_approval_holds_for_its_own_arguments_alone(pkg, mcp):
    from mcp import Client, MCPError, types

    async def main():
        server = mcp.server(box(pkg, wipe=ran.append), ask_approval=True)
        async with Client(server, elicitation_callback=user("accept", [])) as client:

            def wipe(n, **options):
                send = client.session.call_tool
                return send("wipe", {"n": n}, allow_input_required=True, **options)

            first = await wipe(1)
            yes = dict.fromkeys(
                first.input_requests, types.ElicitResult(action="accept")
            )
            assert (await wipe(2, input_responses=yes)).input_requests
            with pytest.raises(MCPError, match="requestState"):
                await wipe(2, input_responses=yes, request_state=first.request_state)
            await wipe(1, input_responses=yes, request_state=first.request_state)

    ran = []
    asyncio.run(main())
    assert [args.n for args in ran] == [1]


def test_a_handler_asks_after_its_call_was_approved(pkg, mcp, call):
    from mcp import types

    def wipe(args):
        schema = {"type": "object", "properties": {"why": {"type": "string"}}}
        form = types.ElicitRequest(
            params={"message": "Why?", "requestedSchema": schema}
        )
        return mcp.ask(reason=form)["reason"].content["why"]

    asked, tools = [], box(pkg, {"approve": lambda call: True}, wipe=wipe)
    answer = user("accept", asked, {"why": "spring"})
    result = call(
        mcp.server(tools, ask_approval=True), "wipe", elicitation_callback=answer
    )
    assert (result.content[0].text, asked[1:]) == ("spring", ["Why?"])
    assert tools.run([pkg.Call("wipe")])[0].status == "failed"
    answer = user("accept", [], {"why": 7})
    result = call(mcp.server(tools), "wipe", elicitation_callback=answer)
    assert result.is_error and "does not fit" in result.content[0].text


def test_values_and_tools_follow_the_caller(pkg, mcp, connect):
    from mcp import MCPError

    tools = box(pkg, look=lambda args: {"tenant": args.tenant}, save=print)
    roles = {"a": ["guest"], "b": ["guest", "save"]}

    def for_caller(context):
        name = context.session.client_params.client_info.name
        return tools.given(tenant=name).only(*roles[name])

    async def visit(name):
        from mcp import types

        info = types.Implementation(name=name, version="1")
        async with connect(server, client_info=info) as client:
            try:
                listed = [tool.name for tool in (await client.list_tools()).tools]
                seen = (await client.call_tool("look")).structured_content
                await client.call_tool("save")
            except MCPError as error:
                return error.message if name == "c" else (listed, seen, error.code)
            return listed, seen

    server = mcp.server(tools, for_caller=for_caller)
    assert asyncio.run(visit("a")) == (["look", "read_result"], {"tenant": "a"}, -32602)
    assert asyncio.run(visit("b")) == (["look", "save", "read_result"], {"tenant": "b"})
    assert asyncio.run(visit("c")) == "Internal server error"
    with pytest.raises(ValueError, match="tenant"):
        mcp.server(tools)


def test_toolboxes_built_anew_share_handles_and_no_cached_result(pkg, mcp, connect):
    def for_caller(context):
        def peek(args):
            ran.append(args)
            return list(range(5000))

        options = {"policy": {"peek": {"cache": True}}, "cache_scope": "everyone"}
        return box(pkg, options, peek=peek)

    async def main():
        server = mcp.server(for_caller(None), for_caller=for_caller)
        async with connect(server) as client:
            for _ in range(2):
                first = (await client.call_tool("peek")).content[0].text
            [handle] = re.findall(r"res_[\w-]+", first)
            return await client.call_tool("read_result", {"handle": handle})

    ran = []
    assert not asyncio.run(main()).is_error and len(ran) == 2


def test_a_write_holds_up_its_own_clients_reads_alone(pkg, mcp, connect):
    async def main():
        writing, finish = asyncio.Event(), asyncio.Event()

        async def save(args):
            writing.set()
            await finish.wait()

        server = mcp.server(box(pkg, save=save, peek=lambda args: finish.is_set()))
        async with connect(server) as one, connect(server) as other:
            write = asyncio.create_task(one.call_tool("save"))
            await writing.wait()
            own = asyncio.create_task(one.call_tool("peek"))
            others = await asyncio.wait_for(other.call_tool("peek"), 10)
            finish.set()
            return [r.content[0].text for r in (others, await own, await write)]

    assert asyncio.run(main()) == ["false", "true", "null"]


def test_the_list_follows_the_policy_in_force(pkg, mcp, connect):
    async def main():
        async with connect(mcp.server(tools.given(tenant="a"))) as client:
            return (await client.list_tools()).tools

    policy = {"look": {"effect": "destructive", "check_returns": "warn"}}
    tools = box(
        pkg, {"policy": policy | {"wipe": {"effect": "write"}}}, look=id, wipe=id
    )
    look, wipe, _ = asyncio.run(main())
    assert (look.annotations.read_only_hint, look.annotations.destructive_hint) == (
        False,
        True,
    )
    assert (look.output_schema, wipe.annotations.destructive_hint) == (None, None)
