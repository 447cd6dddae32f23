"""init, stub, show, and what generate prints."""

import json
import re
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.support.projects import Project
from toolbake.cli import COMMANDS

TOOLBAKE = Path(sys.executable).with_name("toolbake")
SPEC = """
tools:
  find:
    description: Finds.
    parameters:
      properties:
        "a|b": {type: string, maxLength: 5}
  list: {returns: {type: array}}
"""


def test_init_makes_a_project_that_runs_with_no_key(tmp_path):
    project = Project(tmp_path)
    assert project.run("init").code == project.run("generate").code == 0
    command = [sys.executable, "hello_tools.py"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout.startswith("ok Hello, world!\ninvalid ")
    before = project.files(".")
    assert project.run("init").out == "The project is already set up.\n"
    assert project.files(".") == before


def test_init_only_adds_to_what_is_there(tmp_path):
    project = Project(tmp_path)
    config, makefile = (
        b'# mine\r\n[tool.black]\r\nx = "\xe4\xb8\xad"',
        b"all:\n\ttrue\ngenerate:\n\ttrue\n",
    )
    project.write("pyproject.toml", config)
    project.write("Makefile", makefile)
    project.write("hello_tools.py", "mine")
    assert project.run("init").code == 0
    files = project.files(".")
    assert files["pyproject.toml"].startswith(config)
    assert b"\n" not in files["pyproject.toml"].replace(b"\r\n", b"")
    assert tomllib.loads(files["pyproject.toml"].decode())["tool"].keys() == {
        "black",
        "toolbake",
    }
    assert files["Makefile"].startswith(makefile)
    assert files["Makefile"].endswith(b"\ngenerate-tools:\n\ttoolbake generate\n")
    assert files["hello_tools.py"] == b"mine"


@pytest.mark.parametrize("config", ["[tool", "tool = {black = {}}\n"])
def test_init_writes_nothing_beside_config_that_it_cannot_join(tmp_path, config):
    project = Project(tmp_path)
    project.write("pyproject.toml", config)
    done = project.run("init")
    assert (done.code, project.files(".")) == (1, {"pyproject.toml": config.encode()})
    assert done.err.startswith("pyproject.toml")


def test_generate_outside_a_project_says_how_to_start(tmp_path):
    done = Project(tmp_path).run("generate")
    assert (done.code, list(tmp_path.iterdir())) == (1, [])
    assert "toolbake init" in done.err


def test_generate_ends_with_a_table_and_commits_a_report(project):
    project.configure(["openai", "openai_strict", "ollama"])
    project.write_specs({"s": SPEC})
    done = project.run("generate")
    rows = re.findall(r"(?m)^(\w+) +(\d/\d/\d) ~\d+$", done.out)
    assert rows == [
        ("openai", "2/0/0"),
        ("openai_strict", "1/1/0"),
        ("ollama", "1/0/1"),
    ]
    assert "\x1b" not in done.out and not done.err
    row = "(`constraint-moved`) | a\\|b | ollama |"
    assert row in project.read("generated/reports/s.md")
    assert (
        "specs/s.yaml:7:16: note[constraint-moved]" in project.run("generate", "-v").err
    )
    assert not project.run("generate").err


def test_show_prints_the_filed_entry_or_why_it_differs(project):
    project.write_specs({"s": SPEC})
    project.run("generate")
    filed = json.loads(project.read("generated/schemas/anthropic/s.json"))[0]
    assert (
        json.loads(project.run("show", "s.find", "--target", "anthropic").out) == filed
    )
    out = project.run("show", "find", "--target", "ollama", "--diff").out
    assert re.search(r'(?m)^- +"maxLength": 5', out)
    assert "  a|b\n    The provider cannot take this limit on length" in out


@pytest.mark.parametrize(
    ("argv", "meant"),
    [
        (["show", "fnd"], "find"),
        (["show", "find", "--target", "gemni"], "gemini"),
        (["stub", "shp"], "shop"),
    ],
)
def test_a_mistyped_name_gets_the_nearest(project, argv, meant):
    project.write_specs({"shop": SPEC})
    done = project.run(*argv)
    assert done.code == 1
    assert f'did you mean "{meant}"?' in done.err


def test_stub_prints_and_writes_nothing(project):
    project.write_specs({"s": SPEC})
    before = project.files(".")
    out = project.run("stub", "s", "--async").out
    assert "    async def list(self, args: s.ListArgs) -> s.ListResult:\n" in out
    assert project.files(".") == before


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_and_refuses_wrong_usage(project, command):
    assert project.run(command, "--help").out.startswith(f"usage: toolbake {command}")
    assert project.run(command, "--no-such-flag").code == 2


def test_version(project):
    assert re.fullmatch(r"toolbake \d+\.\d+\.\d+\n", project.run("--version").out)


def test_watch_builds_again_and_outlives_an_error(project):
    project.configure(["openai"])
    project.write_specs({"s": SPEC})
    with subprocess.Popen(
        [TOOLBAKE, "generate", "--watch"],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as watcher:

        def after(text):
            if text:
                project.write("draft", text).replace("specs/new.yaml")
            lines = iter(
                watcher.stdout.readline, "Watching for changes; Ctrl-C stops.\n"
            )
            return "".join(line or pytest.fail("it ended") for line in lines)

        try:
            assert "written" in after("")
            assert "error[syntax]" in after("tools: [")
            assert "new" in after("tools: {t: {}}")
        finally:
            watcher.send_signal(signal.SIGINT)
    assert watcher.returncode == 130
    assert "new.py" in project.files()


@pytest.mark.parametrize(
    ("env", "coloured"),
    [({}, True), pytest.param({"NO_COLOR": "1"}, False, marks=pytest.mark.external)],
)
def test_a_terminal_gets_colour_and_a_progress_bar(project, env, coloured):
    project.configure(["openai"])
    project.write_specs({f"s{n}": f"tools: {{t{n}: {{cache: 1}}}}" for n in range(6)})
    code = "import pty, sys; pty.spawn(sys.argv[1:])"
    done = subprocess.run(
        [sys.executable, "-c", code, TOOLBAKE, "generate"],
        env={"TERM": "xterm", **env},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert "Compiling" in done.stdout
    assert ("\x1b[1;33mwarning" in done.stdout) is coloured


@pytest.mark.parametrize("words", [("-C", "lint", "check"), ("check", "-C", "lint")])
def test_dash_c_runs_a_command_in_another_folder(project, words):
    project.write("lint/pyproject.toml", '[tool.toolbake]\ntargets = ["openai"]\n')
    project.write("lint/specs/a.yaml", "tools: {t: {}}")
    assert project.run("-C", "lint", "generate").code == 0
    assert project.run(*words).code == 0
    project.write("lint/specs/a.yaml", "tools: {t: {oops: 1}}")
    done = project.run(*words)
    assert done.code == 1
    assert done.err.startswith("lint/specs/a.yaml:1:13: error[unknown-key]")
    assert "{oops: 1}" in done.err
    assert "no folder missing" in project.run("check", "-C", "missing").err
