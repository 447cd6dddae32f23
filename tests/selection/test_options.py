"""What `select` returns: a Toolbox, within a limit and a budget, with the pins."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from toolbake.runtime.toolbox.tokens import estimate_tokens

FORECAST = "the forecast for tomorrow"


def test_a_tool_left_out_is_not_sent_and_cannot_run(package, toolbox):
    tools = toolbox()
    chosen = tools.select(FORECAST)
    sent = [entry["name"] for entry in package.targets.openai.tools(chosen)]
    assert sent == ["get_forecast", "get_weather", "read_result"]
    call = package.Call("read_file", {"path": "a.txt"})
    assert chosen.run([call])[0].status == "not_found"
    assert tools.run([call])[0].status == "ok"


def test_policy_hooks_and_cache_are_shared(package):
    ran, asked = [], []
    weather = package.weather.TOOLS["get_weather"]
    tools = package.Toolbox(
        weather.bind(lambda args: ran.append(args.city) or {"temperature": 1}),
        package.files.TOOLS["read_file"].bind(repr),
        policy={"read_file": {"approval": True}},
        approve=asked.append,
        cache_scope="everyone",
    )
    for box in (tools, tools.select("weather")):
        assert (
            box.run([package.Call("get_weather", {"city": "Oslo"})])[0].status == "ok"
        )
    [result] = tools.select("file").run([package.Call("read_file", {"path": "a"})])
    assert (ran, len(asked), result.status) == (["Oslo"], 1, "denied")


def test_a_selection_cannot_grow_again(toolbox):
    chosen = toolbox().select(FORECAST)
    assert list(chosen.select("read a file").tools) == list(chosen.tools)


def test_limit(toolbox):
    tools = toolbox("weather", "database", "files", "web", "forge")
    text = "weather, orders, files, web and forge"
    assert list(tools.select(FORECAST, limit=1).tools) == ["get_forecast"]
    assert len(tools.select(text).tools) == 10
    assert len(tools.select(text, limit=None).tools) > 10


def test_pins_come_first_and_beside_the_limit(package, toolbox):
    def names(pinned):
        return list(toolbox().select(FORECAST, 1, pinned=pinned).tools)

    read = package.files.TOOLS["read_file"]
    for pin in ("read_file", ["read_file", read], {read}, read, read.bind(repr)):
        assert names(pin) == ["read_file", "get_forecast"]
    assert names([package.web]) == ["search_web", "fetch_url", "get_forecast"]
    assert names("get_forecast") == ["get_forecast", "get_weather"]


def test_whole_toolsets(package, toolbox):
    tools, text = toolbox(), "write, overwrite or append the snippet"
    files, web = list(package.files.TOOLS), list(package.web.TOOLS)
    assert list(tools.select(text).tools) == ["write_file", "search_web"]
    assert list(tools.select(text, whole_toolsets=True).tools) == files + web
    assert list(tools.select(text, 1, whole_toolsets=True).tools) == files


@pytest.mark.parametrize("name", ["openai", "openai_strict"])
@pytest.mark.parametrize("text", ["weather, orders and files", "hmm"])
def test_the_budget_holds_for_what_is_sent(package, toolbox, name, text):
    tools, target, sizes = toolbox(), getattr(package.targets, name), set()
    for budget in range(100, 2000, 100):
        chosen = tools.select(text, max_tokens=budget, target=target)
        sent = json.dumps(
            target.tools(chosen.tools), ensure_ascii=False, separators=",:"
        )
        assert estimate_tokens(sent) <= budget
        sizes.add(len(chosen.tools))
    assert len(sizes) > 3


def test_a_tool_over_the_budget_is_passed_over(toolbox):
    tools, text = toolbox(), "orders that match a filter, and a file"
    assert next(iter(tools.select(text).tools)) == "query_order"
    chosen = tools.select(text, max_tokens=150).tools
    assert chosen and "query_order" not in chosen


def test_an_empty_toolbox(package):
    assert not package.Toolbox().select("weather").tools


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"text": [{"role": "user"}]}, TypeError, "as a str, not list"),
        ({"limit": 0}, ValueError, "limit must be"),
        ({"limit": True}, ValueError, "limit must be"),
        ({"max_tokens": "9"}, ValueError, "max_tokens must be"),
        ({"target": "openai"}, TypeError, "one of `targets`"),
        ({"embed": "all-MiniLM-L6-v2"}, TypeError, "must be a function"),
        ({"pinned": ["nothing"]}, ValueError, "cannot pin 'nothing'"),
        ({"pinned": 3}, TypeError, "expected a toolset"),
        ({"pinned": "query_order", "max_tokens": 9}, ValueError, "pinned tools take"),
    ],
)
def test_a_programmers_mistake_raises(toolbox, options, error, words):
    with pytest.raises(error, match=words):
        toolbox().select(**{"text": "weather", **options})


def test_nothing_of_selection_loads_until_it_is_used(package):
    code = f"""
import sys
from {package.__name__} import Toolbox, weather
tools = Toolbox(weather.TOOLS["get_weather"].bind(repr))
print(any("_runtime.search" in name for name in sys.modules))
tools.select("rain")
print(any("_runtime.search" in name for name in sys.modules))
"""
    folder = Path(package.__path__[0]).parent
    out = subprocess.check_output([sys.executable, "-c", code], cwd=folder, text=True)
    assert out.split() == ["False", "True"]
