"""examples/durable, on Temporal's development server."""

import json
import os
import subprocess
import sys
import threading

import pytest

from tests.examples.running import (
    PATIENCE,
    assert_types_check,
    environment,
    free_port,
    generated_copy,
    started,
)
from tests.support.servers import Say, serve

pytestmark = pytest.mark.external


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return generated_copy("durable", tmp_path_factory.mktemp("example"))


@pytest.fixture
def temporal(tmp_path):
    """The server's address, and the environment for its command."""
    port = free_port()
    env = {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "TEMPORAL_VERSION_CHECK_DISABLED": "1",
    }
    command = [
        "temporal",
        "server",
        "start-dev",
        "--headless",
        "--ip=127.0.0.1",
        f"--port={port}",
    ]
    command += ["--dynamic-config-value=frontend.enableServerVersionCheck=false"]
    with started(command, port, env=env):
        yield f"127.0.0.1:{port}", env


def test_a_run_survives_its_workers_death_and_ships_once(project, temporal):
    address, env = temporal
    asked, killed = threading.Event(), threading.Event()

    def model(seen):
        if not seen.results:
            return Say(calls=[("ship", {"order_id": 7})])
        asked.set()
        killed.wait(PATIENCE)  # the first worker never gets this answer
        return Say(f"Result: {seen.results[0].content}")

    execute = [
        "temporal",
        "workflow",
        "execute",
        f"--address={address}",
        "--output=json",
    ]
    execute += ["--type=Agent", "--task-queue=agent", '--input="Ship order 7."']
    worker = [sys.executable, "worker.py", address]
    with serve(model) as server:
        options = {"cwd": project, "env": environment(server.url)}
        with (
            started(worker, **options) as first,
            started(execute, env=env, stdout=subprocess.PIPE) as workflow,
        ):
            assert asked.wait(PATIENCE)
            first.kill()
            first.wait()
            killed.set()
            with started(worker, **options):
                printed, _ = workflow.communicate(timeout=PATIENCE)
    assert json.loads(printed)["result"] == "Result: Shipped."
    assert (project / "shipped.log").read_text() == "7\n"
    assert sum(bool(seen.results) for seen in server.seen) >= 2


def test_it_passes_mypy(project):
    assert_types_check(project)
