"""Fuzz the spec loader, and lowering and emitting behind it, with atheris:

    python -m tests.fuzz.specs -max_total_time=600

Bytes are read as a YAML file, grown from the example specs, or as edits to a random schema.
Only diagnostics may come out.
"""

import json
import sys
from pathlib import Path
from typing import Any

import atheris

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
    from toolbake.spec.files import SpecFolder
    from toolbake.spec.toolset import load_toolset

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


def compile_one(data: bytes) -> None:
    text = (
        edited(atheris.FuzzedDataProvider(data[1:16])) if data[:1] < b"\x20" else data
    )
    # A module checks that its JSON is installed, so it poses as one whose JSON is.
    files = {"weather.yaml": text, "common.yaml": COMMON}
    folder = SpecFolder(Path(), list(files), files.__getitem__)
    toolset = load_toolset(folder, "weather.yaml", RESERVED_CLASSES).toolset
    if toolset is None:
        return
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
