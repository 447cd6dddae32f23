"""A real Jupyter server, which ships its own Swagger 2.0 description."""

import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib.resources import files

TOKEN = secrets.token_hex(16)


def description():
    return files("jupyter_server") / "services/api/api.yaml"


@contextmanager
def started(home):
    """The address of a Jupyter server on loopback, and the folder that it serves."""
    (root := home / "root").mkdir()
    (home / "outside.txt").write_text("private")
    folders = {
        f"JUPYTER_{kind}_DIR": str(home) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    options = [
        "--ip=127.0.0.1",
        "--port=0",
        "--allow-root",
        f"--ServerApp.root_dir={root}",
    ]
    process = subprocess.Popen(
        [sys.executable, "-m", "jupyter_server", "--no-browser", *options],
        env={**os.environ, **folders, "HOME": str(home), "JUPYTER_TOKEN": TOKEN},
        stderr=subprocess.DEVNULL,
    )
    try:
        deadline = time.monotonic() + 120
        while not list(
            home.glob("jpserver-*-open.html")
        ):  # written after the .json file
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        port = json.loads(next(home.glob("jpserver-*.json")).read_text())["port"]
        yield f"http://127.0.0.1:{port}", root
    finally:
        process.kill()
        process.wait()
