"""A searchable Toolbox in each framework."""

import time
from importlib import import_module

import pytest

from tests.integrations.frameworks import FRAMEWORKS
from tests.laws.ways import carried
from tests.support.servers import Say, serve

pytestmark = pytest.mark.external  # the frameworks take seconds to import

SPEC = """
tools:
  set_tags:
    description: Replace the tags.
    parameters:
      properties: {tags: {type: object, additionalProperties: {type: string}}}
  get_tags:
    description: Read the tags.
    effect: read
    returns: {type: object, properties: {team: {type: string}}}
"""


@pytest.fixture(scope="module")
def pkg(build):
    return build({"tags": SPEC}, targets=["openai_chat", "openai_strict", "mcp"])


@pytest.fixture
def tools(pkg):
    def set_tags(args):
        time.sleep(0.05)  # a read that did not wait would come first
        tags.update(args.tags)

    tags, toolset = {}, pkg.tags.TOOLS
    bound = toolset["set_tags"].bind(set_tags), toolset["get_tags"].bind(lambda _: tags)
    return pkg.Toolbox(bound).searchable()


@pytest.mark.parametrize("name", FRAMEWORKS)
@pytest.mark.parametrize(
    ("target", "wire"), [("openai_chat", "openai_chat"), ("openai_strict", "openai")]
)
def test_an_agent_searches_and_calls_in_order(pkg, tools, name, target, wire):
    def written(call):
        data = carried(call)[1]
        return "call_tool", carrier.encode(data, target)

    def model(seen):
        heard.append([result.content for result in seen.results])
        return next(turns)

    heard, target = [], getattr(pkg.targets, target)
    carrier = import_module(f"{pkg.__name__}._builtin").TOOLS["call_tool"]
    calls = ("set_tags", {"tags": {"team": "web"}}), ("get_tags", {})
    search = "search_tools", {"query": "change tags"}
    turns = iter([Say(calls=[search]), Say(calls=[*map(written, calls)]), Say("Done.")])
    function, run = FRAMEWORKS[name]
    module = import_module(f"{pkg.__name__}.integrations.{name}")
    with serve(model) as server:
        assert (
            run(getattr(module, function)(tools, target), server.url, wire) == "Done."
        )
    assert heard[1][0].startswith("set_tags [write]")
    assert heard[2] == ["null", '{"team":"web"}']
