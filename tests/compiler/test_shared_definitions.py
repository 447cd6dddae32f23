"""Results that lead to many types share one copy of their schemas, and are still checked."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from tests.typescript.both import CONFIG, Both
from toolbake.pipeline import memo
from toolbake.runtime.core.schema_validator import compile_schema

TYPES = 60
GOOD = {"id": "aa", "next": {"id": "bb", "next": {"id": "cc"}}}
BAD = {"id": "aa", "next": {"id": "bb", "next": {"id": "c"}}}


def ring(tools):
    """Each type leads to all the others, and tool `get_N` returns type N."""
    types = {
        f"T{n}": {
            "type": "object",
            "description": f"Type {n}.",
            "properties": {
                "id": {"type": "string", "pattern": "^(.)\\1$"},
                "next": {"$ref": f"#/$defs/T{(n + 1) % TYPES}"},
            },
        }
        for n in range(TYPES)
    }
    types["Alias"] = {"$ref": "#/$defs/T0"}
    results = {f"get_{n}": f"T{n}" for n in range(tools)} | {"by_alias": "Alias"}
    return {
        "$defs": types,
        "tools": {
            name: {"description": "Get.", "returns": {"$ref": f"#/$defs/{result}"}}
            for name, result in results.items()
        },
    }


@pytest.fixture(scope="module")
def pkg(build):
    return build({"s": ring(3)}, ["mcp"], CONFIG)


@pytest.mark.parametrize("name", ["get_2", "by_alias"])
def test_a_result_is_checked(pkg, name):
    def run(value):
        tools = pkg.Toolbox(pkg.s.TOOLS[name].bind(lambda args: value))
        return tools.run([pkg.Call(name, {})])[0]

    assert run(GOOD).value == GOOD
    assert "next.next.id" in str(run(BAD).exception)


def test_an_mcp_client_gets_each_schema_whole(pkg):
    for entry in pkg.targets.mcp.tools(pkg.s):
        assert entry["outputSchema"]["type"] == "object"
        accepts = compile_schema(entry["outputSchema"]).is_valid
        assert accepts(GOOD) and not accepts(BAD)


@pytest.mark.external
def test_typescript_checks_a_result_too(pkg):
    program = f"""
        import {{ s }} from "./web/index.ts";
        const run = (value: any) => s.TOOLS.get_2.bind(() => value).run("{{}}");
        const refused = await run({json.dumps(BAD)}).then(() => false, () => true);
        console.log(JSON.stringify([await run({json.dumps(GOOD)}), refused]));
    """
    both = Both(pkg)
    assert both.run(program) == [GOOD, True]
    assert both.type_errors(program) == ""


def test_each_type_is_stored_once(pkg):
    python = Path(pkg.__path__[0])
    for folder in (python / "_data", python.parent / "web/_data"):
        files = [f for f in folder.rglob("s.*") if "targets" not in f.parts]
        assert sum(file.read_text().count("Type 40.") for file in files) == 1


@pytest.mark.external
@pytest.mark.parametrize(("old", "new"), [("Type 40.", "Reworded."), ("^(.)", "(.)")])
def test_an_edit_gives_what_a_clean_build_does(project, monkeypatch, old, new):
    monkeypatch.setattr(memo, "LARGE_SPEC", 0)
    spec = yaml.safe_dump(ring(3), sort_keys=False)
    for text in (spec, spec.replace(old, new, 1)):
        project.write_specs({"s": text})
        assert project.run("generate").code == 0
    files = project.files()
    assert f'"{new}'.encode() in files["_data/definitions/s.json"]
    for folder in ("generated", ".toolbake_cache"):
        shutil.rmtree(project.root / folder)
    project.run("generate")
    assert project.files() == files
