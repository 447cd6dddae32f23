"""Programs as users write them, each run in a project as a release stored it.

A program uses only public names, and is edited only to take an upgrade step that CHANGELOG.md
gives, or to use a new name. The files in tests/stored are never edited: a release that adds to
a format gets a new folder there.
"""

import hashlib
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.projects import Project

HERE = Path(__file__).parent
STORED = HERE.with_name("stored")
DIGESTS = {
    "v1": "16f92d54412612a3",
    "v2": "7939ef5a5c719812",
    "v3": "f4a1e2787f11ae88",
    "v4": "487962f22824dd59",
}

# Each program, and the stored project that it runs in.
QUICK = {
    "validate_calls": "v1/shop",
    "write_your_own_loop": "v1/shop",
    "run_calls": "v1/shop",
    "search_for_a_tool": "v1/shop",
    "select_tools": "v1/shop",
    "run_a_conversation": "v1/shop",
    "use_a_framework": "v1/shop",
    "call_an_http_api": "v2/http_api",
    "give_host_values": "v2/host_values",
    "narrow_a_toolbox": "v2/help_desk",
    "pause_for_approval": "v2/paused_conversation",
    "rename_and_trim_a_tool": "v2/spec_keys",
    "use_a_local_server": "v2/local_servers",
    "use_real_types": "v2/real_types",
    "read_a_long_result": "v3/approved_call",
    "resume_an_approved_call": "v3/approved_call",
    "resume_within_a_budget": "v4/budget",
}
SLOW = {
    "build_and_review": "v1/shop",
    "call_and_probe": "v1/shop",
    "import_tools": "v1/shop",
    "serve_over_mcp": "v1/shop",
    "build_in_another_folder": "v2/spec_keys",
    "check_mapped_classes": "v2/real_types",
    "forward_over_mcp": "v2/help_desk",
    "share_a_runtime": "v2/real_types",
    "update_an_import": "v2/imported_spec",
    "use_typescript": "v2/typescript",
}
PROJECTS = QUICK | SLOW


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """compiled(stored project) -> a copy of it that was generated, with the users' modules."""

    @cache
    def compile_once(name):
        root = shutil.copytree(STORED / name, tmp_path_factory.mktemp("stored") / "app")
        shutil.copytree(HERE / "modules", root, dirs_exist_ok=True)
        done = Project(root).run("generate")
        assert done.code == 0, done.err
        return root

    return compile_once


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.external) for name in SLOW)]
)
def test_the_program_works(name, compiled, tmp_path):
    root = shutil.copytree(compiled(PROJECTS[name]), tmp_path / "app")
    command = [sys.executable, shutil.copy(HERE / f"{name}.py", root)]
    done = subprocess.run(
        command, cwd=root, capture_output=True, text=True, timeout=900
    )
    assert done.returncode == 0, done.stderr


def test_every_program_is_run_and_every_stored_project_is_opened():
    files = {path.stem for path in HERE.glob("*.py")}
    assert {name for name in files if not name.startswith("test_")} == {*PROJECTS}
    stored = {path.relative_to(STORED).as_posix() for path in STORED.glob("*/*")}
    assert stored == {*PROJECTS.values()}


def test_the_stored_files_are_untouched():
    digests = {
        release.name: hashlib.sha256(repr(Project(STORED).files(release.name)).encode())
        for release in STORED.iterdir()
    }
    assert {name: each.hexdigest()[:16] for name, each in digests.items()} == DIGESTS
