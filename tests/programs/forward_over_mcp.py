"""A server that follows its callers and asks them, and a toolset forwarded to it."""

import asyncio
import json
import os
import shlex

from command_line import TOOLBAKE, toolbake
from desk_app import tools
from mcp import Client, types
from mcp.server.request_state import RequestStateSecurity

from generated import Call, Toolbox, desk, remote
from generated.integrations.mcp import ask, bind, server


async def accept(context, params):
    return types.ElicitResult(action="accept", content={"name": "a"})


def record(args):
    schema = {"type": "object", "properties": {"name": {"type": "string"}}}
    form = types.ElicitRequest(params={"message": "Name?", "requestedSchema": schema})
    return ask(form=form)["form"].content["name"]


async def main():
    served = server(
        tools,
        ask_approval=True,
        for_caller=lambda context: tools.given(tenant="acme", categories=["billing"]),
        request_state_security=RequestStateSecurity.ephemeral(),
    )
    async with Client(served, elicitation_callback=accept) as client:
        assert (await client.call_tool("refund", {"order": 2})).content[0].text == "10"
        assert (await client.call_tool("record")).content[1].type == "audio"
        [result] = await Toolbox(bind(remote, client)).arun([Call("tickets_there")])
        assert result.value == {"result": [{"id": "acme"}]}
    asking = server(Toolbox(desk.TOOLS["record"].bind(record)))
    async with Client(asking, elicitation_callback=accept) as client:
        assert (await client.call_tool("record")).content[0].text == "a"


asyncio.run(main())

# The same with no Python, and with the values in variables.
os.environ.update(TENANT="acme", CATEGORIES='["billing"]')
serve = [
    TOOLBAKE,
    "serve",
    "desk_app:tools",
    "--only",
    "customer",
    "--approval",
    "deny",
]
serve += ["--value", "tenant=TENANT", "--json-value", "categories=CATEGORIES"]
call = ["call", "remote", "tickets_there", "--command", shlex.join(serve)]
call += ["--key-env", "TENANT", "--key-env", "CATEGORIES"]
assert json.loads(toolbake(*call).stdout) == {"result": [{"id": "acme"}]}
