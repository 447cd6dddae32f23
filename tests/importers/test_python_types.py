"""A Python import keeps each description and constraint, or says that it cannot."""

import subprocess
import sys
import tomllib

import pytest

HEAD = """
import datetime as dt, enum, fractions, ipaddress, re, uuid
from decimal import Decimal
from typing import *
import annotated_types as at
from pydantic import *
import dataclasses
from typing_extensions import Doc, TypeAliasType, TypedDict, Unpack
"""


@pytest.fixture
def taking(importing_python):
    """Imports a function whose one parameter has this annotation."""

    def run(annotation, before=""):
        got = importing_python(f"{before}\n{HEAD}\ndef f(v: {annotation}): ...", "f")
        assert got.code == 0, got.err
        return got

    return run


@pytest.mark.parametrize(
    "annotation, valid, invalid",
    [
        ("Decimal", ["12.50", 3, "-1e3", ".5"], ["lots", "", "1,5", "NaN"]),
        ("Annotated[Decimal, Field(gt=0)]", ["0.01", 2], ["-1", "0.0", "0e5", 0]),
        ("Annotated[Decimal, Field(ge=1, le=9)]", [1.5], ["10", 10, "lots"]),
        (
            "condecimal(max_digits=4, decimal_places=2)",
            ["-12.50", 19.99, "7"],
            ["1.234", 1.234, "123", 100, "."],
        ),
        ("fractions.Fraction", ["1/3", 2], ["lots", "1/0"]),
        ("complex", ["1+2j", "3"], ["lots"]),
        ("HttpUrl", ["https://a.test/x"], ["ftp://a.test/x"]),
        (
            "UUID4",
            ["0" * 8 + "-0000-4000-8000-" + "0" * 12],
            ["x", "0" * 8 + "-0000-1000-8000-" + "0" * 12],
        ),
        ("NaiveDatetime", ["2024-01-02T03:04:05"], ["2024-01-02T03:04:05Z"]),
        ("dict[int, str]", [{"1": "a"}], [{"one": "a"}]),
        ("dict[constr(pattern='^a'), int]", [{"ab": 1}], [{"b": 1}]),
        ("Annotated[int | float, Field(ge=1)]", [1], [0]),
        ("Annotated[int, BeforeValidator(abs), Field(lt=3)]", [2], [3]),
        ("Annotated[list[int] | str, Field(min_length=1)]", [[1], "a"], [[], ""]),
    ],
)
def test_a_rule_that_pydantic_leaves_out_is_kept(taking, annotation, valid, invalid):
    got = taking(annotation)
    assert [v for v in (*valid, *invalid) if got.accepts("f", {"v": v})] == valid
    assert "dropped" not in got.err


@pytest.mark.parametrize(
    "annotation, words",
    [
        (
            "Annotated[dt.date, Field(gt=dt.date(2020, 1, 1), description='D')]",
            "greater than 2020-01-01",
        ),
        ("FutureDatetime | None", "in the future"),
        ("condecimal(max_digits=3)", "at most 3 digits"),
        (
            "Annotated[str, Field(pattern=re.compile('^a$', re.I))]",
            "^a$ with IGNORECASE",
        ),
        ("ipaddress.IPv4Network", "ipv4network"),
    ],
)
def test_a_rule_with_no_keyword_is_told_and_warned_of(taking, annotation, words):
    got = taking(annotation)
    assert words in got.err and "warning[" in got.err
    assert words in str(got.tools["f"])


@pytest.mark.parametrize(
    "annotation, words",
    [
        ("at.LowerCase[str]", "str.islower"),
        ("constr(strip_whitespace=True)", "strip_whitespace"),
        ("Annotated[int, range(3)]", '"range"'),
        ("Annotated[dt.datetime, at.Timezone(None)]", '"Timezone"'),
    ],
)
def test_what_cannot_be_kept_is_warned_of(taking, annotation, words):
    assert words in taking(annotation).err


@pytest.mark.parametrize(
    "annotation",
    [
        "Annotated[int, 'Text.']",
        "Annotated[int, Doc('Text.')]",
        "Annotated[int, 'Text.', Field(ge=1)] | None",
        "Optional[Annotated[int, Field(description='Text.')]]",
        "list[Annotated[int, 'Text.']]",
        "dict[str, tuple[int, Annotated[int, Doc('Text.')]]]",
        "TypeAliasType('Id', Annotated[int, 'Text.'])",
        "NewType('Id', Annotated[int, 'Text.'])",
        "NamedTuple('Pair', [('x', Annotated[int, 'Text.']), ('y', int)])",
        "Annotated[int, {'description': 'Text.'}]",
    ],
)
def test_a_description_in_an_annotation(taking, annotation):
    assert taking(annotation).text.count("description: Text.") == 1


CLASSES = f'''{HEAD}
class Size(enum.Enum):
    S = "s"
    """Fits a letter."""

class Line(TypedDict):
    sku: Annotated[str, "On the label."]
    count: NotRequired[Annotated[int, Doc("How many.")]]

@dataclasses.dataclass
class Address:
    city: str = dataclasses.field(metadata={{"help": "A town."}})
    zip: str = ""
    """Five digits."""

class Order(BaseModel):
    model_config = ConfigDict(str_max_length=9)
    id: Annotated[str, "The key."] = Field(alias="ID")
    size: Size
    """How large."""
    lines: list[Line]
    to: Address
    total: Decimal

class Options(TypedDict, total=False):
    rush: Annotated[bool, "Today."]

def place(order: Order, day: Annotated[dt.date, Field(description="First.")], **options: Unpack[Options]) -> Order:
    """Place it.

    Args:
        day: Second.
        gone: An old argument.

    Warning:
        It charges the card.
    """
'''


def test_descriptions_in_classes_and_docstrings(importing_python):
    got = importing_python(CLASSES, "place")
    assert got.code == 0 and not got.err, got.err
    texts = "s: Fits a letter|On the label|How many|A town|Five digits|The key|How large|Today"
    assert [text for text in texts.split("|") if text not in got.text] == []
    tool = got.tools["place"]
    assert (
        tool["description"]
        == "Place it.\n\ngone: An old argument.\n\nWarning:\n    It charges the card."
    )
    assert list(tool["parameters"]["properties"]) == ["order", "day", "rush"]
    assert tool["parameters"]["properties"]["day"]["description"] == "First.\nSecond."
    assert got.spec["$defs"]["Order"]["properties"]["ID"]["maxLength"] == 9


def settings(project):
    return tomllib.loads(project.read("pyproject.toml"))["tool"]["toolbake"].get(
        "python"
    )


def test_the_classes_are_mapped_and_config_keeps_its_comments(
    importing_python, project
):
    before = (
        '[tool.toolbake]  # ours\ntargets = ["mcp"]\n\n[tool.other]\na = 1  # stays\n'
    )
    project.write("pyproject.toml", before)
    got = importing_python(CLASSES, "place")
    types = {
        f"got.{name}": f"users_tools:{name}"
        for name in ("Address", "Line", "Order", "Size")
    }
    result = got.tools["place"]["returns"]["$ref"].rpartition("/")[2]
    assert settings(project) == {
        "formats": True,
        "types": {**types, f"got.{result}": "users_tools:Order"},
    }
    assert set(before.split("\n")) <= set(project.read("pyproject.toml").split("\n"))
    assert "$comment" not in got.text


def test_an_update_maps_new_classes_and_unmaps_those_that_are_gone(
    importing_python, project
):
    text = f"{HEAD}\nclass A(BaseModel): a: int\nclass B(BaseModel): b: int\nclass C(BaseModel): c: int\n"
    importing_python(text + "def f(a: A, b: B): ...", "f")
    project.write(
        "pyproject.toml", project.read("pyproject.toml").replace('"got.A"', "# A")
    )
    project.write("users_tools.py", text + "def f(a: A, c: C): ...")
    del sys.modules["users_tools"]
    assert project.run("import", "--update").code == 0
    assert settings(project) == {"types": {"got.C": "users_tools:C"}}


def test_the_config_is_saved_as_it_was(taking, project):
    before = "[tool.toolbake]\r\n".encode("utf-8-sig")
    path = project.write("pyproject.toml", before)
    taking("dt.date")
    after = path.read_bytes()
    assert after.startswith(before) and after.endswith(b"formats = true\r\n")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_formats_stay_off_if_other_handlers_would_notice(taking, project, encoding):
    spec = "$defs: {Day: {type: string, format: date}}"
    project.write("specs/old.yaml", spec.encode(encoding))
    assert "also changes the handlers of specs/old.yaml" in taking("dt.date").err
    assert settings(project) is None


def test_a_generic_class_is_not_mapped(importing_python, project):
    text = f"{HEAD}\nclass A(BaseModel, Generic[AnyStr]): a: AnyStr\nB = A[str]\ndef f(a: B): ..."
    assert "warning[import-unmapped]" in importing_python(text, "f").err
    assert settings(project) is None


def test_a_class_that_cannot_be_imported_is_not_mapped(importing_python, project):
    text = f"{HEAD}\ndef make():\n class A(BaseModel): a: int\n return A\nA = make()\ndef f(a: A): ..."
    assert "warning[import-unmapped]" in importing_python(text, "f").err
    assert settings(project) is None


LAZY = f"""
from __future__ import annotations
{HEAD}
if TYPE_CHECKING:
    from http import HTTPMethod, NoSuchName
    from socket import socket
    from langgraph.not_installed import ToolRuntime as Runtime

class Box(BaseModel):
    width: int = Field(ge=1)
    method: HTTPMethod
    label: Missing

def f(
    runtime: Runtime[None],
    method: HTTPMethod,
    many: list[NoSuchName] | None,
    limit: Annotated[int, Field(ge=1, le=MOST, description="Kept."), Missing(3)],
    mode: Literal[Missing.A],
    sockets: dict[str, socket],
    box: Box,
    inner: list[dt.nothing] = [],
    city: "where to go" = "",
) -> list[Missing]: ...
"""


def test_an_unresolved_annotation_costs_only_its_own_part(importing_python):
    got = importing_python(LAZY, "f")
    assert got.code == 0, got.err
    fields = got.tools["f"]["parameters"]["properties"]
    assert "runtime" not in fields and "GET" in got.spec["$defs"]["HTTPMethod"]["enum"]
    assert fields["many"] == {
        "anyOf": [{"type": "array", "items": {}}, {"type": "null"}]
    }
    assert fields["limit"] == {"type": "integer", "description": "Kept.", "minimum": 1}
    assert fields["mode"] == {} and fields["sockets"]["type"] == "object"
    assert fields["inner"]["type"] == got.tools["f"]["returns"]["type"] == "array"
    assert fields["city"]["description"] == "where to go"
    assert got.spec["$defs"]["Box"]["properties"]["width"]["minimum"] == 1
    for name in "NoSuchName", "MOST", "Missing", "Missing.A", "socket", "dt.nothing":
        assert f'"{name}"' in got.err
    assert "in place of users_tools:Box" in got.err


USE = """
from generated import Call, Toolbox, got
from users_tools import Address, Order, Size, place

def handler(args):
    assert (type(args.order), type(args.order.to)) == (Order, Address)
    assert args.order.size is Size.S and args.order.lines == [{"sku": "a"}]
    return place(args.order, args.day)

order = {"ID": "1", "size": "s", "lines": [{"sku": "a"}], "to": {"city": "Oslo"}, "total": "1.10"}
call = Call("place", {"order": order, "day": "2024-01-03"})
[result] = Toolbox([got.TOOLS["place"].bind(handler)]).run([call])
assert '"3.30"' in result.content, result
"""


@pytest.mark.external
def test_the_old_function_still_fits(importing_python, project):
    body = "    return order.model_copy(update={'total': order.total * day.day})\n"
    assert importing_python(CLASSES + body, "place").code == 0
    for command in "generate", "check":
        done = project.run(command)
        assert done.code == 0 and not done.err, done.err
    ran = subprocess.run([sys.executable, "-c", USE], capture_output=True, text=True)
    assert ran.returncode == 0 and not ran.stderr, ran.stderr
