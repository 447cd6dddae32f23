"""What tsc catches, what stays text, and what a bundle holds."""

import gzip
import json

import pytest

from tests.typescript.both import PACKAGES
from tests.typescript.desk import HANDLERS, SPECS, TARGETS

pytestmark = pytest.mark.external

TEXT = "*/ process.exit(9); /* ' \" ` ${x} \\ \n// @ts-nocheck \u2028 </script>"
NAMES = ["__proto__", "constructor", "new", "a-b", "'\"", "天气", TEXT]
AWKWARD = {
    "description": TEXT,
    "$defs": {name: {"enum": [TEXT, 1]} for name in ("Handlers", "Promise", "Record")},
    "tools": {
        name: {
            "description": TEXT,
            "deprecated": TEXT,
            "parameters": {
                "required": NAMES[:2],
                "properties": {
                    key: {
                        "$ref": "#/$defs/Promise",
                        "description": TEXT,
                        "default": TEXT,
                    }
                    for key in NAMES
                },
            },
        }
        for name in NAMES[:-1]
    },
}


@pytest.fixture(scope="module")
def desk(both):
    return both(SPECS, TARGETS)


def test_tsc_catches_a_missing_handler_a_renamed_field_and_a_wrong_result(desk):
    mistakes = """
desk.bind({ purge: () => 1, crash() {} });
desk.TOOLS["tickets.update"].bind((args) => ({ id: args.ticket_id }));
desk.TOOLS.purge.bind(() => "three");
"""
    errors = desk.type_errors(HANDLERS + mistakes).split("checked.ts(")[1:]
    for error, words in zip(
        errors, ["tickets.update", "ticket_id", "'string'"], strict=True
    ):
        assert words in error


def test_awkward_names_and_text_stay_text(both):
    project = both({"default": AWKWARD, "function": AWKWARD}, ["mcp"])
    program = """
import * as all from "./web/index.ts";
import * as one from "./web/for/mcp.ts";
const call = '{"__proto__": 1, "constructor": 1}';
const seen = [all.default, all.function, one.default, one.function].map((toolset) =>
  Object.entries(toolset.TOOLS).map(([key, tool]) => [key, tool.description, tool.parse(call)]),
);
console.log(JSON.stringify(seen));
"""
    parsed = dict.fromkeys(NAMES, TEXT) | dict.fromkeys(NAMES[:2], 1)
    for tools in project.run(program):
        assert [key for key, _, _ in tools] == NAMES[:-1]
        assert all(TEXT in text and args == parsed for _, text, args in tools)
    assert project.type_errors(program) == ""


@pytest.mark.parametrize("entry", ["for/openai_strict.ts", "index.ts"])
def test_a_bundle_holds_only_what_it_uses(desk, entry):
    program = f"""
import {{ desk, targets }} from "./web/{entry}";
const target = targets.openai_strict;
console.log(JSON.stringify([target.tools(desk.TOOLS.purge), desk.TOOLS.purge.decode("{{}}", target)]));
"""
    (desk.root / "entry.ts").write_text(program)
    flags = ["--bundle", "--minify", "--format=esm", "--platform=browser"]
    bundle = desk.command(PACKAGES / ".bin/esbuild", "entry.ts", *flags).stdout
    assert "Change a ticket." in bundle and "ONLY_IN_OTHER" not in bundle
    assert "Content-Disposition" not in bundle  # of integrations/http.ts
    # Through index.ts, a bundler cannot see which target a tool will be given.
    assert ("input_schema" in bundle) == (entry == "index.ts")
    tools = desk.python.targets.openai_strict.tools(desk.python.desk.TOOLS["purge"])
    assert desk.run("// @ts-nocheck\n" + bundle) == json.loads(json.dumps([tools, {}]))
    size = len(gzip.compress(bundle.encode()))
    print(f"{entry}: {len(bundle):,} bytes, {size:,} gzipped")
    assert size < 30_000
