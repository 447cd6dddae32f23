"""Dates, decimals and the user's own classes, in arguments and results."""

import datetime as dt
import gc
import json
import sys
import types
import uuid
from dataclasses import dataclass, field
from decimal import Decimal
from enum import Enum

import pytest
from pydantic import BaseModel, ConfigDict, Field, field_validator

from tests.support.laws import assert_sayable

CONFIG = """
[tool.toolbake.python]
formats = true
[tool.toolbake.python.types]
"common.Order" = "shop_domain:Order"
"common.Status" = "shop_domain:Order.Status"
"common.Line" = "shop_domain:Line"
"shop.Node" = "shop_domain:Node"
"""
COMMON = """
closed: true
$defs:
  Status: {enum: [open, paid]}
  Line:
    type: object
    required: [sku]
    properties:
      sku: {type: string}
      count: {type: integer, default: 1}
      price: {type: number, format: decimal}
  Order:
    type: object
    required: [orderId, status]
    properties:
      orderId: {type: integer}
      status: {$ref: "#/$defs/Status"}
      placed: {type: string, format: date-time}
      lines: {type: array, items: {$ref: "#/$defs/Line"}}
"""
SHOP = """
closed: true
$defs:
  Order: {type: string}
  Node: {type: object, properties: {kids: {type: array, items: {$ref: "#/$defs/Node"}}}}
tools:
  plan:
    parameters:
      properties:
        day: {type: string, format: date, default: "2026-01-02"}
        at: {type: string, format: date-time, maxLength: 40}
        time: {type: [string, "null"], format: time}
        id: {type: string, format: uuid}
        price: {type: string, format: decimal}
        cost: {type: number, format: decimal, minimum: 0}
        either: {type: [string, number], format: decimal}
        whens:
          type: array
          items: {anyOf: [{type: string, format: date}, {type: string, format: date-time}]}
        by-name: {type: object, additionalProperties: {type: string, format: date}}
        mail: {type: string, format: email}
    returns:
      type: object
      properties:
        at: {type: string, format: date-time}
        price: {type: string, format: decimal}
        cost: {type: number, format: decimal}
  save:
    parameters:
      properties:
        order: {$ref: "common.yaml#/$defs/Order"}
        label: {$ref: "#/$defs/Order"}
        status: {$ref: "common.yaml#/$defs/Status", default: open}
        any: {anyOf: [{$ref: "common.yaml#/$defs/Line"}, {$ref: "common.yaml#/$defs/Order"}]}
        tree: {$ref: "#/$defs/Node"}
    returns: {$ref: "common.yaml#/$defs/Order"}
  add: {effect: destructive, parameters: {$ref: "common.yaml#/$defs/Line"}}
"""


@dataclass
class Line:
    sku: str
    count: int = 1
    price: Decimal | None = None

    def __post_init__(self):
        if self.sku == "gone":
            raise ValueError("that item is no longer sold")
        if self.sku == "bug":
            raise KeyError("a bug")


class Order(BaseModel):
    class Status(Enum):
        OPEN = "open"
        PAID = "paid"

    model_config = ConfigDict(strict=True)
    order_id: int = Field(alias="orderId")
    status: Status
    placed: dt.datetime | None = None
    lines: list[Line] = []

    @field_validator("order_id")
    @classmethod
    def known(cls, value):
        if value == 13:
            raise ValueError("there is no such order")
        return value


@dataclass
class Node:
    kids: list["Node"] = field(default_factory=list)


@pytest.fixture(scope="module")
def pkg(build):
    domain = sys.modules["shop_domain"] = types.ModuleType("shop_domain")
    vars(domain).update(Order=Order, Line=Line, Node=Node)
    yield build({"common": COMMON, "shop": SHOP}, ["openai_strict", "gemini"], CONFIG)
    del sys.modules["shop_domain"]


def faults(pkg, tool, call):
    with pytest.raises(pkg.InvalidArguments) as caught:
        pkg.shop.TOOLS[tool].parse(call)
    return {fault.field: fault.message for fault in caught.value.faults}


def run(pkg, tool, handler, arguments=None, **options):
    box = pkg.Toolbox(pkg.shop.TOOLS[tool].bind(handler), **options)
    return box.run([pkg.Call(tool, arguments or {})])[0]


@pytest.mark.parametrize(
    ("key", "written", "value"),
    [
        ("day", "2024-02-29", dt.date(2024, 2, 29)),
        ("at", "2026-01-02t03:04:05z", dt.datetime(2026, 1, 2, 3, 4, 5, 0, dt.UTC)),
        (
            "at",
            "2026-01-02T03:04:05.123456789-00:00",
            dt.datetime(2026, 1, 2, 3, 4, 5, 123456, dt.UTC),
        ),
        ("time", "03:04:05.50Z", dt.time(3, 4, 5, 500000, dt.UTC)),
        ("time", None, None),
        ("id", "0000000A-0000-0000-0000-000000000000", uuid.UUID(int=10 << 96)),
        ("price", "+019.90", Decimal("19.90")),
        ("price", "1e2", Decimal("1E+2")),
        ("cost", 0.1, Decimal("0.1")),
        ("cost", 2**70, Decimal(2**70)),
        ("either", 3, Decimal(3)),
        ("either", "3.0", Decimal("3.0")),
        ("mail", "a@example.com", "a@example.com"),
        (
            "whens",
            ["2026-01-02T00:00:00+00:00", "2026-01-02"],
            [dt.datetime(2026, 1, 2, tzinfo=dt.UTC), dt.date(2026, 1, 2)],
        ),
        ("by-name", {"a": "2026-01-02"}, {"a": dt.date(2026, 1, 2)}),
    ],
)
def test_a_format_arrives_typed_and_dumps_as_written(pkg, key, written, value):
    tool = pkg.shop.TOOLS["plan"]
    args = tool.parse({key: written})
    assert repr(getattr(args, key.replace("-", "_"))) == repr(value)
    assert tool.dump(args) == {key: written}
    for target in (pkg.targets.openai_strict, pkg.targets.gemini):
        assert_sayable(tool, target, [{key: written}])


def test_defaults_are_converted_too(pkg):
    assert pkg.shop.TOOLS["plan"].parse({}).day == dt.date(2026, 1, 2)
    assert pkg.shop.TOOLS["save"].parse({}).status is Order.Status.OPEN


@pytest.mark.parametrize(
    ("call", "path"),
    [
        ({"day": "20260102"}, "day"),
        ({"day": "0000-01-01"}, "day"),
        ({"at": "2026-01-02T03:04:05"}, "at"),
        ({"at": 1700000000}, "at"),
        ({"at": "2016-12-31T23:59:60Z"}, "at"),
        ({"at": "2026-01-02T03:04:05." + "0" * 30 + "Z"}, "at"),
        ({"whens": ["2026-01-02", "2016-12-31T23:59:60Z"]}, "whens[1]"),
        ({"price": "lots"}, "price"),
        ({"price": "NaN"}, "price"),
        ({"price": "1_0"}, "price"),
        ({"price": "1e" + "9" * 30}, "price"),
        ({"either": "lots"}, "either"),
        ({"cost": "1"}, "cost"),
        ({"cost": -1}, "cost"),
    ],
)
def test_what_the_schema_or_python_refuses_is_a_fault_of_its_field(pkg, call, path):
    assert list(faults(pkg, "plan", call)) == [path]


def test_dump_follows_changes_and_keeps_the_other_spellings(pkg):
    tool = pkg.shop.TOOLS["plan"]
    args = tool.parse({"price": "1e2", "cost": 1.5, "whens": ["2026-01-02"]})
    args.whens.append(dt.date(2027, 1, 1))
    args.cost += 1
    whens = ["2026-01-02", "2027-01-01"]
    assert tool.dump(args) == {"price": "1e2", "cost": 2.5, "whens": whens}


def test_spellings_are_forgotten_with_their_arguments(pkg):
    kept = sys.modules[f"{pkg.__name__}._runtime.core.model"]._SPELLINGS
    gc.collect()
    before = len(kept)
    args = pkg.shop.TOOLS["plan"].parse({"price": "1"})
    assert len(kept) == before + 1
    del args
    assert len(kept) == before


def test_a_mapped_type_is_the_users_class_in_every_toolset(pkg):
    order = {
        "orderId": 7.0,
        "status": "paid",
        "placed": "2026-01-02T03:04:05.000+00:00",
        "lines": [{"sku": "a", "price": 0.1}],
    }
    call = {"order": order, "label": "x", "any": order, "tree": {"kids": [{}]}}
    tool = pkg.shop.TOOLS["save"]
    args = tool.parse(call)
    assert pkg.common.Order is type(args.order) is type(args.any) is Order
    assert args.order.status is Order.Status.PAID
    assert args.order.lines == [Line("a", 1, Decimal("0.1"))]
    assert (args.label, args.tree) == ("x", Node([Node()]))
    assert tool.dump(args) == call
    assert json.loads(args.model_dump_json())["order"]["status"] == "paid"


def test_the_arguments_as_a_whole_may_be_the_users_class(pkg):
    tool = pkg.shop.TOOLS["add"]
    args = tool.parse({"sku": "a"})
    assert args == Line("a")
    assert tool.dump(args) == {"sku": "a"}


def test_the_schema_is_checked_before_a_lax_class(pkg):
    assert list(faults(pkg, "add", {"sku": "a", "count": "2", "x": 1})) == [
        "count",
        "x",
    ]


def test_the_users_value_error_is_a_fault_at_its_place(pkg):
    order = {"orderId": 13, "status": "open", "lines": [{"sku": "a"}, {"sku": "gone"}]}
    assert faults(pkg, "save", {"any": order}) == {
        "any.orderId": "there is no such order",
        "any.lines[1]": "that item is no longer sold",
    }


def test_it_reaches_the_model_before_any_approval(pkg):
    asked = []
    result = run(pkg, "add", repr, {"sku": "gone"}, approve=asked.append)
    assert (result.status, asked) == ("invalid", [])
    assert "no longer sold" in result.content


def test_any_other_error_of_the_users_class_is_not_the_models_fault(pkg):
    with pytest.raises(KeyError):
        pkg.shop.TOOLS["add"].parse({"sku": "bug"})


@pytest.mark.parametrize("as_model", [True, False])
def test_results_are_spelled_as_their_schema_says(pkg, as_model):
    at = dt.datetime(2026, 1, 2, tzinfo=dt.UTC)
    values = {"at": at, "price": Decimal("1.50"), "cost": Decimal("2.50")}
    value = pkg.shop.PlanResult(**values) if as_model else values
    data = json.loads(run(pkg, "plan", lambda _: value).content)
    assert data == {"at": "2026-01-02T00:00:00Z", "price": "1.50", "cost": 2.5}


def test_a_result_of_the_users_class_leaves_out_a_none_that_may_not_be_null(pkg):
    lines = [Line("a"), Line("b", 2, Decimal("3"))]
    order = Order(orderId=1, status=Order.Status.OPEN, lines=lines)
    result = run(pkg, "save", lambda _: order)
    assert result.value is order
    assert json.loads(result.content) == {
        "orderId": 1,
        "status": "open",
        "lines": [{"sku": "a", "count": 1}, {"sku": "b", "count": 2, "price": 3}],
    }


@pytest.mark.parametrize(
    "value", [{"at": dt.datetime(2026, 1, 2)}, {"at": None}, {"cost": "lots"}]
)
def test_a_result_that_breaks_its_schema_still_fails(pkg, value):
    assert run(pkg, "plan", lambda _: value).status == "failed"


def test_a_handlers_class_takes_checks(pkg):
    def in_stock(args):
        raise ValueError(f"{args.sku} is out of stock")

    handlers = types.SimpleNamespace(plan=repr, save=repr, add=repr)
    box = pkg.Toolbox(pkg.shop.bind(handlers, check={"add": in_stock}))
    (result,) = box.run([pkg.Call("add", {"sku": "a"})])
    assert result.status == "invalid"
    assert "a is out of stock" in result.content
    with pytest.raises(ValueError, match="ad"):
        pkg.shop.bind(handlers, check={"ad": in_stock})
