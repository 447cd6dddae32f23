"""What the probe sends, and what it prints when all is well."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.probe.sample import CALL, KEY, WIRES, failing
from tests.support.servers import Say, clients


def entries(tools):
    return tools[0].get("functionDeclarations", tools)


@pytest.mark.parametrize("name", WIRES)
def test_the_static_json_is_sent_and_the_call_is_checked(pkg, probe, endpoint, name):
    target, tool = getattr(pkg.targets, name), pkg.weather.TOOLS["get_weather"]
    arguments = tool.encode({"city": "Paris"}, target)
    server = endpoint([Say(calls=[("get_weather", arguments)])])
    ran = probe(server.url, targets=[name])
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.splitlines()[1].split() == (
        f"{name} stand-in 4 1 of 1 get_weather ok".split()
    )
    [seen] = server.seen
    files = sorted(Path(pkg.__path__[0], "schemas", name).glob("*.json"))
    static = [e for file in files for e in entries(json.loads(file.read_bytes()))]
    assert entries(seen.body.get("toolConfig", seen.body)["tools"]) == static
    assert seen.choice == "auto"


@pytest.mark.external
@pytest.mark.parametrize("wire", clients.SDK_WIRES)
def test_a_request_goes_where_the_official_sdk_sends_it(
    pkg, probe, endpoint, monkeypatch, wire
):
    monkeypatch.setenv("PROBE_KEY", clients.KEY)
    server = endpoint(lambda seen: CALL)
    model = "us.stand-in:0" if wire == "bedrock" else "stand-in"
    tools = pkg.Toolbox(pkg.weather.TOOLS["get_weather"].bind(print))
    chat = pkg.Conversation(getattr(pkg.targets, wire), tools, "Hello")
    clients.create(wire, server.url)(**chat.request(model=model))
    assert probe(server.url, "--model", model, targets=[wire]).code == 0
    official, ours = server.seen
    assert ours.path == official.path
    names = ["authorization", "x-api-key", "x-goog-api-key", "anthropic-version"]
    if wire == "bedrock":  # boto3 signs its requests, where the probe sends an API key
        assert ours.headers[names.pop(0)] == f"Bearer {clients.KEY}"
    assert list(map(ours.headers.get, names)) == list(map(official.headers.get, names))


def test_one_table_for_all_targets_though_one_fails(probe, endpoint):
    server = endpoint(lambda seen: CALL if seen.api == "chat" else Say("Hello."))
    ran = probe(server.url, targets=["anthropic", "xai"])
    assert ran.code == 1
    assert ran.out == (
        "TARGET     MODEL     TOOLS TAKEN  VALID CALLS  CALLED       RESULT\n"
        "anthropic  stand-in  4            -            -            probe-no-call\n"
        "xai        stand-in  4            1 of 1       get_weather  ok\n"
    )
    assert 'target "anthropic": the model called no tool, and said: "Hello."' in ran.err


def test_verbose_shows_the_exact_payload_and_not_the_key(probe, endpoint):
    server = endpoint([CALL])
    ran = probe(server.url, "--verbose", "--prompt", "北京?", "--model", "other")
    [seen] = server.seen
    assert seen.headers["authorization"] == f"Bearer {KEY}"
    assert (seen.body["model"], seen.body["messages"][0]["content"]) == (
        "other",
        "北京?",
    )
    lines = ran.err.splitlines()
    assert lines[0] == f"POST {server.url}/v1/chat/completions"
    assert "Authorization: Bearer [key]" in lines
    assert json.dumps(seen.body, ensure_ascii=False) in lines
    assert "HTTP 200" in lines


@pytest.mark.parametrize(
    "echo", [KEY, KEY[:20], KEY[8:], KEY.replace("/", "\\/"), "x" * 390 + KEY]
)
@pytest.mark.parametrize("status", [400, 401])
def test_a_key_that_the_server_repeats_is_hidden(probe, endpoint, echo, status):
    ran = probe(endpoint(failing(f"Bad: {echo}.", status)).url, "--verbose")
    assert "[key]" in ran.err.splitlines()[-1]
    assert "0123456789" not in ran.err and "abcdefghij" not in ran.err


@pytest.mark.parametrize(
    "only, sent",
    [
        (["weather"], ["get_weather"]),
        (["get_weather", "trips.pay"], ["pay", "get_weather"]),
    ],
)
def test_only(probe, endpoint, only, sent):
    server = endpoint([CALL])
    assert probe(server.url, *(f"--only={name}" for name in only)).code == 0
    assert server.seen[0].tools == sent


def test_a_query_and_a_last_slash_in_the_base_url(probe, endpoint):
    server = endpoint([CALL])
    ran = probe(server.url, "--verbose", base_url=f"{server.url}/v1/?api-version=1")
    assert ran.code == 0
    assert f"POST {server.url}/v1/chat/completions?api-version=1\n" in ran.err


@pytest.mark.parametrize(
    "words, settings, said",
    [
        (["--only", "wether"], {}, 'did you mean "weather"?'),
        (["xai"], {}, '"xai" is not among the targets'),
        ([], {"model": None}, "no model is named; give --model"),
        ([], {"targets": ["mcp"]}, "it has no endpoint"),
        ([], {"targets": ["anthropic_strict"]}, "run `toolbake generate`"),
        ([], {"wire": "anthropic"}, "run `toolbake generate`"),
    ],
)
def test_nothing_is_sent_after_a_mistake(probe, endpoint, words, settings, said):
    server = endpoint([CALL])
    ran = probe(server.url, *words, **settings)
    assert (ran.code, server.seen, server.rejected) == (1, [], [])
    assert said in ran.err


@pytest.mark.parametrize("words", [[], ["x", "--timeout", "0"], ["x", "--prompt", " "]])
def test_wrong_usage(project, words):
    assert project.run("probe", *words).code == 2


@pytest.mark.parametrize("text, said", [(None, "no generated"), ("<<<<<<<", "damaged")])
def test_a_package_that_is_missing_or_damaged(project, text, said):
    project.write(
        "pyproject.toml", "[tool.toolbake.target.ollama]\nbase_url='http://127.0.0.1:1'"
    )
    if text:
        project.write("generated/__init__.py", text)
    ran = project.run("probe", "ollama")
    assert ran.code == 1
    assert said in ran.err and "run `toolbake generate`" in ran.err


@pytest.mark.external
def test_no_provider_sdk_is_loaded():
    code = (
        "import sys, toolbake.cli.probe; print(*{m.split('.')[0] for m in sys.modules})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"openai", "anthropic", "boto3", "httpx", "httpx2"} & set(loaded)


def test_slots_are_filled_from_variables_with_the_core_alone(
    project, endpoint, monkeypatch
):
    slots = {
        "queue": {"type": "string", "enumFrom": "queues"},
        "tenant": {"type": "string", "valueFrom": "tenant"},
    }
    project.write_specs(
        {"desk": {"tools": {"open": {"parameters": {"properties": slots}}}}}
    )
    server = endpoint([Say(calls=[("open", {"queue": "a"})])])
    table = (
        f"[tool.toolbake.target.openai_chat]\nbase_url = '{server.url}/v1'\nmodel = 'm'"
    )
    project.configure(["openai_chat"], table)
    assert project.run("generate").code == 0
    for layer in ("toolbox", "agent", "search", "integrations"):
        shutil.rmtree(project.root / "generated/_runtime" / layer)
    monkeypatch.setenv("QUEUES", '["a", "b"]')
    monkeypatch.setenv("TENANT", "acme")
    words = "probe", "openai_chat", "--json-value", "queues=QUEUES"
    for more, said in [
        ([], "--value"),
        (["--value", "tenan=TENANT"], 'did you mean "tenant"?'),
        (["--value", "tenant=acme"], "is not set"),
    ]:
        refused = project.run(*words, *more)
        assert refused.code == 1 and said in refused.err and not server.seen
    ran = project.run(*words, "--value", "tenant=TENANT", "--verbose")
    assert ran.code == 0 and "acme" not in ran.out + ran.err
    [tool] = server.seen[0].body["tools"]
    assert tool["function"]["parameters"]["properties"]["queue"]["enum"] == ["a", "b"]
