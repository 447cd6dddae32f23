"""Fuzzes the tools that a Toolbox answers: python -m tests.fuzz.builtin_tools -max_total_time=600

Any result is cut into parts that `read_result` reads to the end, and that join to the whole.
Any arguments to `read_result` or to the tools of a search give an answer or a refusal.
No call through `call_tool` runs a tool that needs approval.
"""

import json
import logging
import re
import sys

import atheris

from tests.fuzz.edits import edited, text
from tests.fuzz.package import instrumented_package

SPEC = """
closed: true
$defs:
  Row: {properties: {id: {type: integer}, rows: {items: {$ref: "#/$defs/Row"}}, any: true}}
tools:
  look: {description: Look at rows., effect: read, parameters: {$ref: "#/$defs/Row"}}
  rows.drop:
    effect: destructive
    tags: [rows]
    parameters: {properties: {row: {$ref: "#/$defs/Row"}, id: {type: string, enumFrom: ids}}}
"""
TARGETS = ["openai", "openai_strict", "gemini_openapi", "mcp"]
WORDS = [
    *"id rows row any next_cursor links look rows.drop rows_drop call_tool".split(),
    *"name arguments query part handle fields find #/$defs/ Row [] . -0 -1 -9".split(),
    *'… " \\ , { [ 北京 😀 İ ( 19.90'.split(),
    *("", " ", "\n", "\0", "\ud800", "two words "),
]
CALLS = [
    ("read_result", {"handle": "HANDLE", "fields": ["rows.id"], "find": "row"}),
    ("search_tools", {"query": "look at rows"}),
    ("describe_tool", {"name": "rows.drop", "part": "row.rows"}),
    ("call_tool", {"name": "rows.drop", "arguments": {"row": {"id": 1}}}),
    ("call_tool", {"name": "read_result", "arguments": {"handle": "HANDLE"}}),
    ("call_read_tool", {"name": "look", "arguments": '{"id": 1}'}),
]
HANDLE = re.compile(r"res_[a-z]{24}([-0-9]*)")
NOTE = re.compile(r"… \[(cut: |items )[^\]]*\]\Z")


def value(choices, depth=0):
    kind = choices.ConsumeIntInRange(0, 5 if depth < 5 else 1)
    count = range(choices.ConsumeIntInRange(0, 3))
    times = choices.PickValueInList([1, 1, 9, 60])
    if kind == 0:
        return choices.PickValueInList([None, True, 0, -0.0, 1e300, 10**300])
    if kind == 1:
        return (text(choices, WORDS) + choices.ConsumeUnicode(2)) * times
    if kind == 2:
        return [value(choices, depth + 2) for _ in count] * times
    if kind == 3:
        return dict.fromkeys(map(str, range(times * 4)), value(choices, 5))
    return {text(choices, WORDS) * kind: value(choices, depth + 1) for _ in count}


def without_notes(part):
    if isinstance(part, dict):
        is_note = {k: k[:1] == "…" and str(part[k])[:6] == "[cut: " for k in part}
        return {key: without_notes(part[key]) for key in part if not is_note[key]}
    if isinstance(part, list):
        return [without_notes(i) for i in part if not NOTE.match(str(i))]
    return NOTE.sub("", part) if isinstance(part, str) else part


def joined(head, tail, depth):
    """`depth` is how many levels down `head` was cut. At the last, no member was parted."""
    if depth == 1:
        assert not isinstance(head, dict) or head.keys().isdisjoint(tail)
        return head | tail if isinstance(head, dict) else head + tail
    if isinstance(head, list):
        return [*head[:-1], joined(head[-1], tail[0], depth - 1), *tail[1:]]
    key = next(iter(tail))
    return head | tail | {key: joined(head[key], tail[key], depth - 1)}


def is_same(read, whole):
    """What is too deep for a page, or has too long a key, is read as its JSON text."""
    if isinstance(read, str) and isinstance(whole, dict | list):
        return json.loads(read) == whole
    if isinstance(read, dict) and read.keys() == whole.keys():
        return all(is_same(read[key], whole[key]) for key in read)
    if isinstance(read, list) and len(read) == len(whole):
        return all(map(is_same, read, whole))
    return repr(read) == repr(whole)


def one(package, data):
    choices = atheris.FuzzedDataProvider(data)
    name, arguments = choices.PickValueInList(CALLS)
    target = getattr(package.targets, choices.PickValueInList(TARGETS))
    limit, reply = choices.PickValueInList([1, 60, 300, 2000]), value(choices)
    if len(repr(reply)) > 20 * limit + 2000:
        return

    def toolbox(limit):
        look, drop = package.desk.TOOLS.values()
        bound = look.bind(lambda args: reply), drop.bind(lambda args: sys.exit("ran"))
        tools = package.Toolbox(*bound, policy={"*": {"max_result_tokens": limit}})
        return tools.given(ids=["a"]).searchable()

    def run(tools, *call, **named):
        [result] = tools.run([package.Call(*call, **named)])
        is_foreseen = isinstance(result.exception, package.ToolError)
        assert is_foreseen or result.status != "failed", (call, reply, result.exception)
        result.content.encode()
        return result.content

    tools, whole = toolbox(limit), run(toolbox(None), "look")
    part = run(tools, "look")
    first = handle = HANDLE.search(part)
    if first:
        read = without_notes(json.loads(part))
        while handle:
            part = run(tools, "read_result", {"handle": handle[0]})
            read = joined(read, without_notes(json.loads(part)), handle[1].count("-"))
            handle = HANDLE.search(part)
        assert read == whole or is_same(read, json.loads(whole)), (limit, reply, read)
    written = json.dumps(edited(arguments, choices, WORDS), default=repr)
    start = first[0][: choices.PickValueInList([None, 28])] if first else ""
    position = "".join(f"-{n % 9}" for n in choices.ConsumeBytes(3))
    run(tools, name, written.replace("HANDLE", start + position), target=target)


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    with instrumented_package({"desk": SPEC}, TARGETS) as package:
        options = [sys.argv[0], "-len_control=0", "-max_len=160", *sys.argv[1:]]
        atheris.Setup(options, lambda data: one(package, data))
        atheris.Fuzz()
