"""`check` and every attempt see a class of the user's as it was validated."""

import threading
import uuid

import pytest
from pydantic import BaseModel, Field, PrivateAttr, field_validator

SPEC = """
$defs:
  Order: {type: object, properties: &p {lines: {type: array, items: {type: string}}}}
  Locked: {type: object, properties: *p}
tools:
  put:
    description: A.
    effect: idempotent
    parameters:
      properties:
        order: {$ref: "#/$defs/Order"}
        locked: {$ref: "#/$defs/Locked"}
"""
closed = threading.Event()


class Order(BaseModel):
    key: uuid.UUID = Field(default_factory=uuid.uuid4)
    lines: list[str] = []

    @field_validator("lines")
    @classmethod
    def while_open(cls, lines):
        if closed.is_set():
            raise ValueError("the shop is closed")
        return lines


class Locked(Order):
    """It cannot be copied."""

    _lock = PrivateAttr(default_factory=threading.Lock)


@pytest.fixture(scope="module")
def pkg(build):
    types = f'"shop.Order" = "{__name__}:Order", "shop.Locked" = "{__name__}:Locked"'
    return build({"shop": SPEC}, config=f"[tool.toolbake.python]\ntypes = {{{types}}}")


@pytest.fixture
def put(pkg):
    closed.clear()
    return lambda handler, check=None: pkg.Toolbox(
        pkg.shop.TOOLS["put"].bind(handler, check), policy={"*": {"backoff": 0}}
    )


def test_the_users_code_does_not_run_again_for_a_retry(pkg, put, run):
    written, keys, dumps = {"order": {"lines": ["tea"]}}, [], []

    def spoil(args):
        keys.append(args.order.key)
        dumps.append(pkg.shop.TOOLS["put"].dump(args))
        args.order.lines.clear()
        closed.set()
        if len(keys) in (2, 3):
            raise OSError

    [result] = run(put(spoil, check=spoil), ("put", written))
    assert (result.status, result.attempts) == ("ok", 3)
    assert keys == [keys[0]] * 4 and dumps == [written] * 4


@pytest.mark.parametrize("closes, attempts", [(False, 3), (True, 1)])
def test_what_cannot_be_copied_is_retried_while_it_is_valid(put, run, closes, attempts):
    def fail(args):
        assert args.locked.lines.pop() == "tea"
        if closes:
            closed.set()
        raise OSError

    [result] = run(put(fail), ("put", {"locked": {"lines": ["tea"]}}))
    assert (result.attempts, type(result.exception)) == (attempts, OSError)
