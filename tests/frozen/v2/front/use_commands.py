"""`-C`, before and after a command."""

import subprocess
import sys
from pathlib import Path


def status(*words):
    return subprocess.run(
        [Path(sys.executable).with_name("toolbake"), *words]
    ).returncode


assert status("check", "-C", "services/desk") == 1
assert status("-C", "services/desk", "generate") == 0
assert status("check", "-C", "services/desk") == 0
assert Path("services/desk/generated/health.py").is_file()
