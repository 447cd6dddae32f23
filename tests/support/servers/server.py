"""The HTTP side: a path picks an API, whose module reads the request and writes the reply."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from . import anthropic, bedrock, chat, cohere, gemini, interactions, responses
from .script import Reject, Say, Speech, check, need

_BY_PATH = {
    "/chat/completions": chat,
    "/responses": responses,
    "/messages": anthropic,
    ":generateContent": gemini,
    ":streamGenerateContent": gemini,
    "/interactions": interactions,
    "/converse": bedrock,
    "/converse-stream": bedrock,
    "/v2/chat": cohere,
}
API_OF_WIRE = {
    "openai": responses,
    "anthropic": anthropic,
    "gemini": gemini,
    "gemini_interactions": interactions,
    "bedrock": bedrock,
    "cohere": cohere,
    **dict.fromkeys(
        ["openai_chat", "xai", "mistral", "ollama", "deepseek", "moonshot"], chat
    ),
}


def rendered(wire, say, number=0, stream=False):
    """A turn as a wire's reply, or as its list of events, without any server."""
    api, speech = API_OF_WIRE[wire], Speech(say, number)
    body = {"model": wire, "stream_options": {"include_usage": True}}
    return list(api.events(speech, body)) if stream else api.reply(speech, body)


class Server(ThreadingHTTPServer):
    """`seen` lists the requests that were well formed, and `rejected` why others were not."""

    def __init__(self, model):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.seen = []
        self.rejected = []
        self._model = model if callable(model) else _scripted(list(model))
        self._signatures = {}

    def answer(self, path, headers, body):
        """The content type, and the reply in the pieces that it is sent in."""
        api = next((api for end, api in _BY_PATH.items() if path.endswith(end)), None)
        if api is None:
            raise Reject(f"no API at {path}", 404)
        try:
            seen = api.read(body)
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise Reject(f"a malformed request: {error!r}") from error
        seen.api, seen.path, seen.headers = (
            api.__name__.rpartition(".")[2],
            path,
            headers,
        )
        check(seen, self._signatures)
        self.seen.append(seen)
        said = self._model(seen)
        if isinstance(said, Say):
            speech = Speech(said, len(seen.turns))
            self._signatures[speech.number] = speech.signature
            streams = path.endswith(("-stream", ":streamGenerateContent"))
            write = api.events if streams or body.get("stream") else api.reply
            said = write(speech, body)
        if isinstance(said, dict):
            return "application/json", [json.dumps(said).encode()]
        if api is bedrock:
            return "application/vnd.amazon.eventstream", list(map(bedrock.frame, said))
        end = [b"data: [DONE]\n\n"] if api is chat else []
        return "text/event-stream", [*map(_sse, said), *end]


def _scripted(turns):
    def model(seen):
        need(turns, "the script has no more turns")
        return turns.pop(0)

    return model


def _sse(event):
    kind = event.get("type") or event.get("event_type")
    head = f"event: {kind}\n" if kind else ""
    return f"{head}data: {json.dumps(event)}\n\n".encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {key.lower(): value for key, value in self.headers.items()}
        status, more = 200, {}
        try:
            kind, parts = self.server.answer(self.path.partition("?")[0], headers, body)
        except Reject as refusal:
            self.server.rejected.append(str(refusal))
            error = {"type": "invalid_request_error", "message": str(refusal)}
            data = refusal.body or {"error": error, "message": str(refusal)}
            kind = "text/html" if isinstance(data, str) else "application/json"
            text = data if isinstance(data, str) else json.dumps(data)
            status, parts, more = refusal.status, [text.encode()], refusal.headers
        self.send_response(status)
        for name, value in {"Content-Type": kind, **more}.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(sum(map(len, parts))))
        self.end_headers()
        self.wfile.write(b"".join(parts))

    def log_message(self, format, *args):
        pass


@contextmanager
def serve(model):
    with Server(model) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()
