"""Three real grammar compilers take every tool: xgrammar, llguidance, and llama.cpp's server."""

import json
import os
import re
import subprocess
import urllib.error
import urllib.request
from decimal import Decimal
from pathlib import Path

import pytest

from benchmarks.specs import corpus_project, toolset_of
from tests.support import laws
from tests.support.projects import REPOSITORY
from tests.support.random_schemas import drawn_tools
from toolbake.jsonschema.formats import CHECKED_FORMATS

TARGETS = ["vllm", "openai_strict", "llama_cpp"]
XGRAMMAR = REPOSITORY / ".cache/xgrammar/bin/python"  # see .ci/install/xgrammar.sh
FIRST, LAST = map(int, os.environ.get("TOOLBAKE_SEEDS", "7-7").split("-"))
# What has broken one of the compilers, or would.
AWKWARD = [
    {"type": "string", "maxLength": 100_000},
    {"type": "string", "minLength": 999, "maxLength": 1000},
    {"type": "array", "maxItems": 5000, "items": {"type": "string"}},
    {"type": "array", "maxItems": 100, "items": {"type": "string", "maxLength": 1000}},
    {"type": "integer", "minimum": -1e300, "maximum": 1.7976931348623157e308},
    {"type": "number", "minimum": 1e-30, "maximum": 1.7976931348623157e308},
    {"type": "integer", "minimum": -(2**63), "maximum": 2**64 - 1},
    {"type": "number", "multipleOf": 1e-12},
    {"type": "string", "pattern": r"^([a-z]+\.)+[a-z]{2,}$", "maxLength": 253},
    {"type": "string", "maxLength": 2**53 - 1},
    {"type": "integer", "minimum": -(2**53 - 1), "maximum": 2**53 - 1},
    {"type": "object", "properties": {"$ref": {"enum": [{"$ref": "a"}]}}},
    {"description": "Any value."},
    {"type": "string", "minLength": 1},
    {"type": "number", "minimum": -180, "maximum": 180},
    {"type": "integer", "minimum": 0.5},
    {"type": "integer", "minimum": 5, "maximum": 3},
    {"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
    {"type": "array", "minItems": 1},
    {"type": "array", "maxItems": 2},
    {"type": "array", "minItems": 3, "maxItems": 2},
    {"enum": [2**53 + 1, 2**64]},
    {"enum": [[1, 2], {"b": 1, "a": 2}, 'say "hi"', "C:\\a", "a\nb", "é"]},
    *({"type": "string", "format": name} for name in sorted(CHECKED_FORMATS)),
    {
        "type": "object",
        "properties": {"a[]": {}, "^é\\": {}},
        "additionalProperties": True,
    },
    *(
        {"type": "string", "pattern": pattern}
        for pattern in [
            *["^https?://", "a|b", "^a$|^b$", "^$", "", r"^\d+\/\w*$", r"\bword\b"],
            *[r"^[a-z[\]]+$", "^(a|)+?b$", "^(ab{1,60}){1,60}$", r"^[\w-]+\.$"],
            *[
                "^(?:[a-z]{1,999}-)+[0-9_.-]?$",
                "(?i)^abc$",
                "(^a|b$)c?",
                r"^[^\s]\u00e9$",
            ],
            *["^[a&&b]$", r"^[^\0]+$", r"^\cA$", r"^[\b]$", "^[{}]$"],
            *[r"\.csv$", "^.+$", "^[^/]+$", r"^\S+$", r"^[\w\s]+$", r"^[\s\S]*$"],
            *["^[ -~]+$", "^[A-z:]+$", r"^C:\\a$", '^say "hi"$', r"^[\p{L}]+$"],
            *[r"^\pL+$", "^[é北]+$", r"^[\u4e00-\u9fff]+$", r"^a\x0ab$", "^(?i:a)$"],
            *[r"^[é\x41a]$", "^a++$", "^a{1}{1}b$", "^?a$", r"^\+*[a-z+*]+?$"],
            *[r"^[\^é]$", r"^[\u005eé]$", r"^[\u00e9A-Zé]$"],
        ]
    ),
]
# Each awkward schema is called with those of these that it allows.
VALUES = [
    *[
        "",
        "a",
        "ab",
        "ABC",
        "a b",
        "a\nb",
        "a\tb",
        'say "hi"',
        "C:\\a",
        "é",
        "北",
        "😀",
    ],
    *["https://example.com/a", "data.csv", "EXAMPLE.com", "a@b.c", "12/a", "a word."],
    *["2024-02-29", "23:59:59.1234567+05:30", "2024-02-29T10:00:00.5Z", "P1Y2M3DT4H"],
    *["10.0.0.255", "::ffff:1.2.3.4", "2EB8AA08-AA98-11EA-B4AA-73B441D16380"],
    *[0, 1, -1, 0.5, -122.4194155, 1e-7, 2**53 + 1, 2**64, True, None],
    *[[], ["a\nb"], [1, 2], {"b": 1, "a": 2}, {"a[]": 1, 'a"': [{}]}],
]


@pytest.fixture(scope="module")
def cases(shared, build, tmp_path_factory):
    """The package, and (tool, its valid calls) for the corpus and for awkward and random tools."""
    root = tmp_path_factory.mktemp("specs")
    corpus_project(root, shared / "corpus/tools", ["openai"])
    specs = {path.stem: path.read_bytes() for path in sorted(root.glob("specs/*.yaml"))}
    calls = {
        toolset_of(path): {
            n: c["valid"] for n, c in json.loads(path.read_bytes()).items()
        }
        for path in (shared / "corpus/calls").glob("*.json")
    }
    made = {
        f"{name}_{seed}": drawn
        for seed in range(FIRST, LAST + 1)
        for name, drawn in drawn_tools(seed, 100).items()
    }
    for number, field in enumerate(AWKWARD):
        made[f"odd_{number}"] = {"properties": {"v": field}}, [{"v": v} for v in VALUES]
    specs["made"] = {"tools": {n: {"parameters": s} for n, (s, _) in made.items()}}
    # Undeclared keys need not be sayable, so the calls are those that a closed tool takes too.
    shut = build({"made": {"closed": True, **specs["made"]}}).made.TOOLS
    calls["made"] = {
        name: [
            call
            for call in filter(laws.oracle(schema).is_valid, drawn)
            if laws.parsed(shut[name], call) is not None
        ]
        for name, (schema, drawn) in made.items()
    }
    pkg = build(specs, TARGETS)
    listed = [
        (tool, calls.get(name, {}).get(key, []))
        for name in specs
        for key, tool in getattr(pkg, name).TOOLS.items()
    ]
    assert len(listed) > 1400
    return pkg, listed


def in_schema_order(value, schema, defs):
    """A grammar fixes the order of keys: as `properties` lists them, and then any others."""
    if "$ref" in schema:
        return in_schema_order(value, defs[schema["$ref"].rpartition("/")[2]], defs)
    for branch in schema.get("anyOf", schema.get("oneOf", ())):
        if laws.oracle({**branch, "$defs": defs}).is_valid(value):
            return in_schema_order(value, branch, defs)
    if isinstance(value, list):
        return [in_schema_order(v, schema.get("items") or {}, defs) for v in value]
    if not isinstance(value, dict):
        return value
    listed, rest = schema.get("properties", {}), schema.get("additionalProperties")
    rest = rest if isinstance(rest, dict) else {}
    keys = [key for key in {**listed, **value} if key in value]
    return {k: in_schema_order(value[k], listed.get(k, rest), defs) for k in keys}


def spelled(value):
    """JSON with numbers as a grammar spells them: 1.0 is 1, and 1e-07 is 0.0000001."""
    if isinstance(value, dict):
        members = (f"{spelled(key)}: {spelled(v)}" for key, v in value.items())
        return f"{{{', '.join(members)}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(spelled, value))}]"
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{Decimal(repr(value)):f}"
    return json.dumps(value, ensure_ascii=False)


def written(target, tool, calls):
    """The tool's schema on the target, and the text that a model writes for each call."""
    schema = laws.wire_schema(target, tool)
    said = (tool.encode(call, target=target) for call in calls)
    defs = schema.get("$defs", {})
    return schema, [spelled(in_schema_order(each, schema, defs)) for each in said]


@pytest.mark.shared
@pytest.mark.external
def test_xgrammar_compiles_each_tool_and_accepts_each_call(cases):
    pkg, listed = cases
    asked = {
        f"{number} {tool}": written(pkg.targets.vllm, tool, calls)
        for number, (tool, calls) in enumerate(listed)
    }
    assert sum(len(texts) for _, texts in asked.values()) > 4000
    # What the target leaves out must be refused, or the matcher proves nothing.
    asked["length"] = {"type": "string", "minLength": 1}, ['"a\\nb"']
    asked["prefix"] = {"type": "string", "pattern": "^a"}, ['"ab"']
    command = [XGRAMMAR, Path(__file__).with_name("xgrammar_matcher.py")]
    done = subprocess.run(
        command, input=json.dumps(asked), capture_output=True, text=True, timeout=600
    )
    assert done.returncode == 0, done.stderr[-2000:]
    refused = [line.split()[0] for line in done.stdout.splitlines()]
    assert refused == ["length", "prefix"], done.stdout


@pytest.mark.shared
@pytest.mark.external
def test_no_program_finds_a_fault_with_xgrammar(shared):
    programs = sorted(shared.glob("faults/grammar_*.py"))
    assert programs
    for program in programs:
        command = [XGRAMMAR, "-B", program]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.shared
@pytest.mark.parametrize("name", ["vllm", "openai_strict"])
def test_llguidance_compiles_each_tool_and_accepts_each_call(cases, name):
    from llguidance import LLMatcher, LLTokenizer

    (pkg, listed), tokenizer = cases, LLTokenizer("byte")
    target, failures, accepted = getattr(pkg.targets, name), [], 0
    for tool, calls in listed:
        schema, texts = written(target, tool, calls)
        grammar = LLMatcher.grammar_from_json_schema(json.dumps(schema))
        matcher = LLMatcher(tokenizer, grammar, log_level=0)
        if matcher.is_error():
            failures.append(f"{tool} {matcher.get_error()[:200]}")
            continue
        for text in texts:
            run = matcher.deep_copy()
            taken = run.try_consume_tokens(list(text.encode()))
            if taken == len(text.encode()) and run.is_accepting():
                accepted += 1
            else:
                failures.append(
                    f"{tool} {text.encode()[max(taken - 60, 0) : taken + 20]}"
                )
    assert not failures, "\n".join(failures)
    assert accepted > 3000


def llama_refusal(tools):
    """The server compiles the grammar of all the tools before it writes the one token."""
    body = {
        "messages": [{"role": "user", "content": "Go."}],
        "tools": tools,
        "tool_choice": "required",
        "max_tokens": 1,
    }
    request = urllib.request.Request(
        f"{os.environ['TOOLBAKE_LOCAL_MODEL_URL']}/v1/chat/completions",
        json.dumps(body).encode(),
        {"Content-Type": "application/json"},
    )
    # A grammar that does not parse is only logged, and the model then runs unconstrained.
    log = REPOSITORY / ".cache/real-model/model.gguf.log"
    start = log.stat().st_size
    try:
        urllib.request.urlopen(request, timeout=120).close()
    except urllib.error.HTTPError as error:
        with error:
            return error.read().decode()
    with log.open("rb") as file:
        file.seek(start)
        return re.findall(
            rb"error parsing grammar.*|conversion was incomplete.*", file.read()
        )


@pytest.mark.real_model
def test_llama_cpp_compiles_each_tool(cases):
    pkg, listed = cases
    entries = [pkg.targets.llama_cpp.tools(tool)[0] for tool, _ in listed]
    failures = []
    for start in range(0, len(entries), 20):
        # The same names in every request, so that the server reads the prompt only once.
        batch = [
            {**entry, "function": {**entry["function"], "name": f"t{n}"}}
            for n, entry in enumerate(entries[start : start + 20])
        ]
        if llama_refusal(batch):
            refusals = zip(listed[start:], map(llama_refusal, zip(batch)), strict=False)
            failures += [f"{tool} {why}" for (tool, _), why in refusals if why] or [
                str(start)
            ]
    assert not failures, "\n".join(failures)


@pytest.mark.real_model
@pytest.mark.parametrize(
    "field",
    [
        AWKWARD[0],
        {"type": "string", "pattern": r"^\d+$"},
        {"type": "string", "pattern": "^https?://"},
    ],
)
def test_llama_cpp_refuses_what_its_target_leaves_out(field):
    parameters = {"type": "object", "properties": {"v": field}}
    function = {"name": "t", "parameters": parameters}
    assert llama_refusal([{"type": "function", "function": function}])
