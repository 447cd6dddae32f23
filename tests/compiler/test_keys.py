"""A key's rule is the same for the compiler, for editors and for a Toolbox."""

import decimal
import enum
import json

import jsonschema_rs
import pytest

from toolbake.diagnostics import has_errors
from toolbake.runtime.core.policy import Policy
from toolbake.runtime.toolbox.overrides import overridden
from toolbake.spec.files import SpecFolder
from toolbake.spec.keys import editor_schema
from toolbake.spec.toolset import load_toolset

Effect = enum.Enum("Effect", {"DESTRUCTIVE": "destructive"})


def overridden_read(keys):
    return overridden({"t": Policy(effect="read")}, {"t": keys})[0]["t"]


@pytest.mark.parametrize(
    ("key", "good", "held", "bad"),
    [
        ("effect", "write", "write", "reed"),
        ("timeout", None, None, 0),
        ("timeout", 0.5, 0.5, True),
        ("retries", 1.0, 1, -1),
        ("cache", True, 300, "on"),
        ("cache", 0, None, -1),
        ("max_result_tokens", None, None, 0),
        ("approval", True, True, 1),
        ("after", [], (), "t"),
        ("check_returns", "warn", "warn", False),
    ],
)
def test_a_policy_key_is_judged_alike_everywhere(tmp_path, key, good, held, bad):
    editor = jsonschema_rs.Draft202012Validator(json.loads(editor_schema()))
    specs = [{"tools": {"t": {"effect": "read", key: value}}} for value in (good, bad)]
    assert list(map(editor.is_valid, specs)) == [True, False]

    files = dict(zip(("good.yaml", "bad.yaml"), map(json.dumps, specs), strict=True))
    folder = SpecFolder(tmp_path, files, lambda path: files[path].encode())
    [tool] = load_toolset(folder, "good.yaml").toolset.tools
    assert has_errors(load_toolset(folder, "bad.yaml").diagnostics)

    assert repr(getattr(tool.policy, key)) == repr(held)
    assert repr(overridden_read({key: good})) == repr(tool.policy)
    with pytest.raises(ValueError, match=f"{key} must be"):
        overridden_read({key: bad})


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("timeout", float("nan")),
        ("timeout", float("inf")),
        ("cache", float("inf")),
        ("backoff", decimal.Decimal(1)),
        ("effect", Effect.DESTRUCTIVE),
        ("after", {"t"}),
        ("after", [object()]),
    ],
)
def test_an_override_that_is_not_json_data_is_refused(key, value):
    with pytest.raises(ValueError, match=f"{key} must be"):
        overridden_read({key: value})


def test_an_override_may_turn_the_cache_off_with_none():
    assert overridden_read({"cache": None}).cache is None


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('specs = ""', "must be text that is not empty"),
        ('specs = "a\\u0000"', "must be text that is not empty"),
        ("specs = 2026-01-01", "must be text that is not empty"),
        ("targets = [1]", "must be a list of names"),
        ("token_budget = true", "must be a whole number"),
        ("token_budget = inf", "must be a whole number"),
    ],
)
def test_a_value_of_the_wrong_kind_in_config_is_refused(project, line, message):
    project.write("pyproject.toml", f"[tool.toolbake]\n{line}\n")
    said = project.run("generate").err
    assert "pyproject.toml:2:1: error[bad-config]" in said and message in said


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "latin-1"])
def test_config_that_is_not_utf_8_is_refused(project, encoding):
    project.write("pyproject.toml", "[tool.toolbake]\n# é\n".encode(encoding))
    assert "error[syntax]: not UTF-8 text" in project.run("generate").err


@pytest.mark.parametrize("command", ["generate", "init"])
@pytest.mark.parametrize(
    ("line", "id"),
    [
        (f"targets = {'[' * 5000}{']' * 5000}", "too-deep"),
        (f"python.types{'.a' * 1100} = 1", "too-deep"),
        (f"token_budget = {'9' * 5000}", "too-large"),
    ],
    ids=["lists", "dotted keys", "digits"],
)
def test_config_past_pythons_own_limits_is_refused(project, command, line, id):
    project.write("pyproject.toml", f"[tool.toolbake]\n{line}\n")
    assert f"pyproject.toml: error[{id}]" in project.run(command).err
