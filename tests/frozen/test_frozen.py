"""Projects as users of earlier releases have them. Each must pass untouched.

A release that adds public names gets a new folder. An old one is edited only to take an
upgrade step that CHANGELOG.md gives.
"""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import Project
from toolbake.diagnostics.ids import known

HERE = Path(__file__).parent
DIGESTS = {"v1": "980fcc905449fa09", "v2": "48f2f6ffc63c7838", "v3": "0a0294eb34449712"}


@pytest.mark.parametrize("release", DIGESTS)
def test_it_is_untouched(release):
    files = Project(HERE).files(release)
    assert hashlib.sha256(repr(files).encode()).hexdigest()[:16] == DIGESTS[release]


@pytest.mark.parametrize("release", DIGESTS)
def test_its_diagnostic_ids_are_still_known(release):
    assert (
        set(json.loads((HERE / release / "diagnostic_ids.json").read_bytes()))
        <= known().keys()
    )


def programs():
    """A release is one project, or a folder of them. Only `use_package.py` is quick."""
    for path in sorted(HERE.glob("v*/**/use_*.py")):
        marks = () if path.name == "use_package.py" else pytest.mark.external
        yield pytest.param(path, marks=marks, id=path.relative_to(HERE).as_posix())


@pytest.mark.parametrize("path", list(programs()))
def test_its_program_still_works(path, tmp_path):
    project = Project(shutil.copytree(path.parent, tmp_path / path.parent.name))
    program = path.name
    if program == "use_package.py" or not path.is_relative_to(HERE / "v1"):
        assert project.run("generate").code == 0
    done = subprocess.run(
        [sys.executable, program],
        cwd=project.root,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert done.returncode == 0, done.stderr
