"""The how-to page's programs and the example agent, against the loopback server."""

import os
import pkgutil
import re
import subprocess
import sys
import tomllib
from operator import attrgetter
from pathlib import Path

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from tests.support.servers import Reject, Say, clients, serve

PAGE = REPOSITORY / "docs/how-to/agent-loop.md"


def model(seen):
    if not seen.results:
        return Say(calls=[("get_weather", {"city": "Beijing"})], thinks=True)
    return Say("It is warm." if "21.5" in seen.results[0].content else "It failed.")


@pytest.fixture(scope="module")
def page_package(build):
    """The project that the page sets up."""
    files = {block.title: block.text for block in blocks(PAGE)}
    config = tomllib.loads(files["pyproject.toml"])["tool"]["toolbake"]
    layers = f"python.include = {config['python']['include']}"
    return build({"desk": files["specs/desk.yaml"]}, config["targets"], layers)


def page_program(package):
    program = "\n".join(b.text for b in blocks(PAGE) if b.language == "python")
    return program.replace("from generated ", f"from {package.__name__} ")


def test_the_pages_programs_run(page_package, monkeypatch, capsys):
    outage = 6  # the second request of the example that fails over

    def clerk(seen):
        if len(server.seen) == outage:
            raise Reject("Overloaded.", 503)
        if not seen.results:
            return Say(calls=[("find_order", {"id": 7})])
        return Say("Shipped." if "shipped" in seen.results[0].content else "Failed.")

    with serve(clerk) as server:
        for name in ("openai.OpenAI", "anthropic.Anthropic"):
            local = clients.client(name.split(".")[0], server.url)
            monkeypatch.setattr(name, lambda local=local: local)
        exec(page_program(page_package), {})
    printed = capsys.readouterr().out
    assert (printed.count("Shipped."), printed.count("Failed.")) == (4, 0)
    assert "Calling find_order\nIt has shipped." in printed
    apis = [seen.api for seen in server.seen]
    assert apis == ["responses"] * outage + ["anthropic"] + ["responses"] * 4
    assert [result.content for result in server.seen[outage].results] == ["shipped"]


def sdk_rows():
    """The code in each cell of the page's table of SDKs."""
    table = PAGE.read_text("utf-8").partition("| Target | Client |")[2]
    lines = table.partition("\n\n")[0].splitlines()[2:]
    return [
        [re.findall("`(.*?)`", cell) for cell in line.split("|")[1:5]] for line in lines
    ]


@pytest.mark.parametrize("wire", clients.SDK_WIRES)
def test_the_pages_table_names_each_sdks_functions(wire):
    from examples.handlers import Weather
    from generated import Conversation, Toolbox, targets, weather

    [(_, [maker, *_], [create], [stream])] = [r for r in sdk_rows() if wire in r[0]]
    tools = Toolbox(weather.bind(Weather()))
    with serve(model) as server:
        client = clients.client(wire, server.url)
        made_by = pkgutil.resolve_name(maker)
        assert wire == "bedrock" or isinstance(client, made_by)
        streamed = (create, {"stream": True}) if "=" in stream else (stream, {})
        for name, options in [(create, {}), streamed]:
            chat = Conversation(getattr(targets, wire), tools, "How warm is Beijing?")
            function = attrgetter(name)(client)
            answer = chat.run(function, **clients.options(wire), **options)
            assert answer == "It is warm."
    assert len(server.seen) == 4


TYPED = """
from typing import assert_type

import anthropic
import boto3  # type: ignore[import-untyped]
import cohere
import openai
from google import genai
from mistralai.client import Mistral

from generated import Call, Conversation, Toolbox, ToolError, targets, testing, weather


class Weather(weather.Handlers):
    def get_weather(self, args: weather.GetWeatherArgs) -> weather.Report:
        if args.city != "Beijing":
            raise ToolError(f"No station in {args.city}.")
        return weather.Report(temperature=21.5)

    async def get_forecast(self, args: weather.GetForecastArgs) -> weather.Forecast:
        return weather.Forecast(unit=args.unit, days=[])


tools = Toolbox(weather.bind(Weather()))
"""
TYPED += """

def typed_answer(saved: str) -> weather.GetWeatherArgs | None:
    tool = weather.TOOLS["get_weather"]
    chat = Conversation(targets.openai, tools, "Where?", output=tool)
    loaded = Conversation.load(targets.openai, tools, saved, output=tool)
    assert_type(chat.output, weather.GetWeatherArgs | None)
    assert_type(loaded.output, weather.GetWeatherArgs | None)
    bare: Conversation = chat
    model = testing.Model(targets.openai, tools, ["Hm.", Call("get_weather")])
    for event in bare.events(model.create):
        if event.type == "text":
            assert_type(event.text, str)
    return chat.output
"""
TYPED_LOOPS = """
async def with_{target}() -> str:
    chat = Conversation(targets.{target}, tools, "How warm is Beijing?", max_turns=10)
    while not chat.done:
        calls = chat.receive({create}(**chat.request(model="m")))
        chat.respond(tools.run(calls))
    return chat.run({create}, model="m") + await chat.arun({acreate}, model="m")
"""
CREATE = {
    "openai": (
        "openai.OpenAI().responses.create",
        "openai.AsyncOpenAI().responses.create",
    ),
    "openai_chat": (
        "openai.OpenAI().chat.completions.create",
        "openai.AsyncOpenAI().chat.completions.create",
    ),
    "anthropic": (
        "anthropic.Anthropic().messages.create",
        "anthropic.AsyncAnthropic().messages.create",
    ),
    "gemini": (
        "genai.Client().models.generate_content",
        "genai.Client().aio.models.generate_content",
    ),
    "gemini_interactions": (
        "genai.Client().interactions.create",
        "genai.Client().aio.interactions.create",
    ),
    "bedrock": ('boto3.client("bedrock-runtime").converse',) * 2,
    "mistral": ("Mistral().chat.complete", "Mistral().chat.complete_async"),
    "cohere": ("cohere.ClientV2().chat", "cohere.AsyncClientV2().chat"),
}


@pytest.mark.external
def test_programs_pass_mypy_with_each_sdk(page_package):
    folder = Path(page_package.__file__).parents[1]
    loops = "".join(
        TYPED_LOOPS.format(target=target, create=create, acreate=acreate)
        for target, (create, acreate) in CREATE.items()
    )
    programs = {"page.py": page_program(page_package), "each_sdk.py": TYPED + loops}
    for name, program in programs.items():
        (folder / name).write_text(program, "utf-8")
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", *(folder / n for n in programs)],
        cwd=REPOSITORY,
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert checked.returncode == 0, checked.stdout


@pytest.fixture
def agent(monkeypatch, capsys):
    from examples.agent import main

    def run(*argv):
        monkeypatch.setattr(sys, "argv", ["agent", *argv])
        main()
        return capsys.readouterr()

    for name in list(os.environ):
        if re.match(
            r"(AWS|GOOGLE|GEMINI|ANTHROPIC|OPENAI|MISTRAL)_|(?i:.*_proxy$)", name
        ):
            monkeypatch.delenv(name)
    for name in [
        "OPENAI",
        "ANTHROPIC",
        "GEMINI",
        "MISTRAL",
        "CO",
        "XAI",
        "DEEPSEEK",
        "MOONSHOT",
    ]:
        monkeypatch.setenv(f"{name}_API_KEY", clients.KEY)
    for name, value in {
        "AWS_ACCESS_KEY_ID": clients.KEY,
        "AWS_SECRET_ACCESS_KEY": clients.KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "MISTRAL_SDK_TELEMETRY": "false",
    }.items():
        monkeypatch.setenv(name, value)
    return run


def test_the_agent_runs_offline(agent):
    printed = agent("北京 or London?")
    assert printed.out == "北京: 21.5 °C, sunny. London: 14.0 °C, sunny.\n"
    assert printed.err.count(": ok]") == 2


@pytest.mark.external
@pytest.mark.parametrize("flags", [[], ["--stream"]], ids=["whole", "streamed"])
@pytest.mark.parametrize(
    "provider", [*clients.SDK_WIRES, "xai", "deepseek", "moonshot", "ollama"]
)
def test_the_agent_switches_provider_by_a_flag(agent, provider, flags, tmp_path):
    with serve(model) as server:
        printed = agent(
            *("--provider", provider, "--model", provider, "--base-url", server.url),
            *("--folder", str(tmp_path), "--site", server.url, *flags),
        )
    assert printed.out == "It is warm.\n"
    assert {"get_weather", "query_user", "read_file", "fetch_url"} <= set(
        server.seen[0].tools
    )


def test_the_agent_says_what_is_missing(agent, monkeypatch):
    monkeypatch.delenv("XAI_API_KEY")
    with serve([Say("Once", stop="cut_off")]) as server:
        flags = ("--model", "m", "--base-url", server.url)
        with pytest.raises(SystemExit, match="Set XAI_API_KEY"):
            agent("--provider", "xai", *flags)
        with pytest.raises(SystemExit, match="cut_off"):
            agent("--provider", "openai", *flags)
