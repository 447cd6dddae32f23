"""`lint` and `diff` on real tools. Run with -s for the figures in the docs."""

import copy
import json
import random
from collections import Counter

import pytest

from tests.review.judging import changes_between, tool_of
from toolbake.config import load_config
from toolbake.pipeline.project import load_project
from toolbake.runtime.core.schema_validator import compile_schema

pytestmark = pytest.mark.shared


def test_lint_is_quiet_and_finds_the_plain_cases(corpus):
    found = json.loads(corpus.run("lint", "--format", "json").out)["diagnostics"]
    counts = Counter(one["id"] for one in found)
    print(len(found), counts)
    assert len(found) < 400 and counts["similar-tools"] < 10
    assert {(one["id"], one["tool"]) for one in found} >= {
        ("risky-string", "supabase.execute_sql"),
        ("risky-string", "windows_cli.execute_command"),
        ("should-be-enum", "google_tasks.update"),
        ("similar-tools", "bfcl_live_simple.calculate_sum"),
        ("unsatisfiable", "windows_cli.ssh_execute"),
        ("deep-parameters", "notion.API-patch-block-children"),
    }


def narrowed(schema):
    """Each way to make one top-level parameter strictly narrower, with the schema that it gives."""
    for name, field in schema.get("properties", {}).items():
        if not isinstance(field, dict) or "const" in field:
            continue
        edits = {}
        if len(field.get("enum", ())) > 1:
            edits["enum"] = {"enum": field["enum"][1:]}
        elif field.get("type") == "number" and "enum" not in field:
            edits["type"] = {"type": "integer"}
        elif field.get("type") == "integer" and field.get("maximum", 0) > 2:
            edits["bound"] = {"maximum": field["maximum"] - 1}
        elif field.get("type") == "string" and not field.keys() & {"enum", "maxLength"}:
            edits["length"] = {"maxLength": 8}
        for kind, edit in edits.items():
            edited = copy.deepcopy(schema)
            edited["properties"][name] |= edit
            yield kind, edited
        if name not in schema.get("required", ()):
            yield "required", schema | {"required": [*schema.get("required", ()), name]}


def test_diff_on_one_narrowing_of_each_tool_and_on_its_reverse(corpus):
    rng, counts = random.Random(0), Counter()
    for toolset in load_project(load_config(corpus.root)).toolsets:
        for wide in (tool.parameters.schema for tool in toolset.tools):
            if not (choices := list(narrowed(wide))):
                continue
            kind, narrow = rng.choice(choices)
            tools = [tool_of({"parameters": schema}) for schema in (wide, narrow)]
            breaking = [c for c in changes_between(*tools) if c.kind == "breaking"]
            assert breaking, (kind, wide)
            examples = [value for change in breaking for value in change.example]
            assert all(map(compile_schema(wide).is_valid, examples))
            assert not any(map(compile_schema(narrow).is_valid, examples))

            # Narrowing drops a default that no longer fits, and widening brings it back.
            back = [
                c for c in changes_between(*tools[::-1]) if c.id != "breaking-default"
            ]
            assert not any(change.kind == "breaking" for change in back), (kind, wide)
            doubts = [c for c in back if c.kind == "unjudged"]
            counts.update(edits=1, examples=bool(examples), proved_safe=not doubts)
    print(counts)
    assert counts["edits"] > 1000
    assert min(counts.values()) > 0.95 * counts["edits"]
