"""An example project, generated in a temporary folder, and its processes."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support.projects import REPOSITORY
from tests.support.servers import clients

PATIENCE = 180  # seconds; a loaded machine is slow to start a process


def generated_copy(name, folder):
    project = shutil.copytree(REPOSITORY / "examples" / name, folder / name)
    toolbake = Path(sys.executable).with_name("toolbake")
    subprocess.run([toolbake, "generate"], cwd=project, check=True, capture_output=True)
    return project


def environment(url):
    """Both SDKs get the loopback server and a dummy key."""
    kept = {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")}
    keys = dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY"], clients.KEY)
    return {**kept, **keys, "OPENAI_BASE_URL": f"{url}/v1", "ANTHROPIC_BASE_URL": url}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def started(command, port=None, **options):
    """A process that is killed at the end. With `port`, waits until it listens."""
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while port and not _listens(port):
                assert process.poll() is None and time.monotonic() < deadline, command
                time.sleep(0.1)
            yield process
        finally:
            process.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def assert_types_check(project):
    """The providers' SDKs are not read: they would take mypy a minute."""
    config = project / "mypy.ini"
    config.write_text("[mypy]\n[mypy-anthropic.*,openai.*]\nfollow_imports = skip\n")
    cache = REPOSITORY / ".mypy_cache" / "examples"
    command = [sys.executable, "-m", "mypy", "--strict", f"--config-file={config}"]
    command += [f"--cache-dir={cache}", *project.glob("*.py")]
    checked = subprocess.run(command, cwd=project, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
