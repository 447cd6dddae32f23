"""Takes a request's tools from a target, reads a reply's calls, and writes their results."""

import json
from pathlib import Path

import pytest
import tools
from chat_replies import reply
from shop_app import toolbox
from tools import shop, targets

for folder in Path("tools/schemas").iterdir():
    target = getattr(targets, folder.name)
    assert isinstance(target, tools.Target) and target.name == folder.name
    assert target.tools(shop) == json.loads((folder / "shop.json").read_bytes())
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
with pytest.raises(tools.ReplyError) as raised:
    targets.openai.calls({"error": "x"})
assert raised.value.reply
