"""Typed functions and pydantic models as tools."""

import sys
from types import ModuleType

import pytest

MODULE = '''
from __future__ import annotations

import enum
import pathlib
import socket
from typing import Annotated

from pydantic import AfterValidator, AnyUrl, BaseModel, Field, field_validator


class Unit(enum.Enum):
    C = "celsius"
    F = "fahrenheit"


class Report(BaseModel):
    degrees: float = Field(title="Heat")
    unit: Unit


class Search(BaseModel):
    """Find things."""

    text: str = Field(min_length=1, alias="q")
    within: Search | None = None

    @field_validator("text")
    @classmethod
    def no_stars(cls, text):
        return text


def google(city: str, unit: Unit = Unit.C, *, days: int = Field(1, ge=1)) -> Report:
    """Weather in a city.

    From the nearest station.

    Args:
        city: Its name.
        days: How far ahead.

    Returns:
        A report.
    """


async def sphinx(_id: int, /, model_config, unit: Unit | None = None) -> None:
    """Look it up.

    :param _id: The key.
    """


def numpy(path: pathlib.Path, url: AnyUrl):
    """Fetch.

    Parameters
    ----------
    path : Path
        Where to.
    """


def even(number):
    return number


def checked(n: Annotated[int, AfterValidator(even)], search: list[Search]): ...
def loose(first: int, *rest, **options) -> socket.socket: ...
def opaque(connection: socket.socket): ...
def unknown(value: Missing): ...


class Service:
    def ping(self, host: str): ...


service = Service()
TOOLS = [google, sphinx, {"n": numpy}, google]
MIXED = [opaque, google, unknown, 7]
'''


def test_functions_with_docstrings(importing_python):
    got = importing_python(MODULE, "TOOLS")
    assert got.code == 0 and "warning" not in got.err
    unit = {"$ref": "#/$defs/Unit"}
    assert got.spec["$defs"] == {
        "Report": {
            "type": "object",
            "required": ["degrees", "unit"],
            "properties": {
                "degrees": {"title": "Heat", "type": "number"},
                "unit": unit,
            },
        },
        "Unit": {"type": "string", "enum": ["celsius", "fahrenheit"]},
    }
    assert got.tools["google"] == {
        "description": "Weather in a city.\n\nFrom the nearest station.\n\nReturns: A report.",
        "parameters": {
            "type": "object",
            "required": ["city"],
            "additionalProperties": False,
            "properties": {
                "city": {"type": "string", "description": "Its name."},
                "unit": {**unit, "default": "celsius"},
                "days": {
                    "type": "integer",
                    "description": "How far ahead.",
                    "default": 1,
                    "minimum": 1,
                },
            },
        },
        "returns": {"$ref": "#/$defs/Report"},
    }
    fields = {
        name: tool["parameters"]["properties"] for name, tool in got.tools.items()
    }
    assert list(fields) == ["google", "sphinx", "numpy"]
    assert fields["sphinx"]["_id"] == {"type": "integer", "description": "The key."}
    assert fields["sphinx"]["model_config"] == {}
    assert fields["numpy"]["path"]["description"] == "Where to."
    assert "returns" not in got.tools["sphinx"]


def test_a_recursive_model(importing_python):
    got = importing_python(MODULE, "Search")
    assert got.code == 0 and got.tools["Search"]["description"] == "Find things."
    assert got.accepts("Search", {"q": "a", "within": {"q": "b"}})
    assert not got.accepts("Search", {"q": "a", "within": {"q": ""}})
    assert 'cannot hold the validator "Search.no_stars"' in got.err


def test_validators_are_named_wherever_they_are(importing_python):
    got = importing_python(MODULE, "checked")
    assert got.code == 0 and got.err.count("warning[import-validator]") == 2
    assert '"even"' in got.err and '"Search.no_stars"' in got.err
    assert got.err.startswith("users_tools.py:")


def test_what_a_signature_cannot_carry_is_said(importing_python):
    got = importing_python(MODULE, "loose")
    assert got.code == 0 and got.accepts("loose", {"first": 1, "other": 2})
    for words in "*rest", "**options", '"returns" for socket':
        assert words in got.err


def test_what_has_no_schema_is_named_and_the_rest_written(importing_python):
    got = importing_python(MODULE, "MIXED")
    assert got.code == 1 and list(got.tools) == ["google", "unknown"]
    for words in 'tool "opaque"', "socket", 'resolve "Missing"', "type int":
        assert words in got.err


def test_a_module_of_the_users_own_may_be_called_agents(importing_python, monkeypatch):
    monkeypatch.setitem(sys.modules, "agents", ModuleType("agents"))
    assert importing_python(MODULE, "google").code == 0


def test_a_method_of_a_class_does_not_take_self(importing_python):
    got = importing_python("class A:\n def f(self, n: int): ...", "A.f")
    assert list(got.tools["f"]["parameters"]["properties"]) == ["n"]


def test_a_default_that_is_not_json_is_mentioned(importing_python):
    got = importing_python("def f(n: int = object()): ...", "f")
    assert got.code == 0 and "warning[import-incomplete]: Default value" in got.err


def test_a_file_needs_a_name(importing, project):
    project.write("tools.py", "def f(n: int): ...")
    got = importing("tools.py")
    assert got.code == 1 and "give tools.py:NAME" in got.err


def test_a_method_in_a_file(importing, importing_python):
    importing_python(MODULE, "google")
    got = importing("./users_tools.py:service.ping")
    assert got.tools["ping"]["parameters"]["required"] == ["host"]


@pytest.mark.parametrize(
    "text, words",
    [
        ("tools = lambda a: a", "a lambda has no name"),
        ("class tools: ...", "a plain class has no schema"),
        ("def tols(): ...", 'did you mean "tols"'),
        ("\nraise KeyError('TOKEN')", "users_tools.py:2:1: error"),
        ("\n\ndef f(:", "users_tools.py:3:1: error"),
        ("import sys; sys.exit(0)", "SystemExit"),
        ("import not_installed", "No module named 'not_installed'"),
    ],
)
def test_a_module_that_fails_is_explained(importing_python, text, words):
    got = importing_python(text, "tools")
    assert (got.code, got.text) == (1, "") and words in got.err
