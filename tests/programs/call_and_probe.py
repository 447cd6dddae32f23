"""Tries a handler with no model, and a provider with no handler."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from chat_replies import reply
from command_line import edit, toolbake

call = "call", "shop_app:toolbox"
counted = toolbake(*call, "count", '{"sku": "AB"}', "--target", "openai")
assert json.loads(counted.stdout) == {"count": 7}
toolbake(*call, "admin_wipe", status=1)
toolbake(*call, "admin_wipe", "--approve")


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(reply(None, '{"sku": "AB"}')).encode())


model = HTTPServer(("127.0.0.1", 0), Model)
threading.Thread(target=model.serve_forever, daemon=True).start()
edit("pyproject.toml", "127.0.0.1:9/", f"127.0.0.1:{model.server_port}/")
os.environ["GATEWAY_KEY"] = "dummy"
toolbake("generate")
options = ["--model", "m", "--prompt", "Count AB.", "--only", "count"]
toolbake("probe", "gateway", *options, "--timeout", "60", "--verbose")
