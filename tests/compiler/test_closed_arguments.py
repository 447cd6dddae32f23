"""`closed: arguments` on seeded random schemas that are mostly compositions.

TOOLBAKE_SEEDS=100-200 runs more of them.
"""

import json
import os
from pathlib import Path

import jsonschema_rs
import pytest

from tests.support.random_schemas import Drawer
from toolbake.spec.files import SpecFolder
from toolbake.spec.toolset import load_toolset

FIRST, LAST = map(int, os.environ.get("TOOLBAKE_SEEDS", "1-100").split("-"))
KEYS = list("abcde")


class Composer(Drawer):
    def schema(self, depth, refer=True):
        kind = self.random.randrange(8 if depth > 0 else 2)
        if kind == 1 and refer:
            return {"$ref": f"#/$defs/{self.random.choice('AB')}"}
        if kind == 2:
            return {"type": "array", "items": self.schema(depth - 1)}
        if kind == 3:
            return {"type": "object", "additionalProperties": self.schema(depth - 1)}
        return self.object(depth, refer) if kind > 3 else {}

    def object(self, depth, refer=False):
        schema = {"type": "object"}
        if refer and self.maybe(0.15):
            schema["$ref"] = f"#/$defs/{self.random.choice('AB')}"
        if depth > 0 and self.maybe(0.5):
            word = self.random.choice(["allOf", "allOf", "anyOf", "oneOf"])
            schema[word] = [self.object(depth - 1, refer) for _ in range(2)]
        if len(schema) == 1 or self.maybe(0.4):
            keys = self.some(KEYS, 2)
            schema["properties"] = {key: self.schema(depth - 1) for key in keys}
            schema["required"] = [key for key in keys if self.maybe(0.4)]
        return schema

    def value(self, schema, defs, depth=4):
        if not depth or not schema:
            return 1
        if "items" in schema:
            return [self.value(schema["items"], defs, depth - 1)]
        parts = [*schema.get("allOf", ()), *self.some(schema.get("anyOf", [{}] * 2), 2)]
        parts += self.some(schema.get("oneOf", [{}]), 1)
        parts += [defs[schema["$ref"][-1]]] if "$ref" in schema else []
        fields = {**schema.get("properties", {})}
        if "additionalProperties" in schema:
            fields["any"] = schema["additionalProperties"]
        value = {"stray": 1} if self.maybe(0.05) else {}
        for key, field in fields.items():
            if key in schema.get("required", ()) or self.maybe(0.6):
                value[key] = self.value(field, defs, depth - 1)
        for part in filter(None, parts):
            value = joined(value, self.value(part, defs, depth))
        return value


def joined(a, b):
    if isinstance(a, dict) and isinstance(b, dict):
        return {key: joined(a.get(key, 1), b.get(key, 1)) for key in {**a, **b}}
    if isinstance(a, list) and isinstance(b, list):
        return [joined(a[0], b[0])]
    return b if a == 1 else a


def undeclared(value, schemas, defs):
    """The keys of `value`, at any depth, that no schema which it meets has a place for."""
    met = list(schemas)
    for schema in met:
        met += schema.get("allOf", ())
        met += [defs[schema["$ref"][-1]]] if "$ref" in schema else []
        for branch in schema.get("anyOf", schema.get("oneOf", ())):
            if jsonschema_rs.is_valid({**branch, "$defs": defs}, value):
                met.append(branch)
    if isinstance(value, list):
        return undeclared(value[0], [s["items"] for s in met if "items" in s], defs)
    keys = []
    for key in value if isinstance(value, dict) else ():
        own = (
            s.get("properties", {}).get(key, s.get("additionalProperties")) for s in met
        )
        below = [schema for schema in own if schema is not None]
        if not below and any("properties" in schema for schema in met):
            keys.append(key)
        keys += undeclared(value[key], below, defs)
    return keys


def test_declared_keys_pass_stray_ones_do_not_and_results_stay_open():
    kept, lost, refused, missed = 0, [], 0, []
    for seed in range(FIRST, LAST + 1):
        draw = Composer(seed)
        schema, defs = draw.object(3, True), {"A": draw.object(2), "B": draw.object(1)}
        tools = {"t": {"parameters": schema, "returns": schema}}
        text = json.dumps({"closed": "arguments", "$defs": defs, "tools": tools})
        folder = SpecFolder(Path("specs"), ["s.yaml"], lambda _, t=text: t.encode())
        if not (toolset := load_toolset(folder, "s.yaml").toolset):
            continue  # no value can meet it
        [tool] = toolset.tools
        written, arguments, result = (
            jsonschema_rs.validator_for(each).is_valid
            for each in (
                {**schema, "$defs": defs},
                tool.parameters.schema,
                tool.returns.schema,
            )
        )
        for value in (draw.value(schema, defs) for _ in range(30)):
            assert result(value) == written(value), seed
            if not written(value):
                continue
            keys = undeclared(value, [schema], defs)
            kept += not keys
            refused += "stray" in keys
            if not keys and not arguments(value):
                lost.append((seed, value))
            if "stray" in keys and arguments(value):
                missed.append((seed, value))
    print(
        f"{len(lost)} of {kept} declared calls lost, {len(missed)} of {refused} strays let by"
    )
    # These are where several branches of a union list different keys for one property.
    assert len(lost) < kept / 50 and len(missed) < refused / 15


@pytest.mark.parametrize(
    ("count", "field", "mixes"),
    [(3, {}, True), (4, {}, False), (2, {"properties": {"x": {}}}, False)],
)
def test_a_generated_union_is_taken_for_alternatives(build, count, field, mixes):
    defs = {
        key.upper(): {"type": "object", "properties": {key: field}}
        for key in KEYS[:count]
    }
    union = {"anyOf": [{"$ref": f"#/$defs/{name}"} for name in defs]}
    tools = {"t": {"description": "T.", "parameters": {"properties": {"it": union}}}}
    pkg = build({"s": {"closed": "arguments", "$defs": defs, "tools": tools}})
    toolbox = pkg.Toolbox(pkg.s.TOOLS["t"].bind(id))
    calls = [
        pkg.Call("t", {"it": dict.fromkeys(keys, {})}) for keys in ("a", "ab", "az")
    ]
    assert [r.status == "ok" for r in toolbox.run(calls)] == [True, mixes, False]
