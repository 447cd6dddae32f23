"""`Toolbox.searchable`: what is offered, what a search says, and calls through `call_tool`."""

import asyncio
import json
import logging
import re

import pytest

from toolbake.lower.targets import BUILT_IN
from toolbake.runtime.toolbox.tokens import estimate_tokens

RUNS = """
description: A job runner.
closed: true
tools:
  bulk_delete_runs:
    description: Delete the runs that match a filter, such as a list of failed runs.
    effect: destructive
    tags: [admin]
    parameters:
      properties:
        state: {enum: [failed, done], description: Delete failed runs or others.}
        limit: {type: integer, default: 50}
  read_runs:
    description: Query for runs.
    effect: read
    cache: true
    tags: [jobs]
    aliases: [old_runs]
    parameters:
      properties:
        state: {enum: [failed, done]}
        labels: {type: object, additionalProperties: {type: string}}
        since: {type: [string, "null"], format: date-time}
  read_run:
    description: Read a run by its id.
    effect: read
    repair: true
    tags: [jobs]
    parameters: {required: [id], properties: {id: {type: integer, minimum: 1}}}
  start_run:
    description: Start a run.
    parameters:
      required: [queue, key]
      properties:
        queue: {type: string, enumFrom: queues}
        key: {type: string, valueFrom: key}
        trace: {type: string, hidden: true, default: private-default}
  publish: {description: Publish the results., after: [start_run]}
  retire: {description: Retire a run., deprecated: Delete it instead.}
"""
FONTS = {
    "type": "object",
    "properties": {f"font{n}": {"description": "A font. " * 20} for n in range(40)},
}
TREE = {
    "tools": {
        "save_tree": {
            "description": "Save a tree.",
            "parameters": {
                "properties": {
                    "tree": {"$ref": "#/$defs/Node"},
                    "style": {"type": "object", "properties": {"fonts": FONTS}},
                }
            },
        }
    },
    "$defs": {
        "Node": {"anyOf": [{"$ref": f"#/$defs/Kind{n}"} for n in range(30)]},
        **{
            f"Kind{n}": {
                "type": "object",
                "required": ["kind"],
                "properties": {
                    "kind": {"const": f"kind{n}"},
                    f"own{n}": {"type": "integer", "description": f"Leaf {n}. " * 20},
                    "children": {"type": "array", "items": {"$ref": "#/$defs/Node"}},
                },
            }
            for n in range(30)
        },
    },
}
OURS = ["search_tools", "describe_tool", "call_tool", "read_result"]
MODELS = [name for name in BUILT_IN if name != "mcp"]


@pytest.fixture(scope="module")
def pkg(build):
    return build({"runs": RUNS}, targets=list(BUILT_IN))


@pytest.fixture
def ran():
    return []


@pytest.fixture
def make(pkg, ran):
    def toolbox(pinned=(), **options):
        def bound(tool):
            return tool.bind(lambda args: ran.append((tool.name, tool.dump(args))) or 1)

        tools = pkg.Toolbox([bound(t) for t in pkg.runs.TOOLS.values()], **options)
        return tools.given(queues=["fast", "slow"], key="s3cret-key").searchable(pinned)

    return toolbox


def through(pkg, name, arguments=None, carrier="call_tool", id=None):
    return pkg.Call(carrier, {"name": name, "arguments": arguments or {}}, id)


def ask(pkg, tools, name, /, **arguments):
    return tools.run([pkg.Call(name, arguments)])[0].content


def found(pkg, tools, query):
    answer = ask(pkg, tools, "search_tools", query=query)
    return re.findall(r"^(\S+) \[", answer, re.MULTILINE)


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_list_is_small_and_the_same_for_every_caller(pkg, make, name):
    target, tools = getattr(pkg.targets, name), make()
    listed = target.tools(tools)
    text = json.dumps(listed, separators=(",", ":"))
    assert estimate_tokens(text) < 450
    names = re.findall(r'"name":"(\w+)"', text)
    assert names == [*OURS[:3], *["call_read_tool"] * (name == "mcp"), OURS[3]]
    assert target.tools(tools.only("jobs").given(queues=["other"])) == listed


@pytest.mark.parametrize("name", MODELS)
def test_a_conversation_searches_and_calls_on_every_target(pkg, make, ran, name):
    target, tools = getattr(pkg.targets, name), make()
    arguments = {"labels": {"a": "b"}, "since": None}
    script = [
        pkg.Call("search_tools", {"query": "list failed runs"}),
        through(pkg, "read_runs", arguments),
        "Done.",
    ]
    model = pkg.testing.Model(target, tools, script)
    pkg.Conversation(target, tools, "Go.").run(model.create, model="m")
    assert ran == [("read_runs", arguments)]
    assert model.requests[1].results[0].content.startswith("read_runs [read]")
    assert [(r.name, r.content) for r in model.requests[2].results] == [
        ("call_tool", "1")
    ]
    assert [request.tools for request in model.requests] == [OURS] * 3


def test_pinned_tools_come_first_and_follow_only(pkg, make):
    def names(tools):
        return [tool["name"] for tool in pkg.targets.openai.tools(tools)]

    tools = make(["publish", pkg.runs.TOOLS["read_run"]])
    assert names(tools) == ["publish", "read_run", *OURS]
    assert names(tools.only("jobs")) == ["read_run", *OURS]
    with pytest.raises(ValueError, match="cannot pin 'nothing'"):
        tools.searchable(["nothing"])


def test_a_missing_value_raises_before_any_request(pkg):
    tools = pkg.Toolbox(pkg.runs.TOOLS["start_run"].bind(repr)).searchable()
    with pytest.raises(ValueError, match="needs a value from the host"):
        pkg.targets.openai.tools(tools)


@pytest.mark.parametrize(
    ("query", "best"),
    [
        ("list failed runs", "read_runs"),
        ("which runs failed?", "read_runs"),
        ("get a run", "read_run"),
        ("remove failed runs", "bulk_delete_runs"),
        ("retire", "retire"),
    ],
)
def test_a_search_weighs_what_is_wanted(pkg, make, query, best):
    assert found(pkg, make(), query)[0] == best


def test_an_answer_has_five_signatures_with_the_policy_in_force(pkg, make):
    tools = make(policy={"read_run": {"approval": True}})
    answer = ask(pkg, tools, "search_tools", query="run")
    assert len(found(pkg, tools, "run")) == 5
    assert (
        "read_run [read, needs approval] Read a run by its id.\n"
        "{id: integer (at least 1)}\n"
    ) in answer
    assert "retire [write] Deprecated. Retire a run." in answer


def test_the_hosts_lists_are_shown_and_its_values_are_not(pkg, make):
    tools = make()
    answer = ask(pkg, tools, "search_tools", query="start_run")
    whole = ask(pkg, tools, "describe_tool", name="start_run")
    assert '{queue: one of list "queues"}\nlist "queues": "fast", "slow"' in answer
    fields = json.loads(whole)["parameters"]["properties"]
    assert fields == {"queue": {"type": "string", "enum": ["fast", "slow"]}}
    assert not re.search("s3cret|private|trace", answer + whole)


def test_no_match_names_the_topics(pkg, make):
    answer = ask(pkg, make(), "search_tools", query="zebra")
    assert answer.endswith("runs (6), jobs (2), admin (1).")


def test_what_only_left_out_is_not_found_described_or_run(pkg, make, ran):
    for tools in (make().only("jobs"), make().only("jobs").searchable()):
        assert "bulk_delete_runs" not in found(pkg, tools, "bulk_delete_runs")
        assert "no tool" in ask(pkg, tools, "describe_tool", name="bulk_delete_runs")
        [result] = tools.run([through(pkg, "publish")])
        assert result.status == "not_found" and "Search for" in result.content
    assert ran == []


@pytest.fixture(scope="module")
def say(build):
    pkg = build({"trees": TREE})
    tools = pkg.Toolbox(pkg.trees.TOOLS["save_tree"].bind(repr)).searchable()
    return lambda name, /, **arguments: ask(pkg, tools, name, **arguments)


def test_a_huge_tool_has_a_short_signature(say):
    answer = say("search_tools", query="tree")
    assert '{tree?: {kind: "kind0" | "kind1" | ' in answer
    assert estimate_tokens(answer) < 250


def test_a_huge_definition_says_what_it_leaves_out(say):
    whole = json.loads(say("describe_tool", name="save_tree"))
    fonts = whole["parameters"]["properties"]["style"]["properties"]["fonts"]
    assert fonts["properties"] == "…"
    assert whole["not_shown"].endswith("one of these types as `part`: Node")


@pytest.mark.parametrize(
    ("part", "word"), [("style.fonts", "font{}"), ("Node", "own{}"), ("tree", "own{}")]
)
def test_each_part_can_be_read_to_its_end(say, part, word):
    pages = [say("describe_tool", name="save_tree", part=part)]
    while handle := re.search(r"res_[\w-]+", pages[-1]):
        pages.append(say("read_result", handle=handle[0]))
    assert len(pages) > 1
    assert all(f'"{word.format(n)}"' in "".join(pages) for n in range(30))


def test_a_part_is_found_through_lists_and_unions(say):
    part = say("describe_tool", name="save_tree", part="tree.children[].own7")
    assert json.loads(part)["schema"] == TREE["$defs"]["Kind7"]["properties"]["own7"]
    wrong = say("describe_tool", name="save_tree", part="tree.leaf")
    assert "no part 'leaf'" in wrong and "kind, own0, children" in wrong


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("read_runs", '{"state": "failed"}'),
        ("read_runs", '{"state": "Failed"}'),
        ("read_runs", '{"stat": 1, "since": "today"}'),
        ("read_runs", '{"state": "done",}'),
        ("read_runs", '{"state": "done", "state": "failed"}'),
        ("old_runs", "{}"),
        ("readRuns", "{}"),
        ("readRun", '{"id": "7",}'),
        ("read_run", '{"id": 9007199254740993.0}'),
        ("read_run", "[]"),
        ("start_run", '{"queue": "fast"}'),
        ("start_run", '{"queue": "other", "key": "mine"}'),
        ("bulk_delete_runs", "{}"),
    ],
)
def test_a_carried_call_ends_as_a_direct_one(pkg, make, ran, name, arguments):
    def outcome(call):
        [result] = make().run([call])
        assert result.call is call
        calls, ran[:] = list(ran), []
        return result.status, set(result.repairs), calls, result.content

    direct = outcome(pkg.Call(name, arguments))
    as_text = json.dumps({"name": name, "arguments": arguments})
    strict = pkg.Call("call_tool", as_text, target=pkg.targets.openai_strict)
    assert outcome(strict) == direct
    inline = f'{{"name": "{name}", "arguments": {arguments}}}'
    assert outcome(pkg.Call("call_tool", inline))[:3] == direct[:3]


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"name": "publish", "now": True}, "now"),
        ({"arguments": {}}, "name"),
        ({"name": ["publish"]}, "name"),
        ({"name": "call_tool", "arguments": {"name": "publish"}}, "name"),
    ],
)
def test_a_malformed_carrier_is_invalid_and_asks_nobody(
    pkg, make, ran, arguments, fault
):
    [result] = make(approve=ran.append).run([pkg.Call("call_tool", arguments)])
    assert (result.status, ran) == ("invalid", [])
    assert json.loads(result.content)["faults"][0]["field"] == fault


def test_the_read_only_twin_runs_only_reads(pkg, make, ran):
    tools = make(approve=lambda call: True, policy={"read_run": {"effect": "write"}})
    calls = [
        through(pkg, "read_runs", carrier="call_read_tool"),
        through(pkg, "read_run", {"id": 1}, "call_read_tool"),
        through(pkg, "bulk_delete_runs", carrier="call_read_tool"),
    ]
    results = tools.run(calls)
    assert [result.status for result in results] == ["ok", "invalid", "invalid"]
    assert "use call_tool" in results[1].content and ran == [("read_runs", {})]


def test_order_and_cache_are_the_tools_own(pkg, make, ran):
    tools = make(cache_scope="ann")
    turn = [through(pkg, "publish"), through(pkg, "start_run", {"queue": "fast"})]
    asyncio.run(tools.arun(turn))
    for call in (through(pkg, "read_runs"), pkg.Call("read_runs")):
        tools.run([call])
    assert [name for name, _ in ran] == ["start_run", "publish", "read_runs"]
    results = tools.run([turn[0], through(pkg, "start_run")])
    assert [result.status for result in results] == ["skipped", "invalid"]


def test_hooks_events_and_logs_see_the_tool_itself(pkg, make, caplog):
    def around(call, proceed):
        seen.append(call)
        return proceed()

    seen, target = [], pkg.targets.gemini
    tools = make(around=around, approve=lambda call: seen.append(call) is None)
    script = [through(pkg, "bulk_delete_runs", {"state": "done"}, id="c1"), "Done."]
    chat = pkg.Conversation(target, tools, "Go.")
    with caplog.at_level(logging.INFO, "toolbake"):
        events = list(chat.events(pkg.testing.Model(target, tools, script).create))
    started, finished = events[:2]
    meant = pkg.Call("bulk_delete_runs", {"state": "done"}, started.call.id)
    assert seen[0] == started.call == finished.result.call == meant
    assert seen[1].arguments == {"state": "done", "limit": 50}
    assert [record.tool for record in caplog.records] == ["bulk_delete_runs"]
    assert chat.messages[2]["parts"][0]["functionResponse"]["name"] == "call_tool"


def test_a_pause_survives_a_save_and_a_switch(pkg, make, ran):
    first, second, tools = pkg.targets.openai_strict, pkg.targets.gemini, make()
    turn = [through(pkg, "publish"), through(pkg, "bulk_delete_runs", {"limit": 2})]
    chat = pkg.Conversation(first, tools, "Go.", pause=True)
    chat.run(pkg.testing.Model(first, tools, [turn]).create)
    [asked], saved = chat.approvals, chat.save()
    assert (asked.name, asked.arguments, ran) == ("bulk_delete_runs", {"limit": 2}, [])
    for _ in range(2):
        chat = pkg.Conversation.load(first, tools, saved)
        chat.switch(second)
        chat.decide(asked.id, True)
        chat.run(pkg.testing.Model(second, tools, ["Done."]).create)
    assert ran == [("publish", {}), ("bulk_delete_runs", {"limit": 2})]


def test_a_write_in_the_text_of_a_reply_does_not_run(pkg, make, ran):
    def written(name, arguments):
        call = through(pkg, name, arguments)
        return json.dumps({"name": call.name, "arguments": call.arguments})

    target, tools = pkg.targets.openai_chat, make(policy={"*": {"repair": True}})
    script = [written("read_run", {"id": 1}), written("publish", {}), "Done."]
    pkg.Conversation(target, tools, "Go.").run(
        pkg.testing.Model(target, tools, script).create
    )
    assert ran == [("read_run", {"id": 1})]


def test_the_output_tool_is_offered_and_a_hidden_one_cannot_be_forced(pkg, make):
    target, answer = pkg.targets.openai, pkg.runs.TOOLS["read_run"]
    tools = make().only("admin")
    model = pkg.testing.Model(target, pkg.runs, [pkg.Call("read_run", {"id": 3})])
    chat = pkg.Conversation(target, tools, "Go.", output=answer, choice="search_tools")
    chat.run(model.create)
    assert (model.requests[0].tools, chat.output.id) == (["read_run", *OURS], 3)
    with pytest.raises(ValueError, match="choice must be"):
        pkg.Conversation(target, tools, "Go.", choice="bulk_delete_runs")


def test_a_users_tool_keeps_its_name(build):
    spec = {"tools": {"call_tool": {"description": "Phone the tool shop."}}}
    pkg = build({"phone": spec})
    tools = pkg.Toolbox(
        pkg.phone.TOOLS["call_tool"].bind(lambda _: "Hello")
    ).searchable()
    assert "toolbake_call_tool" in ask(pkg, tools, "search_tools", query="phone")
    calls = [
        pkg.Call("call_tool"),
        through(pkg, "call_tool", None, "toolbake_call_tool"),
    ]
    assert [result.content for result in tools.run(calls)] == ["Hello"] * 2


def test_without_the_layer_it_says_what_to_add(build):
    config = '[tool.toolbake.python]\ninclude = ["toolbox"]'
    pkg = build({"runs": RUNS}, config=config)
    with pytest.raises(ImportError, match='needs the layer "search"'):
        pkg.Toolbox().searchable()
