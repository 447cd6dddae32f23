"""Real API descriptions import whole and keep the three laws; broken real tools are named."""

import contextlib
import importlib
import json
import random
from collections import Counter
from pathlib import Path

import pytest

from tests.importers.drawing import drawn, spoiled

pytestmark = pytest.mark.shared

OPERATIONS = {"qdrant.json": 69, "resend.yaml": 104}
DRAWS = 30


@pytest.fixture
def judge(shared, monkeypatch):
    """The conformance folder's modules, which are kept apart from the compiler's rules."""
    monkeypatch.syspath_prepend(shared / "conformance")
    monkeypatch.setattr("sys.dont_write_bytecode", True)
    return [
        importlib.import_module(n) for n in ("provider_rules", "schemas", "measures")
    ]


@pytest.mark.parametrize("file", OPERATIONS)
def test_every_operation_keeps_the_laws_on_every_target(
    file, importing, shared, build, judge
):
    rules, schemas, measures = judge
    got = importing(str(shared / "corpus/openapi" / file))
    spec = got.spec
    assert got.code == 0 and len(spec["tools"]) == OPERATIONS[file]
    assert len(rules.TARGETS) == 17
    package = build({"api": got.text}, targets=rules.TARGETS)
    sent = {}
    for name in rules.TARGETS:
        path = Path(package.__path__[0], "schemas", name, "api.json")
        sent[name] = rules.declarations(name, json.loads(path.read_text("utf-8")))
        assert (
            len({declaration["name"] for declaration, _ in sent[name]})
            == OPERATIONS[file]
        )
    assert not rules.over_budget(sent["anthropic_strict"])

    faults, counts = [], Counter()
    for index, (called, entry) in enumerate(spec["tools"].items()):
        tool, draw = package.api.TOOLS[called], random.Random(called)
        schema = {**entry["parameters"], "$defs": spec["$defs"]}
        allowed = schemas.validator(schema).is_valid
        calls = [drawn(schema, spec["$defs"], draw) for _ in range(DRAWS)]
        valid = {measures.canonical(call): call for call in calls if allowed(call)}
        invalid = [c for call in calls if not allowed(c := spoiled(call, draw))]
        assert valid and invalid, called
        counts.update(valid=len(valid), invalid=len(invalid))
        for name in rules.TARGETS:
            target = getattr(package.targets, name)
            declaration, shown = sent[name][index]
            found = [("accepted", p) for p in rules.refusals(name, declaration, shown)]
            sayable = schemas.validator(rules.as_understood(name, shown)).is_valid
            for text, call in valid.items():
                try:
                    said = tool.encode(call, target=target)
                    back = tool.dump(tool.parse(json.dumps(said), target=target))
                except ValueError as error:
                    found.append(("sayable", text, str(error)))
                    continue
                if not sayable(said) or measures.canonical(back) != text:
                    found.append(("sayable", text, said, back))
            for (
                call
            ) in invalid:  # a target may read one as a valid call: null for absent
                with contextlib.suppress(ValueError):
                    if not allowed(tool.dump(tool.parse(call, target=target))):
                        found.append(("enforced", call))
            faults += [(called, name, *fault) for fault in found[:1]]
    print(file, dict(counts))
    assert not faults, f"{len(faults)} faults:\n" + "\n".join(map(str, faults))


def test_a_broken_real_tool_is_repaired_or_named(importing, shared):
    outcomes = Counter()
    for path in sorted((shared / "corpus/tools").glob("*.json")):
        sound = json.loads((shared / "corpus/calls" / path.name).read_text("utf-8"))
        tools = json.loads(path.read_text("utf-8"))["tools"]
        if broken := [tool["name"] for tool in tools if tool["name"] not in sound]:
            got = importing(str(path))
            written = got.tools
            assert sound.keys() <= written.keys()
            for name in broken:
                outcomes[name in written] += 1
                if name in written:
                    assert written[name]["parameters"]["properties"]
                else:
                    assert got.code == 1 and f'left out tool "{name}"' in got.err
    assert outcomes == {True: 12, False: 4}
