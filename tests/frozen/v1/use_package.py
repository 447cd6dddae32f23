"""Uses every public name of the generated package."""

import asyncio
import json
from pathlib import Path

import tools
from app import Shop, bound, toolbox
from tools import Call, Conversation, Toolbox, common, shop, stores, targets
from tools.integrations import langchain, mcp, openai_agents, pydantic_ai


def reply(text=None, arguments=None):
    message = {"role": "assistant", "content": text}
    if arguments:
        function = {"name": "count", "arguments": arguments}
        message["tool_calls"] = [{"id": "c1", "type": "function", "function": function}]
    choice = {
        "message": message,
        "finish_reason": "tool_calls" if arguments else "stop",
    }
    return {"choices": [choice], "usage": {"prompt_tokens": 3, "completion_tokens": 2}}


def model(messages, **options):
    last = messages[-1]
    return (
        reply(last["content"])
        if last["role"] == "tool"
        else reply(None, '{"sku":"AB"}')
    )


def raises(kind, action):
    try:
        action()
    except kind as error:
        return error
    raise AssertionError(f"no {kind}")


# Tools and their types
edit = shop.TOOLS["edit"]
call = {"from": "2027-01-02", "note": None, "size": {"width": 2}, "tags": {"a": 1}}
call["price"] = {"kind": "paid", "cents": 5}
args = edit.parse(call)
assert isinstance(edit, tools.Tool) and isinstance(bound[0], tools.Bound)
assert (args.from_, args.content_type, args.note, args.file) == (
    "2027-01-02",
    "a",
    None,
    None,
)
assert args.size == shop.EditArgsSize(width=2)
assert args.price == shop.EditArgsPricePaid(kind="paid", cents=5)
assert isinstance(edit.parse({}).note, tools.Absent) and not tools.ABSENT
assert (edit.name, edit.policy.effect, edit.policy.timeout) == (
    "edit",
    "idempotent",
    10,
)
policy = edit.policy
assert (policy.retries, policy.backoff, policy.after) == (2, 1, ("count",))
assert (policy.cache, policy.approval, policy.max_result_tokens) == (None, False, 2000)
assert edit.description.startswith("Change") and shop.Sku is common.Sku
error = raises(
    tools.InvalidArguments, lambda: shop.TOOLS["count"].parse('{"sku": "a"}')
)
assert [(f.field, f.message, f.suggestion) for f in error.faults] == [
    ("sku", "Use capitals.", "")
]
assert error.faults[0].path == ("sku",)
error = tools.ToolError("No.", "Ask.", True)
assert (error.message, error.suggestion, error.retry) == ("No.", "Ask.", True)

# Targets
for folder in Path("tools/schemas").iterdir():
    target = getattr(targets, folder.name)
    assert isinstance(target, tools.Target) and target.name == folder.name
    assert target.tools(shop) == json.loads((folder / "shop.json").read_bytes())
    assert (
        edit.dump(edit.parse(edit.encode(call, target=target), target=target)) == call
    )
assert (targets.relay.model, targets.relay.api_key_env) == (
    "another-model",
    "GATEWAY_KEY",
)
assert targets.gateway.base_url.startswith("http://127.0.0.1:")
calls = targets.openai_chat.calls(reply(None, '{"sku":"AB"}'))
assert (calls[0].name, calls[0].id, calls[0].target) == (
    "count",
    "c1",
    targets.openai_chat,
)
assert targets.openai_chat.results(toolbox.run(calls))[0]["tool_call_id"] == "c1"
assert raises(tools.ReplyError, lambda: targets.openai.calls({"error": "x"})).reply


# The executor
class Forgetful(stores.Store):
    def get(self, toolset, key):
        return "1", None

    def set(self, toolset, version, key, value, seconds):
        pass

    def clear(self, toolset):
        pass


class Down:
    def execute_command(self, *words, **options):
        raise ConnectionError

    mget = get = set = delete = execute_command


memory = stores.Memory(max_entries=10, max_characters=1000)
version, _ = memory.get("shop", "key")
memory.set("shop", version, "key", "value", 60)
assert memory.get("shop", "key") == (version, "value")
memory.clear("shop")
assert memory.get("shop", "key")[1] is None
for store in (memory, Forgetful(), stores.Redis(Down(), prefix="p")):
    box = Toolbox(
        shop.bind(Shop()),
        bound[-1],
        concurrency=2,
        policy={"*": {"backoff": 0}, "edit": {"after": [], "retries": 1}},
        approve=lambda call: True,
        cache=store,
        cache_scope="user",
        around=lambda call, proceed: proceed(),
    )
    turn = [Call("count", {"sku": sku}) for sku in ("AB", "NONE", "a")]
    turn += [
        Call("edit", "{}", id="1", target=None),
        Call("admin_wipe", {}),
        Call("no", {}),
    ]
    for results in (box.run(turn), asyncio.run(box.arun(turn))):
        statuses = [result.status for result in results]
        assert statuses == ["ok", "failed", "invalid", "ok", "ok", "not_found"]
        assert results[0].value == shop.Stock(count=7) and results[3].attempts == 1
        assert json.loads(results[3].content) == ["a", "kept"]
        assert results[4].images[0].data == b"picture" and results[4].call is turn[4]
        assert isinstance(results[0], tools.Result)
assert toolbox.run([Call("admin_wipe", {})])[0].status == "denied"
answering = Toolbox(
    *bound, around=lambda call, _: tools.Result(call, "denied", "Not today.")
)
assert answering.run([Call("count", {})])[0].content == "Not today."
assert list(toolbox.tools) == ["count", "edit", "admin_wipe"]
assert list(toolbox.select("picture", limit=1).tools) == ["admin_wipe"]
chosen = toolbox.select(
    "库存",
    pinned=["admin_wipe"],
    whole_toolsets=True,
    max_tokens=5000,
    target=targets.openai,
    embed=lambda texts: [[1.0, len(text)] for text in texts],
)
assert chosen.tools.keys() == toolbox.tools.keys()

# Conversations
chat = Conversation(
    targets.openai_chat,
    toolbox,
    "How many?",
    system="Be brief.",
    history=[],
    choice="count",
    max_turns=3,
)
assert chat.run(model, on_text=print, model="m") == chat.text == '{"count":7}'
assert (chat.done, chat.stop, chat.stop_reason, len(chat.messages)) == (
    True,
    "answer",
    "stop",
    4,
)
usage = chat.usage
assert (
    usage.input_tokens,
    usage.cached_tokens,
    usage.output_tokens,
    usage.total_tokens,
) == (6, 0, 4, 10)
chat.send("Again?")
assert asyncio.run(chat.arun(model, model="m")) == '{"count":7}'
EVENT = {
    "choices": [{"index": 0, "delta": {"content": "Bye."}, "finish_reason": "stop"}]
}


async def events():
    yield EVENT


async def streamed():
    return [text async for text in chat.astream(events())]


chat.send("Thanks.")
assert list(chat.stream([EVENT])) == ["Bye."]
chat.send("Thanks.")
assert asyncio.run(streamed()) == ["Bye."]

saved = Path("conversation.json").read_text()
for _ in range(2):
    chat = Conversation.load(targets.openai_chat, toolbox, saved)
    saved = chat.save()
    chat.respond(toolbox.run(chat.pending))
    request = chat.request(model="m")
    assert [m["role"] for m in request["messages"]] == [
        "system",
        "user",
        "assistant",
        "tool",
    ]
    assert chat.receive(model(**request)) == [] and chat.text == '{"count":7}'
    assert chat.usage.total_tokens == 10

# Integrations
assert mcp.server(toolbox, name="shop").name == "shop"
assert pydantic_ai.toolset(toolbox, targets.openai_chat, id="shop").id == "shop"
for adapter in (langchain, openai_agents):
    names = [tool.name for tool in adapter.tools(toolbox, targets.openai_chat)]
    assert names == [*toolbox.tools, "read_result"]
