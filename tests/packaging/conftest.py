import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import REPOSITORY

UV = Path(sys.executable).with_name("uv")


class Packager:
    """Builds wheels, and installs them with only what they declare."""

    def run(self, *command, cwd=None, status=0):
        done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    def wheel(self, source, folder):
        self.run(UV, "build", "--out-dir", folder, source)  # by way of the sdist
        return next(folder.glob("*.whl"))

    def install(self, folder, *sources, python=sys.executable):
        """The `bin` folder of a new environment."""
        self.run(UV, "venv", "--python", python, folder)
        options = (
            "--python",
            folder / "bin/python",
            "-c",
            REPOSITORY / "constraints.txt",
        )
        self.run(UV, "pip", "install", *options, *sources)
        return folder / "bin"


@pytest.fixture(scope="session")
def packager():
    return Packager()
