"""Writing references out keeps a tool small, and loses no fact."""

import json

import pytest

from tests.support import laws
from toolbake.runtime.toolbox.tokens import estimate_tokens


def ref(name):
    return {"$ref": f"#/$defs/{name}"}


def described(name, count=8):
    words = (
        "is explained here at about the length that is usual in an API's description"
    )
    fields = {
        f"{name}_{n}": {
            "type": "string",
            "description": f"Field {name} {n} {words}. " * 3,
        }
        for n in range(count)
    }
    return {"type": "object", "properties": fields, "required": list(fields)}


def holding(**fields):
    return {"type": "object", "properties": fields, "required": list(fields)}


DEFS = {
    "Probe": described("probe"),
    "Container": holding(live=ref("Probe"), ready=ref("Probe"), own=described("own")),
    "Point": holding(x={"type": "number", "description": "Across."}),
    "Level0": described("leaf"),
    **{
        f"Level{n}": holding(
            a=ref(f"Level{n - 1}"), b=ref(f"Level{n - 1}"), c=described(f"c{n}", 2)
        )
        for n in range(1, 8)
    },
}
TOOLS = {
    "small": holding(start=ref("Point"), end=ref("Point")),
    "repeats": holding(main=ref("Container"), init=ref("Container")),
    "fans_out": holding(top=ref("Level7")),
}


@pytest.fixture(scope="module")
def pkg(build):
    tools = {name: {"parameters": schema} for name, schema in TOOLS.items()}
    return build({"s": {"$defs": DEFS, "tools": tools}}, laws.TARGETS)


def sent(pkg, target, tool):
    return json.dumps(getattr(pkg.targets, target).tools(pkg.s.TOOLS[tool]))


@pytest.mark.parametrize("target", laws.TARGETS)
def test_each_description_is_sent_and_the_size_stays_near_openais(pkg, target):
    for tool, names in {
        "repeats": ["probe", "own"],
        "fans_out": ["leaf", "c1", "c7"],
    }.items():
        text = sent(pkg, target, tool)
        assert estimate_tokens(text) < 1.5 * estimate_tokens(sent(pkg, "openai", tool))
        assert all(f"Field {name} 1 " in text for name in names)


@pytest.mark.parametrize("target", ["gemini", "ollama", "llama_cpp", "vllm"])
def test_a_later_copy_keeps_its_structure_and_points_to_the_first(pkg, target):
    fields = laws.wire_schema(getattr(pkg.targets, target), pkg.s.TOOLS["repeats"])[
        "properties"
    ]
    assert fields["init"]["description"] == 'Described at "main".'
    assert fields["init"]["properties"]["ready"]["properties"]["probe_0"] == {
        "type": "string"
    }
    assert (
        fields["main"]["properties"]["ready"]["description"]
        == 'Described at "main.live".'
    )
    small = sent(pkg, target, "small")
    assert small.count("Across.") == 2 and "$ref" not in small
