"""Fuzz the spec loader, and lowering and emitting behind it, with atheris:

    python -m tests.fuzz.specs -max_total_time=600

Bytes are read as a YAML file, grown from the example specs, as edits to a random schema, or
as edits to a spec with conditions and routes. Only diagnostics may come out.
"""

import json
import sys
from pathlib import Path
from typing import Any

import atheris
import yaml

with atheris.instrument_imports(include=["toolbake"]):
    from toolbake.backends.envelopes import entry
    from toolbake.backends.python.module import toolset_files
    from toolbake.backends.python.naming import RESERVED_CLASSES
    from toolbake.config import PythonSettings, TargetSetting
    from toolbake.diagnostics import Mark
    from toolbake.jsonschema.keywords import KEYWORDS, walk
    from toolbake.lower.targets import BUILT_IN, resolve_targets
    from toolbake.lower.toolset import Lowerer
    from toolbake.pipeline.project import allow_deep_schemas
    from toolbake.runtime.core.schema_validator import compile_schema
    from toolbake.spec import keys
    from toolbake.spec.files import SpecFolder
    from toolbake.spec.toolset import load_toolset

from tests.fuzz import edits
from tests.support.random_schemas import Drawer

TARGETS = resolve_targets(TargetSetting(name, Mark("")) for name in BUILT_IN)
WORDS = sorted(KEYWORDS)
ODD: list[Any] = [
    -1,
    1e308,
    10**30,
    "#",
    "#/$defs/A",
    "#/properties/a",
    "object",
    ["a"],
    {},
]
COMMON = Path("specs/common.yaml").read_bytes()
ROUTED = yaml.safe_load("""
closed: arguments
defaults: {approval: {when: {required: [n]}}}
$defs:
  A: {properties: {n: {type: integer, default: 1}, kind: {enum: [a, b]}}}
tools:
  pay:
    approval:
      when:
        anyOf: [{$ref: "#/$defs/A"}, {not: {properties: {n: {maximum: 9}}}}]
        properties: {rows: {contains: {properties: {kind: {const: a}}}}}
    mcp: {name: pay, annotated: false}
    parameters:
      $ref: "#/$defs/A"
      properties: {rows: {items: {$ref: "#/$defs/A"}}, user: {valueFrom: user}}
  upload:
    keep: [n]
    http:
      method: POST
      path: /{n}
      content_type: multipart/form-data
      response_headers: [ETag]
      encoding: {file: {file: true, filename: a.csv, filename_from: name}}
    parameters:
      required: [n]
      properties: {n: {type: integer}, file: {type: string}, name: {type: string}}
    returns: {$ref: "#/$defs/A"}
""")
TABLES = [table for name, table in vars(keys).items() if name.endswith("_KEYS")]
KEYS = sorted({key for table in TABLES for key in table})
KEYS += "n rows user string # #/$defs/A common.yaml#/$defs/City".split()


def edited(data: Any) -> bytes:
    drawer = Drawer(data.ConsumeUInt(2))
    schema = drawer.parameters()
    while data.remaining_bytes() > 3:
        node = data.PickValueInList(list(walk(schema)))
        values = [
            *ODD,
            drawer.anything(),
            drawer.schema(1),
            [drawer.schema(1), drawer.schema(0)],
        ]
        node[data.PickValueInList(WORDS)] = json.loads(
            json.dumps(data.PickValueInList(values))
        )
    tool = {"parameters": schema, "returns": drawer.schema(1, refer=False)}
    return json.dumps({"closed": data.ConsumeBool(), "tools": {"t": tool}}).encode()


def spec_text(data: bytes) -> bytes:
    """The length chooses the reading, since a mutation seldom changes any one byte."""
    if len(data) % 4 > 1:
        return data
    if len(data) % 4:
        return edited(atheris.FuzzedDataProvider(data[-15:]))
    spec = edits.edited(ROUTED, atheris.FuzzedDataProvider(data), KEYS, most=3)
    return json.dumps(spec, default=repr).encode()


def compile_one(data: bytes) -> None:
    text = spec_text(data)
    # A module checks that its JSON is installed, so it poses as one whose JSON is.
    files = {"weather.yaml": text, "common.yaml": COMMON}
    folder = SpecFolder(Path(), list(files), files.__getitem__)
    toolset = load_toolset(folder, "weather.yaml", RESERVED_CLASSES).toolset
    if toolset is None:
        return
    for tool in toolset.tools:
        if tool.policy.approval == "when":
            compile_schema(tool.approval_when).is_valid({})
    source = dict(toolset_files(toolset, PythonSettings()))["weather.py"]
    exec(
        compile(source, "weather.py", "exec"),
        {
            "__name__": "generated.weather",
            "__package__": "generated",
            "__file__": "generated/weather.py",
        },
    )
    lowerer = Lowerer(toolset)
    for target in TARGETS:
        for tool, lowered in zip(toolset.tools, lowerer.tools(target), strict=True):
            assert not lowered.refusals, (target.endpoint.name, lowered.refusals, text)
            json.dumps(
                entry(tool, lowered, target.endpoint),
                allow_nan=False,
                ensure_ascii=False,
            ).encode()


if __name__ == "__main__":
    allow_deep_schemas()
    # Left to itself libFuzzer grows inputs slowly, and stays at 4 bytes for minutes.
    seeds = ",".join(map(str, Path("specs").glob("*.yaml")))
    options = ["-len_control=0", "-max_len=4096", f"-seed_inputs={seeds}"]
    atheris.Setup([sys.argv[0], *options, *sys.argv[1:]], compile_one)
    atheris.Fuzz()
