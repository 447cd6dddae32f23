"""Each stated limit just below and past it, and specs far larger than usual."""

import json

import pytest

from tests.support.laws import TARGETS
from toolbake.documents import marked, yaml_reader
from toolbake.runtime.core import json_data
from toolbake.spec import build_types, resolve

pytestmark = pytest.mark.external
TEXT = {"type": "string"}


def tool(schema, **defs):
    return {
        "$defs": defs,
        "tools": {"t": {"parameters": {"properties": {"a": schema}}}},
    }


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def nested_values(depth):
    schema, value = TEXT, "x"
    for _ in range(depth - 1):
        schema, value = {"type": "array", "items": schema}, [value]
    return tool(schema), value


def nested_yaml(depth):
    schema, value = TEXT, "x"
    for _ in range((depth - 7) // 2):
        schema, value = {"type": "object", "properties": {"a": schema}}, {"a": value}
    return tool(schema if depth % 2 else {"allOf": [{"not": {"not": schema}}]}), value


def reference_chain(length):
    defs = {f"D{n}": ref(f"D{n + 1}") for n in range(length - 1)}
    return tool(ref("D0"), **defs, **{f"D{length - 1}": TEXT}), "x"


def union(count):
    branches = [
        {"type": "object", "required": ["op"], "properties": {"op": {"const": f"t{n}"}}}
        for n in range(count)
    ]
    return tool({"oneOf": branches}), {"op": "t7"}


def aliases(count):
    anchor = f"x-a: &a [{', '.join('0' * 999)}]\n"
    return (
        f"{anchor}x-b: [{', '.join(['*a'] * (count // 1000))}]\n{'tools: {t: {}}'}",
        "x",
    )


def file_size(size):
    spec = "tools: {t: {}}\n"
    return spec + "#" * (size - len(spec)), "x"


def assert_works(project, capped, spec, value, targets=TARGETS):
    project.configure(targets)
    project.write_specs({"s": spec})
    done = capped("toolbake", "generate")
    assert done.returncode == 0, done.stderr[-2000:]
    project.write(
        "call.json", json.dumps({} if isinstance(spec, str) else {"a": value})
    )
    code = f"""if True:
        import json
        from generated import s, targets
        tool, call = s.TOOLS["t"], json.load(open("call.json"))
        for target in (getattr(targets, name) for name in {targets}):
            assert tool.dump(tool.parse(tool.encode(call, target), target)) == call
    """
    assert capped("python", "-c", code).returncode == 0


@pytest.mark.parametrize(
    ("make", "limit", "step", "id"),
    [
        (nested_values, build_types.MAX_DEPTH, 1, "too-deep"),
        (nested_yaml, marked.MAX_DEPTH - 1, 2, "too-deep"),
        (reference_chain, resolve.MAX_IN_PLACE_DEPTH, 1, "too-deep"),
        (union, build_types.MAX_VARIANTS, 1, "too-large"),
        (aliases, yaml_reader.MAX_ALIASED_VALUES, 1000, "too-large"),
        (file_size, marked.MAX_BYTES, 1, "too-large"),
    ],
)
def test_a_spec_at_a_limit_works_and_one_past_it_is_refused(
    project, capped, make, limit, step, id
):
    assert_works(project, capped, *make(limit))
    project.write_specs({"s": make(limit + step)[0]})
    assert f"error[{id}]" in capped("toolbake", "generate").stderr


def doubling(wrap, levels=40):
    defs = {f"D{n}": wrap(ref(f"D{n + 1}")) for n in range(levels)}
    return tool(ref("D0"), **defs, **{f"D{levels}": TEXT})


def chain(length, end=TEXT):
    defs = {
        f"D{n}": {"type": "object", "properties": {"a": ref(f"D{n + 1}")}}
        for n in range(length)
    }
    return tool(ref("D0"), **defs, **{f"D{length}": end})


def links(depth):
    return {"a": links(depth - 1)} if depth else {}


def tagged(tag):
    fields = {"op": {"const": tag}, "of": ref("Tree")}
    return {"type": "object", "required": ["op"], "properties": fields}


def tree(depth):
    return {"op": "t3", "of": tree(depth - 1)} if depth else {"op": "t0"}


LARGE = {
    "objects that fan out": (
        doubling(lambda r: {"type": "object", "properties": {"a": r, "b": r}}),
        {"a": {"b": {}}},
    ),
    "lists that fan out": (
        doubling(
            lambda r: {
                "anyOf": [
                    {"type": "array", "items": r},
                    {"type": "object", "additionalProperties": r},
                ]
            }
        ),
        [{"k": []}],
    ),
    "a chain of 500 types": (chain(500), links(60)),
    "a ring of 300 types": (chain(300, ref("D0")), links(60)),
    "a deep constant": (tool({"const": tree(50)}), tree(50)),
    "an enum of 10,000": (
        tool({"enum": [f"value {n}" for n in range(10_000)]}),
        "value 9999",
    ),
    "10,000 constants": (
        tool({"oneOf": [{"const": f"v{n}"} for n in range(10_000)]}),
        "v9999",
    ),
    "3,000 titled constants": (
        tool({"oneOf": [{"const": n, "title": f"T{n}"} for n in range(3000)]}),
        2999,
    ),
    "3,000 fields": (
        tool({"type": "object", "properties": {f"f-{n}": TEXT for n in range(3000)}}),
        {"f-7": "x"},
    ),
    "a recursive union of 300": (
        tool(ref("Tree"), Tree={"oneOf": [tagged(f"t{n}") for n in range(300)]}),
        tree(40),
    ),
    "a description of 1 MB": (tool({**TEXT, "description": "word " * 200_000}), "x"),
}


def test_deep_tuples_work(project, capped):
    schema, value = TEXT, "x"
    for _ in range(40):
        schema, value = {"type": ["array", "null"], "prefixItems": [schema]}, [value]
    assert_works(project, capped, tool(schema), value)
    project.configure(["openai"], '[tool.toolbake.typescript]\noutput = "web"')
    assert capped("toolbake", "generate").returncode == 0


@pytest.mark.parametrize("name", LARGE)
def test_a_large_spec_works(project, capped, name):
    assert_works(project, capped, *LARGE[name])
    assert (
        sum(map(len, project.files().values()))
        < 60 * len(project.read("specs/s.yaml")) + 4e6
    )


@pytest.mark.parametrize(
    "spec",
    [
        "a: " + "[" * 100_000,
        "a0: &a0 [x, x]\n"
        + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
        doubling(lambda r: {"allOf": [r, {**r, "maxLength": 9}]}),
    ],
    ids=["brackets", "alias bomb", "allOf bomb"],
)
def test_a_bomb_is_refused(project, capped, spec):
    project.write_specs({"s": spec})
    assert "error[too-" in capped("toolbake", "generate").stderr


def test_one_toolset_of_2000_tools(project, capped):
    fields = {
        "a": TEXT,
        "b": {"type": "integer", "minimum": 1},
        "c": {"enum": ["x", "y"]},
    }
    one = {"description": "Does a thing.", "parameters": {"properties": fields}}
    spec = {"tools": {**{f"t{n}": one for n in range(1999)}, "t": one}}
    assert_works(
        project, capped, spec, "x", ["openai_strict", "anthropic", "gemini", "mcp"]
    )


def test_arguments_at_their_limits_and_patterns_that_backtrack(project, capped):
    patterns = {"plain": "^(a+)+$", "ahead": "^(?!x)(a+)+$", "back": r"^(a+)+\1$"}
    fields = {name: {**TEXT, "pattern": pattern} for name, pattern in patterns.items()}
    fields |= {
        "text": TEXT,
        "a": {"$ref": "#"},
        "set": {"type": "array", "uniqueItems": True},
    }
    project.write_specs({"s": {"tools": {"t": {"parameters": {"properties": fields}}}}})
    capped("toolbake", "generate")
    code = f"""if True:
        from generated import s
        def passes(call):
            try:
                return bool(s.TOOLS["t"].parse(call))
            except ValueError:
                return False
        def deep(levels):
            return '{{"a":' * (levels - 1) + "{{}}" + "}}" * (levels - 1)
        def long(size):
            return '{{"text":"' + "x" * (size - 11) + '"}}'
        print(*(passes(deep({json_data.MAX_DEPTH} + more)) for more in (0, 1, 10**5)))
        print(*(passes(long({json_data.MAX_SIZE} + more)) for more in (0, 1)))
        print(*(passes({{name: "a" * 100_000 + "!"}}) for name in {list(patterns)}))
        print(passes({{"set": list(range(300_000))}}))
    """
    lines = capped("python", "-c", code).stdout.splitlines()
    assert lines == ["True False False", "True False", "False False False", "True"]
