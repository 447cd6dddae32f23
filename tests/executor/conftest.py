"""A small compiled package, and ways to run its tools with handlers made on the spot."""

import asyncio
import threading

import pytest

from tests.executor.redis_server import RedisServer

SHOP = """
description: Tools with every kind of policy.
closed: true
$defs:
  Args:
    type: object
    properties:
      n: {type: integer, minimum: 0}
      unit: {enum: [celsius, fahrenheit], default: celsius}
      note: {type: [string, "null"]}
      tags: {type: object, additionalProperties: {type: integer}}
  Total: {type: object, required: [total], properties: {total: {type: integer}}}
tools:
  look: {description: A., effect: read, parameters: &args {$ref: "#/$defs/Args"}}
  cached: {description: B., effect: read, cache: true, parameters: *args}
  total:
    description: C.
    effect: read
    cache: true
    parameters: *args
    returns: {$ref: "#/$defs/Total"}
  put: {description: D., effect: idempotent, parameters: *args}
  pay: {description: E., parameters: *args}
  drop: {description: F., effect: destructive, parameters: *args}
  secret: {description: G., effect: read, cache: true, approval: true, parameters: *args}
  report: {description: H., effect: read, after: [look, pay], parameters: *args}
  shop.find: {description: I., effect: read, parameters: *args}
"""
MAIL = """
description: Another toolset.
tools:
  inbox: {description: A., effect: read, cache: true, parameters: {type: object}}
  send: {description: B., parameters: {type: object}}
"""


@pytest.fixture(scope="session")
def pkg(build):
    return build({"shop": SHOP, "mail": MAIL}, targets=["openai"])


@pytest.fixture
def box(pkg):
    """box({tool: handler}, every=policy for all, **options) -> a Toolbox that never backs off.

    Unless `cache_scope` is given, all its runs share their cached results.
    """
    tools = {**pkg.shop.TOOLS, **pkg.mail.TOOLS}

    def make(handlers, every=None, policy=None, **options):
        policy = {"*": {"backoff": 0, **(every or {})}, **(policy or {})}
        bound = [tools[name].bind(handler) for name, handler in handlers.items()]
        options.setdefault("cache_scope", "everyone")
        return pkg.Toolbox(*bound, policy=policy, **options)

    return make


@pytest.fixture
def calls(pkg):
    """calls("look", ("pay", {"n": 1})) -> a list of Call."""

    def make(*wanted):
        return [
            pkg.Call(*w) if isinstance(w, tuple) else pkg.Call(w, {}) for w in wanted
        ]

    return make


@pytest.fixture(params=["run", "arun"])
def run(request, calls):
    """run(toolbox, *calls as above) -> results, once through each of the two doors."""

    def go(toolbox, *wanted):
        if request.param == "run":
            return toolbox.run(calls(*wanted))
        return asyncio.run(toolbox.arun(calls(*wanted)))

    return go


@pytest.fixture
def hang():
    """An event for handlers to hang on, which is set when the test ends."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def redis_server():
    with RedisServer() as server:
        yield server
