"""Any name of a type or a field works, also one that Python, pydantic or the generator uses."""

import builtins
import keyword
import random
import typing

import pydantic
import pytest

from toolbake.backends.python.declarations import HELPERS
from toolbake.backends.python.naming import RESERVED_FIELDS
from toolbake.names import class_name

TRAPS = (
    "BaseModel RootModel ConfigDict Dict List Optional Union Enum model_dump_x Ünï 城市"
)
NAMES = sorted(
    {
        *dir(builtins),
        *dir(pydantic.BaseModel),
        *pydantic.__all__,
        *typing.__all__,
        *keyword.softkwlist,
        *RESERVED_FIELDS,
        *HELPERS,
        *(name.replace("_", "-") for name in dir(pydantic.BaseModel)),
    }
)


def toolset(names, draw):
    """Each name is a type of some kind, and a field of that type and of another."""
    kinds = [
        (
            {
                "type": "object",
                "required": ["n"],
                "properties": {"n": {"type": "integer"}},
            },
            {"n": 1},
        ),
        ({"type": "object", "additionalProperties": {"type": "integer"}}, {"n": 1}),
        ({"type": "array", "items": {"type": "string", "maxLength": 1}}, ["a"]),
        ({"enum": ["a", "b"]}, "a"),
    ]
    types = {name: draw.choice(kinds) for name in names}
    tools, calls = {}, {}
    for number, name in enumerate(names):
        other = draw.choice(names)
        fields = {other: other, name: name, class_name(other): name, "plain": other}
        properties = {key: {"$ref": f"#/$defs/{to}"} for key, to in fields.items()}
        parameters = {
            "properties": properties,
            "additionalProperties": {"type": "integer"},
        }
        tools[f"t{number}"] = {"parameters": parameters}
        calls[f"t{number}"] = {key: types[to][1] for key, to in fields.items()}
    return {
        "$defs": {n: schema for n, (schema, _) in types.items()},
        "tools": tools,
    }, calls


def assert_usable(build, names, seed):
    spec, calls = toolset(names, random.Random(seed))
    pkg = build({"s": spec})
    for name, call in calls.items():
        tool = pkg.s.TOOLS[name]
        assert tool.dump(tool.parse({**call, "more": 1})) == {**call, "more": 1}
        for key in (*call, "more"):
            with pytest.raises(pkg.InvalidArguments):
                tool.parse({**call, key: 0.5})
    return pkg


def test_drawn_names_and_known_traps(build):
    pkg = assert_usable(build, [*TRAPS.split(), *random.Random(1).sample(NAMES, 25)], 1)
    assert all(hasattr(pkg.s, name) for name in TRAPS.split()[:8])


@pytest.mark.external
@pytest.mark.parametrize("start", range(2))
def test_every_name(build, start):
    assert_usable(build, NAMES[start::2], start)


def test_a_type_named_like_a_helper_keeps_its_name(build):
    names = "Date UUID Converted AliasedModel LazyType".split()
    day = {"type": "object", "properties": {"on": {"type": "string", "format": "date"}}}
    fields = {name: {"$ref": f"#/$defs/{name}"} for name in (*names, "Model")}
    spec = {
        "$defs": dict.fromkeys(fields, day),
        "tools": {"t": {"parameters": {"properties": fields}}},
    }
    pkg = build({"s": spec}, config="[tool.toolbake.python]\nformats = true")
    args = pkg.s.TOOLS["t"].parse(dict.fromkeys(fields, {"on": "2026-01-02"}))
    values = [value for _, value in args]
    assert [type(value).__name__ for value in values] == [*names, "Model_"]
    assert {value.on.day for value in values} == {2}
