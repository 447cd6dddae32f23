"""A target's config sets how much the strict tools of one request may hold."""

import pytest

from tests.typescript.both import CONFIG, Both

TABLE = "[tool.toolbake.target.anthropic_strict]\n"
RAISED = """
[tool.toolbake.target.more]
wire = "anthropic_strict"
max_strict_tools = 30

[tool.toolbake.target.newest]
wire = "anthropic_strict"
max_strict_tools = 30
max_optional_parameters = false
max_union_parameters = false
"""


def spec(prefix, count):
    parameters = {"properties": {"a": {"type": "string"}}}
    tool = {"description": "A tool.", "parameters": parameters}
    return {"tools": {f"{prefix}{number}": tool for number in range(count)}}


@pytest.fixture(scope="module")
def pkg(build):
    specs = {"many": spec("m", 32), "one": spec("o", 1)}
    return build(specs, ["anthropic_strict", "more", "newest"], RAISED + CONFIG)


@pytest.mark.parametrize(
    ("target", "strict"), [("anthropic_strict", 20), ("more", 24), ("newest", 30)]
)
def test_tools_are_strict_up_to_the_targets_own_limits(pkg, target, strict):
    tools = getattr(pkg.targets, target).tools(pkg.many)
    assert sum("strict" in tool for tool in tools) == strict


def test_a_request_is_held_to_them(pkg):
    with pytest.raises(ValueError, match=r"newest: 31 strict tools \(at most 30\);"):
        pkg.targets.newest.tools(pkg.many, pkg.one)


@pytest.mark.external
def test_so_it_is_in_typescript(pkg):
    program = """
        import { many, one, targets } from "./web/index.ts";
        targets.newest.tools(many);
        try { targets.newest.tools(many, one); }
        catch (error) { console.log(JSON.stringify(error.message)); }
    """
    assert "newest: 31 strict tools (at most 30);" in Both(pkg).run(program)


@pytest.mark.parametrize("value", ["-1", "true", "2.5", '"256"', "inf", "nan", "[1]"])
def test_a_bad_value_has_its_line_and_a_fix(project, value):
    project.configure(["anthropic_strict"], f"{TABLE}max_strict_tools = {value}")
    done = project.run("generate")
    assert done.code and "pyproject.toml:4:1: error[bad-config]" in done.err
    assert "write max_strict_tools = 256" in done.err


def test_a_dialect_without_the_limit_refuses_the_key(project):
    table = TABLE.replace("_strict", "")
    project.configure(["anthropic"], f"{table}max_strict_tools = 256")
    project.write_specs({"one": spec("o", 1)})
    done = project.run("generate")
    assert done.code and "pyproject.toml:4:1: error[bad-config]" in done.err
    assert "it is for anthropic_strict" in done.err
