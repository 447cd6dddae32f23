"""The command in a process of its own, under a cap on memory and on processor time."""

import resource
import subprocess
import sys
from pathlib import Path

import pytest

MEMORY = 2 << 30
SECONDS = 150


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


@pytest.fixture
def capped(project):
    """capped("toolbake", "generate") or capped("python", "-c", code) -> the finished process."""

    def run(program, *argv):
        command = [Path(sys.executable).with_name(program), *argv]
        done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
        assert (
            done.returncode in (0, 1) and "Traceback" not in done.stderr
        ), done.stderr[-2000:]
        return done

    return run
