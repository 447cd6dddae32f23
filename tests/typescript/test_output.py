"""The TypeScript folder as files. These tests need no Node."""

import json
import re

from tests.typescript.both import CONFIG
from tests.typescript.desk import SPECS


def generate(project, config=CONFIG):
    project.configure(["openai_strict"], config)
    assert project.run("generate").code == 0


def test_it_is_written_only_if_asked_for_and_changes_no_python(project):
    project.write_specs(SPECS)
    generate(project, config="")
    python = project.files()
    assert not list(project.root.rglob("*.ts")) and not list(
        project.root.rglob("package.json")
    )
    generate(project)
    assert project.files() == python
    assert json.loads(project.read("web/package.json"))["dependencies"]
    types = project.read("web/toolsets/desk.ts")
    for line in ("id: number;", "note?: string | null;", "/** Change a ticket. */"):
        assert f"  {line}\n" in types

    def records(file, member):
        texts = re.findall(rf"\b{member}: '(.*)'", project.read(f"web/_data/{file}.ts"))
        return [json.loads(re.sub(r"\\(.)", r"\1", text)) for text in texts]

    for file, member, extra in (
        ("tools/desk", "tool", "policy"),
        ("targets/openai_strict/desk", "record", "entry"),
    ):
        pythons = json.loads(project.read(f"generated/_data/{file}.json"))["tools"]
        # Python has a tool's policy in its module, and reads its entry from `schemas/`.
        theirs = [{**record, extra: None} for record in records(file, member)]
        assert theirs == [{**record, extra: None} for record in pythons.values()]
    sent = json.loads(project.read("generated/schemas/openai_strict/desk.json"))
    assert [r["entry"] for r in records("targets/openai_strict/desk", "record")] == sent


def test_check_and_the_manifest_cover_it(project):
    project.write_specs(SPECS)
    generate(project)
    project.write("web/node_modules/a/index.js", "installed")
    assert project.run("check").code == 0
    project.write("web/toolsets/desk.ts", "edited")
    done = project.run("check")
    assert done.code == 1 and "toolsets/desk.ts" in done.out + done.err
    (project.root / "specs/other.yaml").unlink()
    generate(project)
    files = project.files("web")
    assert files["toolsets/desk.ts"] != b"edited" and "node_modules/a/index.js" in files
    assert not any("other" in path for path in files)
