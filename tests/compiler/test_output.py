"""The output folder: only what changed is written, only our files are touched, nothing by half."""

import errno
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.projects import REPOSITORY, Project
from toolbake.backends.json_text import json_text

TOOLBAKE = Path(sys.executable).with_name("toolbake")


def spec(text="Finds."):
    return {"tools": {f"find_{text[:1].lower()}": {"description": text}}}


@pytest.fixture
def built(project):
    project.configure(["openai", "mcp"])
    project.write_specs({"one": spec("A."), "two": spec("B.")})
    assert project.run("generate").code == 0
    return project


def identities(project):
    top = project.root / "generated"
    return {
        p.relative_to(top).as_posix(): (p.stat().st_ino, p.stat().st_mtime_ns)
        for p in top.rglob("*.py")
    }


def test_only_changed_files_are_written_even_with_no_cache(built):
    before = identities(built)
    shutil.rmtree(built.root / ".toolbake_cache")
    built.write_specs({"one": spec("Another.")})
    built.run("generate")
    assert [name for name, now in identities(built).items() if now != before[name]] == [
        "one.py"
    ]


def test_stale_files_go_and_the_users_stay(built):
    built.write("generated/notes.txt", "mine")
    (built.root / "specs/two.yaml").unlink()
    built.configure(["openai"])
    built.run("generate")
    assert not [name for name in built.files() if "two" in name]
    assert not (built.root / "generated/schemas/mcp").exists()
    assert built.read("generated/notes.txt") == "mine"
    assert built.run("check").code == 0


@pytest.mark.parametrize("name", ["three.py", "schemas/gemini", "three.py/inside"])
def test_a_file_that_is_not_ours_stops_the_build(built, name):
    built.write(f"generated/{name}", "mine")
    before = built.files()
    built.configure(["openai", "gemini"])
    built.write_specs({"three": spec()})
    done = built.run("generate")
    assert (done.code, built.files()) == (1, before)
    assert "error[not-ours]" in done.err


def test_the_list_of_names_cannot_reach_outside(built):
    victim = built.write("victim/keep.txt", "mine")
    (built.root / "generated/link").symlink_to(victim.parent)
    lines = f"../victim/keep.txt\n{victim}\nlink/keep.txt\n<<<<<<< HEAD\n"
    built.write(
        "generated/_manifest.txt", built.read("generated/_manifest.txt") + lines
    )
    assert built.run("generate").code == 0
    assert victim.read_text() == "mine"


def test_after_an_error_nothing_is_written(built):
    before = built.files()
    built.write_specs({"one": spec("Another."), "two": "tools: ["})
    assert built.run("generate").code == 1
    assert built.files() == before


def test_a_full_disk_leaves_the_output_as_it_was(built, monkeypatch):
    before, write = built.files(), Path.write_bytes
    built.write_specs({"one": spec("Another.")})

    def full(path, data):
        if path.suffix == ".json":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", full)
    done = built.run("generate")
    assert (done.code, built.files()) == (1, before)
    assert "error[file-error]: No space left on device" in done.err


def test_a_read_only_folder_is_found_before_any_file_moves(built, monkeypatch):
    before = built.files()
    built.write_specs({"one": spec("Another.")})
    monkeypatch.setattr(os, "access", lambda path, _: Path(path).name != "mcp")
    done = built.run("generate")
    assert (done.code, built.files()) == (1, before)
    assert "generated/schemas/mcp: error[file-error]" in done.err


@pytest.mark.parametrize("moves", range(0, 12, 2))
def test_the_run_after_an_interrupted_one_mends_all(built, monkeypatch, moves):
    wanted, move, left = built.files(), shutil.move, iter(range(moves))
    built.write_specs({"one": spec("Another."), "three": spec()})

    def interrupted(source, destination):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return move(source, destination)

    with monkeypatch.context() as patch:
        patch.setattr(shutil, "move", interrupted)
        assert built.run("generate").code == 130
    (built.root / "specs/three.yaml").unlink()
    built.write_specs({"one": spec("A.")})
    assert built.run("generate").code == 0
    assert built.files() == wanted


def test_check_shows_a_diff_of_changed_missing_and_orphaned_files(built):
    built.write(
        "generated/targets.py", built.read("generated/targets.py") + "edited = 1\n"
    )
    (built.root / "generated/py.typed").unlink()
    (built.root / "specs/two.yaml").unlink()
    before = built.files()
    done = built.run("check")
    assert (done.code, built.files()) == (1, before)
    assert "\n-edited = 1\n" in done.out
    for words in (
        "targets.py: error[stale-output]: changed",
        "py.typed: error[stale-output]: missing",
        "two.py: error[stale-output]: orphaned",
    ):
        assert words in done.err


def test_the_runtime_is_copied_byte_for_byte(built):
    source = Project(REPOSITORY).files("codegen/toolbake/runtime")
    copied = built.files("generated/_runtime")
    assert copied.items() <= source.items()
    # Only the wires of other providers stay behind.
    left = {name.rpartition("/")[0] for name in source.keys() - copied}
    assert left == {"agent/wires"}


def test_the_package_loads_only_what_is_used(built):
    code = (
        "import sys, generated; assert 'pydantic' not in sys.modules;"
        "generated.one.TOOLS['find_a'].parse({}); generated.targets.openai.tools(generated.one);"
        "print(*sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    unwanted = {
        "generated.two",
        "jsonschema_rs",
        "toolbake",
        "openai",
        "mcp",
        "asyncio",
    }
    assert not unwanted.intersection(done.stdout.split())


def test_bytes_do_not_depend_on_the_folder_or_the_hash_seed(tmp_path):
    project = Project(tmp_path / "我的 tools")
    shutil.copy(REPOSITORY / "pyproject.toml", project.root)
    shutil.copytree(REPOSITORY / "specs", project.root / "specs")
    assert project.run("generate").code == 0
    shutil.rmtree(project.root / ".toolbake_cache")
    env = {**os.environ, "PYTHONHASHSEED": "7", "LC_ALL": "C"}
    done = subprocess.run(
        [TOOLBAKE, "check"], cwd=project.root / "specs", env=env, capture_output=True
    )
    assert done.returncode == 0, done.stdout
    assert not [
        name
        for name, data in project.files().items()
        if b"tmp" + os.sep.encode() in data
    ]


def test_indented_json_is_what_the_json_module_writes():
    value = {
        "": [{}, [], (1, 2.5, 1e22), None, True],
        'é"\n\0': {"a": "😀\\", "b": 2**70},
    }
    assert json_text(value) == json.dumps(value, ensure_ascii=False, indent=2) + "\n"
