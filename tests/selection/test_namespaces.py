"""On OpenAI's Responses API, deferred tools go in namespaces, and their calls name those."""

import json
import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from tests.support.servers import Say, clients, rendered, responses, serve
from tests.support.servers.script import Reject
from tests.typescript.both import CONFIG, Both
from toolbake.pipeline import memo

NAMES = [f"look_{number}" for number in range(10)]
SHELF = {"properties": {"shelf": {"type": "string", "enumFrom": "shelves"}}}


def spec(defer=True, names=NAMES, description="A library.\n\nMore about it."):
    tools = {name: {"description": "word " * 100, "defer": defer} for name in names}
    tools["hours"] = {"description": "Opening hours."}
    return {"description": description, "defaults": {"effect": "read"}, "tools": tools}


@pytest.fixture(scope="module")
def pkg(build):
    browse = {"description": "Browse.", "defer": True, "parameters": SHELF}
    specs = {"books": spec(), "web": {"tools": {"web_tools": browse}}}
    return build(specs, ["openai", "anthropic"], CONFIG)


@pytest.fixture(scope="module")
def undeferred(build):
    return build({"books": spec(defer=False)})


def box(pkg):
    return pkg.Toolbox([tool.bind(lambda _: "ok") for tool in pkg.books.TOOLS.values()])


def after_a_call(pkg, target="openai", name="look_9", **options):
    """The reply has no namespace, as from another provider or for an ordinary tool."""
    chat = pkg.Conversation(getattr(pkg.targets, target), box(pkg), "Go.", **options)
    calls = chat.receive(rendered(target, Say(calls=[(name, {})])))
    chat.respond(box(pkg).run(calls))
    return chat


def sent_namespace(chat):
    request = chat.request()
    responses.read(request)
    (call,) = (item for item in request["input"] if item.get("type") == "function_call")
    return call.get("namespace")


def test_a_toolsets_deferred_tools_go_nine_to_a_namespace(pkg):
    first, second, hours, search = tools = pkg.targets.openai.tools(pkg.books)
    assert tools == json.loads(
        Path(pkg.__path__[0], "schemas/openai/books.json").read_bytes()
    )
    assert (first["type"], first["name"]) == ("namespace", "books_tools")
    assert first["description"] == f"A library. Tools: {', '.join(NAMES[:9])}"
    assert [tool["name"] for tool in first["tools"] + second["tools"]] == NAMES
    assert second["name"] == "books_tools_2" and second["tools"][0]["defer_loading"]
    assert (hours["name"], search) == ("hours", {"type": "tool_search"})


def test_a_namespace_names_only_the_tools_on_offer(pkg):
    group, _ = pkg.targets.openai.tools(pkg.books.TOOLS["look_3"])
    assert group["description"] == "A library. Tools: look_3"
    assert len(group["tools"]) == 1


def test_given_values_reach_it_and_it_is_not_named_as_its_tool(pkg):
    toolbox = pkg.Toolbox(pkg.web.TOOLS["web_tools"].bind(str)).given(shelves=["a"])
    group = pkg.targets.openai.tools(toolbox)[0]
    assert (group["name"], group["description"]) == ("web_tools_2", "Tools: web_tools")
    assert group["tools"][0]["parameters"]["properties"]["shelf"]["enum"] == ["a"]


def test_the_report_counts_what_is_shown_before_a_search(pkg, undeferred):
    def tokens(package, target):
        report = Path(package.__path__[0], "reports/books.md").read_text("utf-8")
        return int(re.search(rf"\| {target} \|.* (\d+) \|", report)[1])

    assert tokens(pkg, "anthropic") < 50 < tokens(pkg, "openai") < 200
    assert tokens(undeferred, "openai") > 1000


def test_a_rebuild_of_a_large_spec_moves_unchanged_tools(project, monkeypatch):
    monkeypatch.setattr(memo, "LARGE_SPEC", 0)
    project.configure(["openai"])
    for each in (spec(), spec(names=NAMES[1:], description="Books")):
        project.write_specs({"books": each})
        assert project.run("generate").code == 0
    group, _, _ = json.loads(project.read("generated/schemas/openai/books.json"))
    assert group["description"] == f"Books. Tools: {', '.join(NAMES[1:])}"
    assert "books_tools_2" not in project.read(
        "generated/_data/targets/openai/books.json"
    )


def test_a_call_gains_its_namespace_after_a_switch(pkg):
    chat = after_a_call(pkg, "anthropic")
    chat.switch(pkg.targets.openai)
    assert sent_namespace(chat) == "books_tools_2"


@pytest.mark.parametrize(
    ("name", "namespace"), [("look_0", "books_tools"), ("look_9", "books_tools_2")]
)
def test_a_forced_tool_leaves_its_namespace_for_one_turn(pkg, name, namespace):
    request = pkg.Conversation(
        pkg.targets.openai, box(pkg), "Go.", choice=name
    ).request()
    assert responses.read(request).choice == name
    assert sent_namespace(after_a_call(pkg, name=name, choice=name)) == namespace


def test_a_call_follows_its_tool_into_a_namespace_and_out(pkg, undeferred):
    chat = after_a_call(undeferred)
    for package, namespace in [(pkg, "books_tools_2"), (undeferred, None)]:
        target, toolbox = package.targets.openai, box(package)
        loaded = package.Conversation.load(
            target, toolbox, chat.save(), refresh_tools=True
        )
        assert sent_namespace(loaded) == namespace
        history = loaded.request()["input"]
        chat = package.Conversation(target, toolbox, history=history)
        assert sent_namespace(chat) == namespace


def test_the_users_own_tools_count_too(pkg):
    def sent(call, tool):
        call = {"type": "function_call", "call_id": "a", "arguments": "{}", **call}
        history = [{"role": "user", "content": "Go."}, call]
        chat = pkg.Conversation(pkg.targets.openai, box(pkg), history=history)
        return chat.request(tools=[tool])["input"][1].get("namespace")

    flat = {"type": "function", "name": "mine", "defer_loading": True}
    crm = {"type": "namespace", "name": "crm", "tools": [{**flat, "name": "hours"}]}
    assert sent({"name": "mine"}, flat) == "mine"
    assert sent({"name": "hours", "namespace": "crm"}, crm) == "crm"
    assert sent({"name": "gone", "namespace": "old"}, flat) == "old"


def test_the_stand_in_server_refuses_a_call_without_its_namespace(pkg):
    chat = after_a_call(pkg)
    with pytest.raises(Reject, match="namespace"):
        responses.read({**chat.request(), "input": list(chat.messages)})


def test_the_scripted_model_sees_into_namespaces(pkg):
    model = pkg.testing.Model(
        pkg.targets.openai, box(pkg), [pkg.Call("look_0"), "Done."]
    )
    pkg.Conversation(pkg.targets.openai, box(pkg), "Go.").run(model.create)
    assert model.requests[0].tools == [*NAMES, "hours"]
    assert model.requests[1].body["input"][1]["namespace"] == "books_tools"


@pytest.mark.external
@pytest.mark.parametrize("stream", [False, True])
def test_the_sdk_takes_a_namespace(pkg, stream):
    from openai.types.responses import NamespaceTool

    with serve([Say(calls=[("look_1", {})]), Say("Done.")]) as server:
        chat = pkg.Conversation(pkg.targets.openai, box(pkg), "Go.")
        options = clients.options("openai", stream=stream)
        chat.run(clients.create("openai", server.url), **options)
    group = server.seen[0].body["tools"][0]
    parsed = TypeAdapter(NamespaceTool).validate_python(group, extra="forbid")
    assert parsed.model_dump(exclude_unset=True) == group
    assert server.seen[1].results[0].content == "ok"


@pytest.mark.external
def test_typescript_sends_the_same(pkg):
    program = """
        import { books, targets } from "./web/index.ts";
        const some = [books.TOOLS.look_3, books.TOOLS.hours, books.TOOLS.look_1];
        console.log(JSON.stringify([targets.openai.tools(books), targets.openai.tools(some)]));
    """
    both, tools = Both(pkg), pkg.targets.openai.tools
    some = [pkg.books.TOOLS[name] for name in ("look_3", "hours", "look_1")]
    assert both.run(program) == [tools(pkg.books), tools(some)]
    assert both.type_errors(program.replace("console.log", "void ")) == ""
