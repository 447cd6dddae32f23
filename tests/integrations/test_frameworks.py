"""The real frameworks against a loopback server: what reaches the wire and the handlers."""

import asyncio
import copy
from importlib import import_module

import pytest

from tests.integrations import sample
from tests.integrations.frameworks import FRAMEWORKS, chat_openai
from tests.support.servers import Say, serve

pytestmark = pytest.mark.external  # the frameworks take seconds to import

every_framework = pytest.mark.parametrize("framework", FRAMEWORKS)
both_wires = pytest.mark.parametrize("wire", ["openai_chat", "openai"])


@pytest.fixture
def agent(integration, tools):
    """Runs an agent whose model makes these turns of calls, and gives the requests."""

    def run(framework, *turns, wire="openai_chat", target=None, toolbox=tools):
        function, ask = FRAMEWORKS[framework]
        given = getattr(integration(framework), function)(toolbox, target)
        with serve([*(Say(calls=calls) for calls in turns), Say("Fine.")]) as server:
            assert ask(given, server.url, wire) == "Fine."
        return server.seen

    return run


def functions(tools):
    """By name, with `strict` spelled out."""
    found = ({"strict": False, **tool.get("function", tool)} for tool in tools)
    keys = "description", "parameters", "strict"
    return {each["name"]: {key: each[key] for key in keys} for each in found}


@every_framework
@both_wires
def test_the_schemas_on_the_wire(pkg, agent, tools, framework, wire):
    static = copy.deepcopy(pkg.targets.openai_chat.tools(tools))
    [seen] = agent(framework, wire=wire)
    expected = functions(copy.deepcopy(static))
    tree = expected["plant"]["parameters"]
    if framework != "openai_agents":
        del tree["$defs"]["Node"]["title"]
    if framework == "langchain":  # it writes references out, and cuts recursion to {}
        tree["properties"]["tree"] = node = tree.pop("$defs")["Node"]
        node["properties"]["children"]["items"] = {}
    assert functions(seen.body["tools"]) == expected
    assert pkg.targets.openai_chat.tools(tools) == static


@pytest.mark.parametrize("framework", ["pydantic_ai", "openai_agents"])
@both_wires
def test_a_strict_target_goes_out_strict(pkg, agent, tools, framework, wire):
    target = pkg.targets.openai_strict
    [seen] = agent(framework, wire=wire, target=target)
    sent, static = functions(seen.body["tools"]), functions(target.tools(tools))
    assert all(function["strict"] for function in sent.values())
    assert sent["notes_edit"] == static["notes_edit"]


def test_langchain_marks_a_fault_and_sends_no_strict(pkg, agent, integration, tools):
    weather, *_ = integration("langchain").tools(tools)
    message = weather.invoke({"type": "tool_call", "id": "1", "args": {}})
    assert message.status == "error" and '"field":"city"' in message.content
    [seen] = agent("langchain", target=pkg.targets.openai_strict)
    assert not any(f["strict"] for f in functions(seen.body["tools"]).values())


def test_langchain_sends_the_static_json_when_it_is_bound(pkg, tools):
    static = pkg.targets.openai_chat_strict.tools(tools)
    with serve([Say("Fine.")]) as server:
        chat_openai(server.url, "openai_chat").bind_tools(static).invoke("Go.")
    assert server.seen[0].body["tools"] == static


@every_framework
@both_wires
@pytest.mark.parametrize("target", ["openai_chat", "openai_strict"])
def test_arguments_reach_the_handler_unchanged(
    pkg, agent, ran, framework, wire, target
):
    target, edit = getattr(pkg.targets, target), pkg.sample.TOOLS["notes.edit"]
    clashing = dict.fromkeys(["self", "config", "runtime", "run_manager"], "mine")
    given = [{}, {"due": None, "tags": {"a b": "c"}}, clashing]
    turns = [[("notes_edit", edit.encode(each, target))] for each in given]
    seen = agent(framework, *turns, wire=wire, target=target)
    assert ran == [("notes.edit", each) for each in given]
    assert seen[-1].results[0].content == "Done."


@every_framework
@both_wires
def test_faults_are_told_to_the_model_and_the_run_goes_on(agent, ran, framework, wire):
    faults = {
        "must be at most 7": ("get_weather", {"city": "Paris", "days": 8}),
        "days": ("get_weather", {"city": "Paris", "days": "2"}),
        "label": ("plant", {"tree": {"label": "a", "children": [{}]}}),
        "approval": ("wipe", {}),
        "No station in Atlantis.": ("get_weather", {"city": "Atlantis"}),
        "internal error": ("get_weather", {"city": "Crash"}),
        "no answer within 0.05 s": ("stall", {}),
    }
    seen = agent(framework, *([call] for call in faults.values()), wire=wire)
    for said, request in zip(faults, seen[1:], strict=True):
        assert said in request.results[0].content
    assert "secret" not in str(seen[-1].body)
    assert [name for name, _ in ran] == ["get_weather", "get_weather", "stall"]


@every_framework
def test_the_policy_goes_along(pkg, agent, ran, framework):
    asked = []
    tools = sample.toolbox(pkg, ran, approve=lambda call: not asked.append(call.id))
    weather = "get_weather", {"city": "Paris"}
    turns = [weather], [weather, ("count", {"to": 500})], [("wipe", {})]
    seen = agent(framework, *turns, toolbox=tools)
    cached, shortened = seen[2].results
    assert cached.content == '{"temperature":21.5}'
    assert "cut: the first" in shortened.content
    assert [name for name, _ in ran] == ["get_weather", "count", "wipe"]
    assert asked == [seen[3].results[0].key]


@every_framework
@both_wires
def test_reads_run_side_by_side_and_writes_alone(pkg, agent, framework, wire):
    events = []

    async def edit(args):
        events.append("in")
        await asyncio.sleep(0.01)
        events.append("out")

    both = asyncio.Barrier(2)

    async def draw(args):
        await both.wait()
        return "Met."

    named = pkg.sample.TOOLS
    tools = pkg.Toolbox(named["notes.edit"].bind(edit), named["draw"].bind(draw))
    turns = [("notes_edit", {})] * 3, [("draw", {})] * 2
    seen = agent(framework, *turns, wire=wire, toolbox=tools)
    assert events == ["in", "out"] * 3
    assert [result.content for result in seen[-1].results] == ["Met."] * 2


@every_framework
def test_an_image_on_responses(pkg, agent, framework):
    seen = agent(framework, [("draw", {})], wire="openai", target=pkg.targets.openai)
    [result] = seen[-1].results
    assert result.images == 1 and "A chart." in result.content


@every_framework
def test_an_image_does_not_break_chat_completions(agent, framework):
    seen = agent(framework, [("draw", {})])
    assert "A chart." in seen[-1].results[0].content
    assert ("data:image/png" in str(seen[-1].body)) == (framework == "pydantic_ai")


@pytest.mark.parametrize(
    "target", ["anthropic", "gemini", "gemini_interactions", "bedrock", "mcp"]
)
def test_any_envelope_gives_its_schema(pkg, integration, tools, target):
    first, *_ = integration("langchain").tools(tools, getattr(pkg.targets, target))
    assert (first.name, list(first.args)) == ("get_weather", ["city", "days"])
    assert first.description.startswith("Weather for a city")


@every_framework
def test_the_programmers_mistakes_raise(pkg, build, integration, tools, framework):
    name, _ = FRAMEWORKS[framework]
    function = getattr(integration(framework), name)
    with pytest.raises(TypeError, match="expected a Toolbox"):
        function(pkg.sample)
    with pytest.raises(TypeError, match="expected a target"):
        function(tools, "openai")
    with pytest.raises(ValueError, match='use the target "gemini"'):
        function(tools, pkg.targets.gemini_openapi)
    other = build(
        {"sample": "tools: {ping: {description: Ping.}}"}, targets=["anthropic"]
    )
    function = getattr(
        import_module(f"{other.__name__}.integrations.{framework}"), name
    )
    with pytest.raises(ValueError, match='without the target "openai_chat"'):
        function(other.Toolbox(other.sample.TOOLS["ping"].bind(print)))
