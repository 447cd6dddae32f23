"""The TypeScript folder is kept as the Python one is. What it holds is tested elsewhere."""

import pytest

SPEC = "tools: {find: {description: Finds.}}"


def configure(project, output="web/tools"):
    project.configure(["openai"], f'[tool.toolbake.typescript]\noutput = "{output}"')


def test_it_is_written_checked_and_cleared_of_orphans(project):
    project.configure(["openai"])
    project.write_specs({"a": SPEC})
    project.run("generate")
    python = project.files()
    configure(project)
    project.write("web/tools/node_modules/x/index.js", "theirs")
    assert "web/tools/index.ts: error[stale-output]" in project.run("check").err
    assert project.run("generate").code == 0
    assert project.files() == python
    before = project.files("web/tools")

    project.write_specs({"b": SPEC.replace("find", "list")})
    project.run("generate")
    assert project.files("web/tools").keys() > before.keys()
    (project.root / "specs/b.yaml").unlink()
    project.run("generate")
    assert project.files("web/tools") == before

    project.write("web/tools/index.ts", "edited")
    assert project.run("check").code == 1
    project.run("generate")
    assert project.files("web/tools") == before
    assert project.run("check").out == "generated, web/tools: up to date\n"


def test_a_file_of_the_users_stops_both_folders(project):
    configure(project)
    project.write_specs({"a": SPEC})
    project.write("web/tools/package.json", "{}")
    assert "web/tools/package.json: error[not-ours]" in project.run("generate").err
    assert not project.files()
    assert project.files("web/tools") == {"package.json": b"{}"}


@pytest.mark.parametrize("output", [".", "generated", "generated/ts", "specs/ts"])
def test_it_may_not_overlap_another_folder(project, output):
    configure(project, output)
    assert "overlaps" in project.run("generate").err
