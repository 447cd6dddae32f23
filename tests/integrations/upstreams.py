"""Small MCP servers of the protocol of 2025-11-25: one on loopback, and this file as a command.

They have these tools. `look` and `pay` answer at once, `ask` asks the user which book is meant,
`settings` tells what the process was given, `die` ends it, and `hang` never answers.
"""

import json
import os
import socket
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

SPEC = """
prefix: NAME_
tools:
  look: {description: Look., mcp: look, effect: read}
  pay: {description: Pay., mcp: pay}
  once: {description: Pay., mcp: pay, retries: 0}
  settings: {description: Tell., mcp: settings, effect: read}
  die: {description: Die., mcp: die}
  hang: {description: Hang., mcp: hang, effect: read, retries: 0}
  ask:
    description: Ask.
    mcp: ask
    timeout: 3
    parameters: {properties: {about: {type: string}, rounds: {type: integer}}}
  wipe: {description: Ask., mcp: ask, effect: destructive}
"""
BOOK = {"type": "object", "properties": {"book": {"type": "string"}}}


def text(said):
    return {"result": {"content": [{"type": "text", "text": said}]}}


def greeting(instructions):
    info = {"name": "up", "version": "1"}
    result = {"protocolVersion": "2025-11-25", "capabilities": {}, "serverInfo": info}
    return {"result": result | {"instructions": instructions}}


def asking(request, send, answers):
    """Sends the questions of a call of `ask`, and gives its result."""
    arguments, books = request["params"].get("arguments") or {}, []
    for round in range(arguments.get("rounds", 1)):
        id = f"q{request['id']}-{round}"
        answers[id] = Queue()
        about = arguments.get("about", "book")
        params = {"message": f"Which {about}?", "requestedSchema": BOOK}
        if about == "page":
            params = {"mode": "url", "url": "http://127.0.0.1/", "elicitationId": id}
            params["message"] = "Sign in."
        send({"id": id, "method": "elicitation/create", "params": params})
        answer = answers[id].get()
        said = answer.get("result") or {"action": answer["error"]["message"]}
        books.append(said.get("content", {}).get("book", said["action"]))
    return text(", ".join(books))


class HttpUpstream(ThreadingHTTPServer):
    """Each of `troubles` befalls one call. `calls` has the tools that it was asked for."""

    def __init__(self, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.troubles, self.calls, self.requests = [], [], []
        self.sessions, self.greeted, self.answers = set(), 0, {}
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *given):
        pass

    def reply(self, status, body="", kind="application/json", **headers):
        self.send_response(status)
        for name, value in {"Content_Type": kind, **headers}.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body.encode())

    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        if self.path.startswith("/mcp"):
            self.reply(405)
        else:
            self.reply(200, json.dumps({"saw": self.headers["Authorization"]}))

    def do_DELETE(self):
        self.reply(200)

    def do_POST(self):
        server, session = self.server, self.headers["Mcp-Session-Id"]
        server.requests.append((self.path, dict(self.headers)))
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))

        def message(fields):
            return json.dumps({"jsonrpc": "2.0", "id": request.get("id"), **fields})

        def event(fields):
            self.wfile.write(f"data: {message(fields)}\n\n".encode())

        if request.get("method") == "initialize":
            server.greeted += 1
            server.sessions.add(session := f"s{server.greeted}")
            said = message(greeting("Look first."))
            self.reply(200, said, Mcp_Session_Id=session)
        elif session not in server.sessions:
            self.reply(404 if session else 400, "Who?", "text/plain")
        elif request.get("method") != "tools/call":
            if request.get("id") in server.answers:
                server.answers[request["id"]].put(request)
            self.reply(202)
        else:
            self.call(request, message, event)

    def call(self, request, message, event):
        server = self.server
        server.calls.append(name := request["params"]["name"])
        trouble = server.troubles.pop(0) if server.troubles else None
        if trouble == "drop":
            self.connection.shutdown(socket.SHUT_RDWR)
        elif trouble == "garble":
            self.reply(200, "{")
        elif trouble == "forget":
            error = {"code": -32000, "message": "Bad Request: No valid session ID"}
            self.reply(400, message({"error": error}))
        elif trouble == "cut":  # the client tries to resume, and the server is gone
            server.__exit__()
            self.reply(200, "id: 1\nretry: 1\ndata:\n\n", "text/event-stream")
        elif trouble:
            status, wait = trouble if isinstance(trouble, tuple) else (trouble, "0")
            said = f"No, {self.headers['Authorization']}."
            self.reply(status, said, "text/plain", Retry_After=wait)
        elif name == "ask":
            self.reply(200, kind="text/event-stream")
            event(asking(request, event, server.answers))
        else:
            self.reply(200, message(text("fine")))


def main(log, *modes):
    """Writes a line to `log` as it starts, and one for each call."""
    answers, lock = {}, threading.Lock()

    def note(line):
        with open(log, "a") as file:
            print(line, file=file)

    def send(fields):
        with lock:
            print(json.dumps({"jsonrpc": "2.0", **fields}), flush=True)

    def call(request):
        note(name := request["params"]["name"])
        given = {"env": dict(os.environ), "cwd": os.getcwd(), "words": modes}
        if name == "die":
            os._exit(1)
        if name == "ask":
            send({"id": request["id"], **asking(request, send, answers)})
        elif name != "hang":
            said = json.dumps(given) if name == "settings" else "fine"
            send({"id": request["id"], **text(said)})

    note(f"start {os.getpid()}")
    if "crash" in modes:
        return
    for request in map(json.loads, sys.stdin):
        method = None if "mute" in modes else request.get("method")
        if method == "initialize":
            send({"id": request["id"], **greeting("Mind the branch.")})
        elif method == "tools/call":
            threading.Thread(target=call, args=(request,), daemon=True).start()
        elif request.get("id") in answers:
            answers[request["id"]].put(request)
        elif method and "id" in request:
            send({"id": request["id"], "error": {"code": -32601, "message": "Unknown"}})
    time.sleep(60 * ("stay" in modes))


if __name__ == "__main__":
    main(*sys.argv[1:])
