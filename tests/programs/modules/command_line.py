"""The `toolbake` command, run as a user runs it."""

import subprocess
import sys
from pathlib import Path

TOOLBAKE = str(Path(sys.executable).with_name("toolbake"))


def toolbake(*words, status=0):
    done = subprocess.run([TOOLBAKE, *words], capture_output=True, text=True)
    assert done.returncode == status, (words, done.stdout, done.stderr)
    return done


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text("utf-8").replace(old, new), "utf-8")
