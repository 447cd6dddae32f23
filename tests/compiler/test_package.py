"""What a generated package holds and loads: its wires, a shared runtime, a large toolset's types."""

import pickle
import shutil
import subprocess
import sys
import typing

import pytest

from tests.support.projects import Project

SPEC = "tools: {%s: {parameters: {properties: {n: {type: integer}}}}}"


def python(folder, code):
    command = [sys.executable, "-c", code]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def generate(folder, name, targets, more=""):
    project = Project(folder / name)
    project.configure(targets, f'output = "generated"\n{more}')
    project.write_specs({"tools": SPEC % f"{name}_tool"})
    assert project.run("generate").code == 0
    return project


@pytest.fixture(scope="module")
def monorepo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("monorepo")
    sharing = '[tool.toolbake.python]\nruntime = "billing.generated"'
    generate(folder, "billing", ["anthropic", "mistral"])
    generate(folder, "desk", ["anthropic"], sharing)
    generate(folder, "maps", ["gemini"], sharing)
    return folder


def test_a_project_carries_only_the_wires_of_its_targets(monorepo):
    wires = {
        p.stem for p in monorepo.glob("billing/generated/_runtime/agent/wires/*.py")
    }
    assert {"anthropic", "chat"} <= wires
    assert not wires & {"bedrock", "cohere", "gemini", "gemini_interactions", "openai"}
    assert not (monorepo / "desk/generated/_runtime").exists()


def test_two_packages_share_one_runtime(monorepo):
    code = """
import billing.generated as billing, desk.generated as desk
from desk.generated.stores import Memory
assert desk.ToolError is billing.ToolError and Memory is billing.stores.Memory
def refuse(args): raise desk.ToolError("no such luck")
box = billing.Toolbox([
    billing.tools.TOOLS["billing_tool"].bind(lambda args: args.n),
    desk.tools.TOOLS["desk_tool"].bind(refuse),
])
print([tool["name"] for tool in desk.targets.anthropic.tools(box)])
print(['no such luck' in r.content for r in box.run([desk.Call("billing_tool", {"n": 1}), desk.Call("desk_tool")])])
billing.targets.mistral.tools(box)
"""
    done = python(monorepo, code)
    assert (
        done.stdout == "['billing_tool', 'desk_tool', 'read_result']\n[False, True]\n"
    ), done.stderr
    assert (
        'desk.generated.tools was generated without the target "mistral"' in done.stderr
    )


def test_a_shared_runtime_must_have_the_wires_and_the_version(monorepo):
    assert 'has the target "gemini"' in python(monorepo, "import maps.generated").stderr
    code = "import billing.generated._runtime as r; r.__version__ += '1'; import desk.generated"
    assert "in both projects, with the same toolbake" in python(monorepo, code).stderr


def test_a_missing_library_fails_the_import_with_the_remedy(monorepo):
    code = "import sys; sys.modules['jsonschema_rs'] = None; import billing.generated.tools"
    assert '"jsonschema-rs>=' in python(monorepo, code).stderr


@pytest.mark.parametrize("left_out", ["*.json", "schemas"])
def test_missing_json_fails_the_import_with_the_remedy(monorepo, tmp_path, left_out):
    no_json = shutil.ignore_patterns(left_out)
    shutil.copytree(
        monorepo / "billing/generated", tmp_path / "generated", ignore=no_json
    )
    assert (
        "tool.setuptools.package-data"
        in python(tmp_path, "import generated.tools").stderr
    )


def test_a_request_is_read_from_the_file_that_is_reviewed(tmp_path):
    project = generate(tmp_path, "desk", ["gemini"])
    record = project.read("generated/_data/targets/gemini/tools.json")
    assert "desk_tool" in record and "integer" not in record
    path = "generated/schemas/gemini/tools.json"
    project.write(path, project.read(path).replace('"integer"', '"reviewed"'))
    code = "from generated import targets, tools; print(targets.gemini.tools(tools))"
    assert "'reviewed'" in python(project.root, code).stdout


@pytest.fixture(scope="module")
def large(build):
    def ref(name):
        return {
            "$ref": f"common.yaml#/$defs/{name}" if name == "Id" else f"#/$defs/{name}"
        }

    def record(**properties):
        return {"type": "object", "properties": properties}

    defs = {
        "User": record(id=ref("Id"), team=ref("Team")),
        "Team": record(lead=ref("User")),
    }
    tools = {
        f"t{n}": {
            "parameters": record(page=record(size={"type": "integer"})),
            "returns": record(user=ref("User")),
        }
        for n in range(70)
    }
    common = {"$defs": {"Id": {"type": "integer"}}}
    return build({"api": {"$defs": defs, "tools": tools}, "common": common})


def test_a_large_toolset_builds_only_the_classes_that_a_call_needs(large):
    def classes():
        base = sys.modules[f"{large.__name__}._runtime.core.model"].OpenModel
        return {cls.__name__ for cls in base.__subclasses__()} - {"AliasedModel"}

    tool = large.api.TOOLS["t7"]
    assert classes() == set()
    assert tool.parse({"page": {"size": 2}}).page.size == 2
    assert "T7Args" in classes() and "User" not in classes()
    assert len(classes()) < 70


def test_a_large_toolset_has_the_names_that_a_small_one_has(large):
    api = large.api
    assert {"T7ArgsPage", "User", "Id", "Handlers", "TOOLS", "bind"} <= set(dir(api))
    assert typing.get_type_hints(api.Handlers.t3)["args"] is api.T3Args
    user = api.User(id=1, team=api.Team(lead=api.User()))
    assert pickle.loads(pickle.dumps(user)) == user
    methods = {key: lambda self, args: api.T0Result(user=user) for key in api.TOOLS}
    box = large.Toolbox(api.bind(type("Api", (api.Handlers,), methods)()))
    assert (
        box.run([large.Call("t0")])[0].content == '{"user":{"id":1,"team":{"lead":{}}}}'
    )
    with pytest.raises(AttributeError):
        api.Nobody  # noqa: B018
