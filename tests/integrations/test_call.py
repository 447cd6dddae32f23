import io
import json
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def call(app, project):
    return lambda *words: project.run("call", *words)


def handled():
    return sys.modules["app"].ran


@pytest.mark.parametrize("source", ["app:tools", "app.py:tools", "app:make"])
def test_standard_output_is_the_result_alone(call, source):
    ran = call(source, "get_weather", '{"city": "北京"}')
    assert (ran.code, ran.out) == (0, '{"temperature":21.5}\n')
    assert ran.err == "a module may print\na handler may print\n"
    assert handled() == [("get_weather", {"city": "北京"})]


def test_arguments_from_standard_input(call, monkeypatch):
    saved = io.BytesIO('\ufeff{"to": 3}\r\n'.encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(saved))
    assert call("app:tools", "count", "-").out == "[0,1,2]\n"


@pytest.mark.parametrize(
    "words, status, said",
    [
        (["get_weather"], "invalid", "city"),
        (["get_weather", "{city: Paris}"], "invalid", "not valid JSON"),
        (["get_wether"], "not_found", "Did you mean get_weather?"),
        (["get_weather", '{"city": "Atlantis"}'], "failed", "No station"),
        (["stall"], "timeout", "0.05 s"),
    ],
)
def test_a_fault_is_shown_as_the_model_reads_it(call, words, status, said):
    ran = call("app:tools", *words)
    assert (ran.code, json.loads(ran.out)["error"]) == (1, status)
    assert said in ran.out


def test_a_result_over_its_limit_is_printed_whole(call):
    assert json.loads(call("app:tools", "count", '{"to": 500}').out) == [*range(500)]


def test_approval(call):
    ran = call("app:tools", "wipe")
    assert (ran.code, handled()) == (1, [])
    assert "run it with --approve" in ran.err
    assert call("app:tools", "wipe", "--approve").code == 0
    assert handled() == [("wipe", {})]


def test_a_targets_encoding(call):
    words = "app:tools", "get_weather", '{"city": "Paris", "days": null}'
    assert call(*words).code == 1
    assert call(*words, "--target", "openai_strict").code == 0
    assert handled() == [("get_weather", {"city": "Paris"})]
    assert "add it to `targets`" in call(*words, "--target", "xai").err
    assert 'did you mean "openai"?' in call(*words, "--target", "opnai").err


def test_an_image_is_mentioned(call):
    assert "An image: image/png, 8 bytes" in call("app:tools", "draw").err


@pytest.mark.parametrize(
    "source, said",
    [
        ("app:tool", 'did you mean "tools"?'),
        ("app:ran", "gives a list, not a Toolbox"),
        ("app:generated.Toolbox", "gives a type, not a Toolbox"),
        ("app:broken", "app.py:12:1: error[bad-toolbox]"),
        ("app:toolbox", "called with no arguments"),
        ("absent:tools", "error[bad-toolbox]: cannot import"),
        ("absent.py:tools", "absent.py"),
    ],
)
def test_a_source_that_is_no_toolbox(call, source, said):
    ran = call(source, "wipe")
    assert (ran.code, ran.out) == (1, "")
    assert said in ran.err and "Traceback" not in ran.err


@pytest.mark.external
def test_a_handlers_traceback_goes_to_standard_error(app):
    command = [Path(sys.executable).with_name("toolbake"), "call", f"{app}:tools"]
    words = "get_weather", '{"city": "Crash"}'
    ran = subprocess.run([*command, *words], capture_output=True, text=True)
    assert ran.returncode == 1
    assert "RuntimeError: a secret" in ran.stderr and "secret" not in ran.stdout


def test_importing_the_package_loads_no_framework(pkg):
    code = (
        f"import sys, {pkg.__name__}.integrations, {pkg.__name__}.sample\n"
        f"from {pkg.__name__} import *\n"
        "print(*{name.split('.')[0] for name in sys.modules})"
    )
    folder = Path(pkg.__path__[0]).parent
    loaded = subprocess.check_output(
        [sys.executable, "-c", code], cwd=folder, text=True
    )
    assert "pydantic" in loaded.split()
    assert not {"mcp", "pydantic_ai", "langchain_core", "agents"} & set(loaded.split())
