"""Guarded, Whole and Apart over MCP, on each transport and in both eras of the protocol."""

import asyncio
import dataclasses
import gc
import json
import socket
import threading
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from importlib import import_module

import pytest

from tests.integrations import sample
from tests.integrations.test_mcp_callers import box, user
from tests.integrations.test_serve import over_http

SPEC = """
tools:
  peek: {description: Peek., effect: read, cache: true}
  wait: {description: Wait., effect: read}
  save: {description: Save., parameters: {properties: {n: {type: integer}}}}
  count:
    description: Count.
    effect: read
    max_result_tokens: 200
    parameters: {required: [to], properties: {to: {type: integer}}}
  card:
    description: A card.
    effect: read
    returns: {type: object, properties: {number: {type: string}}}
  refund:
    description: Refund.
    effect: destructive
    parameters:
      required: [tenant]
      properties:
        tenant: {type: string, valueFrom: tenant}
        percent: {type: integer, default: 10}
"""
OLD, NEW = "legacy", "2026-07-28"

# A transport, the protocol, and whether the clients are signed in.
WITH_CALLERS = [
    ("direct", NEW, False),
    ("streams", OLD, False),
    ("streams", NEW, False),
    ("http", OLD, False),
    ("http", NEW, True),
    ("stateless", OLD, True),
]
ANONYMOUS = [("http", NEW, False), ("stateless", OLD, False)]


def on(ways):
    return pytest.mark.parametrize("way", ways, ids=lambda w: "-".join(map(str, w)))


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["mcp"])


@pytest.fixture
def mcp(pkg):
    return import_module(f"{pkg.__name__}.integrations.mcp")


class Verifier:
    """One application, whose users differ only in their tokens."""

    async def verify_token(self, token):
        from mcp.server.auth.provider import AccessToken

        return AccessToken(token=token, client_id="app", scopes=[])


@asynccontextmanager
async def listening(server, **options):
    import uvicorn

    class Server(uvicorn.Server):
        async def main_loop(self):  # uvicorn's own looks ten times a second
            while not self.should_exit:
                await asyncio.sleep(0.005)

    app = server.streamable_http_app(**options)
    web = Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        serving = asyncio.create_task(web.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/mcp"
        finally:
            web.should_exit = True
            await serving


def meet(server, way, work, **options):
    """Runs `work(one, other)` with two clients."""
    from mcp import Client
    from mcp.client._memory import InMemoryTransport
    from mcp.server.auth.settings import AuthSettings
    from sse_starlette.sse import AppStatus

    transport, mode, signed_in = way
    settings = {"stateless_http": transport == "stateless"}
    if signed_in:
        auth = AuthSettings(issuer_url="http://127.0.0.1", resource_server_url=None)
        settings |= {"auth": auth, "token_verifier": Verifier()}

    async def main():
        async with AsyncExitStack() as stack:
            if transport == "direct":
                ends = [server] * 2
            elif transport == "streams":
                ends = [InMemoryTransport(server) for _ in range(2)]
            else:
                url = await stack.enter_async_context(listening(server, **settings))
                ends = [over_http(url, signed_in and name) for name in ("ann", "bob")]
            clients = [Client(end, mode=mode, **options) for end in ends]
            entered = [await stack.enter_async_context(each) for each in clients]
            return await asyncio.wait_for(work(*entered), 30)

    try:
        return asyncio.run(main())
    finally:
        AppStatus.should_exit = False  # it would end the next server's streams


async def said(client, *call):
    return (await client.call_tool(*call)).content[0].text


@on(WITH_CALLERS + ANONYMOUS)
def test_a_cached_read_stays_with_its_caller(pkg, mcp, way):
    async def work(one, other):
        first = await said(one, "peek")
        gc.collect(1)
        return [first, await said(other, "peek"), await said(one, "peek")]

    numbers, shared, seen = iter(range(9)), {}, []
    tools = box(pkg, peek=lambda args: next(numbers))
    server = mcp.server(
        tools,
        lifespan=lambda server: nullcontext(shared),
        for_caller=lambda context: seen.append(context.lifespan_context) or tools,
    )
    assert meet(server, way, work) == ["0", "1", "2" if way in ANONYMOUS else "0"]
    assert all(value is shared for value in seen)


@on(WITH_CALLERS + ANONYMOUS)
@pytest.mark.parametrize("slow", ["save", "wait", "refund"])
def test_one_caller_holds_up_no_other(pkg, mcp, way, slow):
    begun, finish = asyncio.Event(), asyncio.Event()

    async def stall(args):
        if not begun.is_set():
            begun.set()
            await finish.wait()
        return True

    async def work(one, other):
        held = asyncio.create_task(said(one, slow))
        await begun.wait()
        answers = [await said(other, name) for name in ("save", "wait", "refund")]
        finish.set()
        return [*answers, await held]

    options = {"concurrency": 1, "approve": stall}
    tools = box(pkg, options, save=stall, wait=stall, refund=stall).given(tenant="a")
    assert meet(mcp.server(tools), way, work) == ["true"] * 4


@on(WITH_CALLERS)
def test_a_callers_writes_run_alone_in_the_order_of_their_requests(pkg, mcp, way):
    came, events, all_came = [], [], asyncio.Event()

    async def for_caller(context):
        if context.method == "tools/call":
            came.append(context.params["arguments"]["n"])
            if len(came) == 4:
                all_came.set()
            await all_came.wait()  # so the last to come is the first to know its Toolbox
        return tools

    async def save(args):
        events.append(args.n)
        for _ in range(50):
            await asyncio.sleep(0)
        events.append(args.n)

    def work(one, other):
        return asyncio.gather(*(said(one, "save", {"n": n}) for n in range(4)))

    tools = box(pkg, save=save)
    meet(mcp.server(tools, for_caller=for_caller), way, work)
    assert events == [n for n in came for _ in range(2)]


@on(WITH_CALLERS)
def test_a_client_cannot_take_all_places(pkg, mcp, way):
    finish = asyncio.Event()

    async def work(one, other):
        flood = [asyncio.create_task(said(one, "wait")) for _ in range(6)]
        while sum(task.done() for task in flood) < 3:
            left = [task for task in flood if not task.done()]
            await asyncio.wait(left, return_when=asyncio.FIRST_COMPLETED)
        refused = [task.result() for task in flood if task.done()]
        assert all("too many calls" in text for text in refused)
        assert await said(other, "peek") == "1"
        finish.set()
        assert (await asyncio.gather(*flood)).count("true") == 3
        assert await said(one, "wait") == "true"

    tools = box(pkg, wait=lambda args: finish.wait(), peek=lambda args: 1)
    meet(mcp.server(tools, max_calls=6), way, work)
    with pytest.raises(ValueError, match="max_calls"):
        mcp.server(tools, max_calls=0)


def test_a_write_that_timed_out_stops_its_own_clients_writes_alone(pkg, mcp):
    finish = threading.Event()

    async def work(one, other):
        await said(one, "save", {"n": 1})
        return [await said(client, "save", {"n": 0}) for client in (one, other)]

    options = {"policy": {"save": {"timeout": 0.5}}}
    tools = box(pkg, options, save=lambda args: args.n and finish.wait(30))
    own, others = meet(mcp.server(tools), WITH_CALLERS[0], work)
    finish.set()
    assert "still running" in own and others == "0"


@on(WITH_CALLERS + ANONYMOUS)
def test_a_cut_result_is_read_to_its_end_under_its_own_values(pkg, mcp, way):
    async def work(one, other):
        cut = await one.call_tool("count", {"to": 500})
        assert len(json.dumps(cut.structured_content)) < 1000
        assert await sample.count_to_its_end(one, 500) == list(range(500))
        tenant.append("b")
        handle = cut.content[0].text.partition("with handle ")[2].partition('"')[0]
        assert "expired" in await said(other, "read_result", {"handle": handle})

    tenant, tools = ["a"], box(pkg, count=lambda args: [*range(args.to)], refund=id)
    server = mcp.server(tools, for_caller=lambda _: tools.given(tenant=tenant[-1]))
    meet(server, way, work)


@on(WITH_CALLERS[:2])
def test_structured_content_says_no_more_than_the_text(pkg, mcp, way):
    def around(call, proceed):
        result = proceed()
        return dataclasses.replace(result, content=result.content.replace("41", "**"))

    async def work(one, other):
        large = await one.call_tool("count", {"to": 0})
        assert len(large.model_dump_json()) < 3000
        for name in ("card", "peek"):
            result = await one.call_tool(name)
            assert result.structured_content == {"number": "**11"}
            assert "41" not in result.model_dump_json()

    handlers = dict.fromkeys(["card", "peek"], lambda args: {"number": "4111"})
    handlers["count"] = lambda args: {"rows": [*range(5000)]}
    meet(mcp.server(box(pkg, {"around": around}, **handlers)), way, work)


@on(WITH_CALLERS[:5])
def test_the_user_sees_the_defaults_and_no_host_value(pkg, mcp, way):
    asked, tools = [], box(pkg, refund=lambda args: args.percent).given(tenant="acme")
    server, yes = mcp.server(tools, ask_approval=True), user("accept", asked)
    work = lambda one, other: said(one, "refund")  # noqa: E731
    assert meet(server, way, work, elicitation_callback=yes) == "10"
    [message] = asked
    assert '"percent": 10' in message and "acme" not in message


def replying(client, asked=None, action="accept"):
    """A call of `refund` by hand: a new one, or the reply to the questions of `asked`."""
    from mcp import types

    state = asked and {
        "request_state": asked.request_state,
        "input_responses": dict.fromkeys(
            asked.input_requests, types.ElicitResult(action=action)
        ),
    }
    return client.session.call_tool("refund", allow_input_required=True, **state or {})


@pytest.mark.parametrize("options", [{}, {"approve": lambda call: True}])
@pytest.mark.parametrize("asks", [False, True])
def test_a_state_that_is_sent_twice_runs_once(pkg, mcp, ran, options, asks):
    from mcp import types

    def refund(args):
        form = {
            "message": "Sure?",
            "requestedSchema": {"type": "object", "properties": {}},
        }
        if asks:
            mcp.ask(sure=types.ElicitRequest(params=form))
        ran.append(args)

    async def work(one, other):
        for runs in (1, 2):
            asked = await replying(one)
            for _ in range(1 + asks):
                following = await replying(one, asked)
                again = await replying(other, asked)
                assert "already started" in again.content[0].text
                asked = following
            assert len(ran) == runs

    tools = box(pkg, options, refund=refund).given(tenant="a")
    server = mcp.server(tools, ask_approval=True)
    meet(server, WITH_CALLERS[0], work, elicitation_callback=user("accept", []))


def test_a_call_that_has_changed_is_asked_about_again(pkg, mcp, ran):
    async def work(one, other):
        first = await replying(one)
        now.append(tools.given(tenant="b"))
        second = await replying(one, first)
        assert second.input_requests and not ran
        now.append(box(pkg, unguarded, refund=ran.append).given(tenant="b"))
        assert (await replying(one, second, "decline")).is_error
        now.pop()
        await replying(one, second)
        now.pop()
        await replying(one, first)

    unguarded = {"policy": {"refund": {"effect": "write"}}}
    tools = box(pkg, refund=ran.append)
    now = [tools.given(tenant="a")]
    server = mcp.server(tools, ask_approval=True, for_caller=lambda context: now[-1])
    meet(server, WITH_CALLERS[0], work, elicitation_callback=user("accept", []))
    assert [args.tenant for args in ran] == ["b"]


def test_an_error_of_for_caller_quotes_no_value(pkg, mcp, caplog):
    from mcp import MCPError

    def for_caller(context):
        raise errors.pop()

    async def work(one, other):
        for expected in ("Internal server error", r"No \[redacted\]"):
            with pytest.raises(MCPError, match=expected):
                await one.call_tool("refund")

    errors = [pkg.ToolError("No tenant-acme."), KeyError("a-callers-token")]
    tools = box(pkg, refund=id).given(tenant="tenant-acme")
    meet(mcp.server(tools, for_caller=for_caller), WITH_CALLERS[0], work)
    assert "KeyError" in caplog.text and "in for_caller" in caplog.text
    assert "a-callers-token" not in caplog.text
