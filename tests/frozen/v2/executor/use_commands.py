"""`call` and `serve` with values, and on a toolset with no Python."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

TOOLBAKE = str(Path(sys.executable).with_name("toolbake"))
os.environ.update(TENANT="acme", CATEGORIES='["billing"]')

serve = [TOOLBAKE, "serve", "app:tools", "--only", "customer", "--approval", "deny"]
serve += ["--value", "tenant=TENANT", "--json-value", "categories=CATEGORIES"]
call = [TOOLBAKE, "call", "remote", "tickets_there", "--command", shlex.join(serve)]
call += ["--key-env", "TENANT", "--key-env", "CATEGORIES"]
assert json.loads(subprocess.check_output(call)) == {"result": [{"id": "acme"}]}

usage = subprocess.check_output([TOOLBAKE, "serve", "--help"], text=True)
assert all(flag in usage for flag in ("--url", "--key-header", "--key-query"))
