"""No error shows a host's value, whoever raised it, and no log holds a result."""

import json
import logging
from dataclasses import replace
from urllib.parse import quote

import pytest
from pydantic import BaseModel, SecretStr

KEY, OTHER = 'dummy/key "0123456789"', "dummy-other-0123456789"
SPEC = """
closed: true
tools:
  fetch:
    description: Fetch.
    approval: true
    parameters:
      required: [key, tenant]
      properties:
        key: {type: string, valueFrom: key}
        tenant: {type: integer, valueFrom: tenant}
        queue: {type: string, enumFrom: queues}
  other: {description: Other., parameters: {properties: {it: {type: string, valueFrom: other}}}}
  cards:
    description: Cards.
    returns: {type: object, additionalProperties: {properties: {number: {type: integer}}}}
"""


@pytest.fixture(scope="module")
def pkg(build):
    return build({"desk": SPEC}, targets=["openai"])


def toolbox(pkg, handler=id, check=None, approve=lambda call: True, **options):
    tools = pkg.Toolbox(
        pkg.desk.TOOLS["fetch"].bind(handler, check), approve=approve, **options
    )
    return tools.given(key=SecretStr(KEY), tenant=7, other=OTHER, queues=["complaints"])


@pytest.mark.parametrize("kind", ["ToolError", "ValueError", "OSError", "chained"])
@pytest.mark.parametrize(
    "who", ["handler", "check", "approve", "around", "cache_scope"]
)
def test_no_error_shows_a_value(pkg, run, caplog, who, kind):
    text = f"refused {KEY} {KEY!r} {json.dumps(KEY)} ?key={quote(KEY)} {OTHER}"

    def fail(*args):
        if kind == "chained":
            raise RuntimeError("no") from KeyError(text)
        if kind == "ToolError":
            raise pkg.ToolError(text, suggestion=text)
        raise {"ValueError": ValueError, "OSError": OSError}[kind](text)

    caplog.set_level(logging.DEBUG)
    policy = {"fetch": {"effect": "read", "cache": True, "retries": 1, "backoff": 0}}
    (result,) = run(toolbox(pkg, **{who: fail}, policy=policy), "fetch")
    told = result.content + caplog.text
    assert "0123456789" not in told and "refused [redacted]" in told
    assert not any(record.exc_info for record in caplog.records)


def test_other_words_and_keys_stay(pkg, run):
    def fail(args):
        body = {"7": "tenant 7 has had no complaints since 2027", "tenant": 7}
        raise pkg.ToolError(json.dumps(body))

    (result,) = run(toolbox(pkg, fail), "fetch")
    assert json.loads(json.loads(result.content)["message"]) == {
        "7": "tenant [redacted] has had no complaints since 2027",
        "tenant": "[redacted]",
    }


def test_a_failure_that_a_hook_words_is_redacted(pkg, run):
    def explain(call, proceed):
        result = proceed()
        return replace(result, content=f"It failed: {result.exception}")

    def fail(args):
        raise OSError(f"bad key {args.key}")

    (result,) = run(toolbox(pkg, fail, around=explain), "fetch")
    assert result.content == "It failed: bad key [redacted]"


class Card(BaseModel):
    number: int


@pytest.mark.parametrize("check", ["error", "warn"])
def test_a_log_holds_no_result(pkg, run, caplog, check):
    cards = {"someone@example.com": {"number": "4111 1111"}}
    for handler in (
        lambda args: cards,
        lambda args: Card(**next(iter(cards.values()))),
    ):
        policy = {"*": {"check_returns": check}}
        run(pkg.Toolbox(pkg.desk.TOOLS["cards"].bind(handler), policy=policy), "cards")
    assert "at *.number" in caplog.text and "ValidationError" in caplog.text
    assert "4111" not in caplog.text and "someone" not in caplog.text
