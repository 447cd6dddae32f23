"""The migration page's tool goes on the wire as it did before the move."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from tests.support.pages import blocks

PAGE = blocks("docs/how-to/migrate-from-pydantic-ai.md")
REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "m",
    "choices": [
        {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": "ok"},
        }
    ],
}


class Recorder(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.sent = json.loads(
            self.rfile.read(int(self.headers["Content-Length"]))
        )
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(REPLY).encode())


def tools_sent_by(agent):
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.providers.openai import OpenAIProvider

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        model = OpenAIChatModel(
            "gpt-4o", provider=OpenAIProvider(base_url=url, api_key="dummy")
        )
        agent.run_sync("How much to Oslo?", model=model, deps={})
    return server.sent["tools"]


@pytest.mark.external
def test_the_wire_schema_is_the_same(importing_python, build):
    [source] = [block.text for block in PAGE if block.title == "travel_agent.py"]
    got = importing_python(source, "agent")
    assert (got.code, got.err) == (0, "")
    package = build({"travel": got.text}, targets=["openai_chat"])
    before = tools_sent_by(runpy.run_path("users_tools.py")["agent"])
    assert package.targets.openai_chat.tools(package.travel) == before
