"""`toolbake check` tells when a mapped class does not fit its schema."""

import sys

import pytest

from tests.support.projects import Project

SPEC = """
closed: true
$defs:
  Order:
    type: object
    required: [id, status]
    properties:
      id: {type: integer}
      status: {enum: [open, paid]}
      limit: {type: integer, default: 20}
      due: {type: string, format: date}
      total: {type: number, format: decimal}
      parts: {type: array, items: {$ref: "#/$defs/Order"}}
tools:
  save: {parameters: {$ref: "#/$defs/Order"}, returns: {$ref: "#/$defs/Order"}}
"""
DOMAIN = """
from __future__ import annotations
import dataclasses, datetime, decimal, enum
print("imported")

class Status(enum.Enum):
    OPEN = "open"
    PAID = "paid"

@dataclasses.dataclass(kw_only=True)
class Order:
    id: int
    status: Status
    limit: int = 20
    due: datetime.date | None = None
    total: decimal.Decimal | None = None
    parts: list[Order] = dataclasses.field(default_factory=list)
"""


def configure(project, key="shop.Order"):
    types = f'[tool.toolbake.python.types]\n"{key}" = "mapped_domain:Order"'
    project.configure(["openai"], types)
    project.write_specs({"shop": SPEC})


@pytest.fixture(scope="module")
def check(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("mapped"))
    configure(project)
    assert project.run("generate").code == 0

    def checked(old, new):
        assert old in DOMAIN
        project.write("src/mapped_domain.py", DOMAIN.replace(old, new))
        try:
            return project.run("check")
        finally:
            sys.modules.pop("mapped_domain", None)

    return checked


@pytest.mark.parametrize(
    ("old", "new"),
    [("", ""), ("id: int", "id: float"), ("status: Status", "status: str")],
)
def test_a_class_that_fits_passes(check, old, new):
    done = check(old, new)
    assert (done.code, done.out) == (0, "generated: up to date\n"), done.err


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("id: int", "id: str", "id: the schema allows the type integer"),
        ("id: int", "id: int | None", "id: the class gives the type null"),
        ("id: int", "number: int = 0", "id: the schema has it, and the class does not"),
        ("id: int", "id: int; user: str", "user: the class requires it"),
        ("id: int", "id: int; cost: int = 0", "cost: the class has it"),
        ('PAID = "paid"', "", 'status: the class does not take "paid"'),
        ('"paid"', '"paid"; LOST = "lost"', 'status: the schema does not allow "lost"'),
        ("= 20", "= 10", "limit: the class has another default"),
        (
            "datetime.date ",
            "datetime.datetime ",
            'due: the class needs the format "date-time"',
        ),
        ("list[Order]", "list[int]", "parts[]: the schema allows the type object"),
        ("class Order", "class Other", "error[bad-mapped-class]"),
        ('print("imported")', "1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_change_of_the_class_alone_fails(check, old, new, reason):
    done = check(old, new)
    assert done.code == 1
    assert reason in done.err
    assert "pyproject.toml:4:" in done.err


def test_a_class_whose_own_imports_are_not_installed_is_only_a_warning(check):
    done = check('print("imported")', "import not_installed_here")
    assert done.code == 0
    assert "warning[mapped-class-unchecked]" in done.err


@pytest.mark.parametrize(
    ("key", "meant"), [("shop.Ordre", "Order"), ("shops.Order", "shop")]
)
def test_a_key_that_names_no_type_fails_the_build(project, key, meant):
    configure(project, key)
    done = project.run("generate")
    assert done.code == 1
    assert f'did you mean "{meant}"?' in done.err
