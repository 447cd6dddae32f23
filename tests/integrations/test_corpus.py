"""Each library takes the schemas of real tools, plain and strict."""

import asyncio
import sys
from importlib import import_module

import pytest

from tests.integrations.frameworks import FRAMEWORKS
from tests.support.projects import Project
from tests.support.servers import Say, serve
from toolbake.backends.python.naming import toolset_name

pytestmark = pytest.mark.shared

NAME = "corpus_for_integrations"
# Its `const` holds a "$ref" key, which LangChain takes for a reference, and raises.
REF_AS_DATA = "draw_chart"


@pytest.fixture(scope="module")
def toolboxes(shared, tmp_path_factory):
    """A Toolbox for each toolset of the corpus, or for each 128 tools of a larger one."""
    project = Project(tmp_path_factory.mktemp("corpus"))
    project.configure(["openai_chat", "openai_strict", "mcp"], f'output = "{NAME}"')
    for path in sorted((shared / "corpus/tools").glob("*.json")):
        project.run("import", path, "--name", toolset_name(path.stem))
    assert project.run("generate").code == 0
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(project.root)
        pkg = import_module(NAME)
    found = []
    for spec in sorted(project.root.glob("specs/*.yaml")):
        bound = [
            tool.bind(print)
            for tool in import_module(f"{NAME}.{spec.stem}").TOOLS.values()
        ]
        found += [pkg.Toolbox(bound[at : at + 128]) for at in range(0, len(bound), 128)]
    assert sum(len(toolbox.tools) for toolbox in found) > 1300
    return found


@pytest.mark.parametrize("target", ["openai_chat", "openai_strict"])
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_every_tool_reaches_the_wire_with_its_arguments(toolboxes, framework, target):
    name, ask = FRAMEWORKS[framework]
    adapt = getattr(import_module(f"{NAME}.integrations.{framework}"), name)
    target = getattr(sys.modules[NAME].targets, target)

    def outline(tools):
        functions = (tool.get("function", tool) for tool in tools)
        return {
            f["name"]: (
                set(f["parameters"]["properties"]),
                set(f["parameters"].get("required", ())),
            )
            for f in functions
        }

    with serve(lambda seen: Say("Fine.")) as server:
        for toolbox in toolboxes:
            if (framework, target.name) == ("langchain", "openai_chat"):
                toolbox = toolbox.only(*toolbox.tools.keys() - {REF_AS_DATA})
            ask(adapt(toolbox, target), server.url, "openai_chat")
            assert outline(server.seen[-1].body["tools"]) == outline(
                target.tools(toolbox)
            )


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
def test_an_mcp_client_lists_every_tool(toolboxes, mode):
    from mcp import Client

    async def listed(toolbox):
        server = import_module(f"{NAME}.integrations.mcp").server(toolbox)
        async with Client(server, mode=mode) as client:
            tools = (await client.list_tools()).tools
        return [tool.model_dump(by_alias=True, exclude_unset=True) for tool in tools]

    for toolbox in toolboxes:
        assert asyncio.run(listed(toolbox)) == sys.modules[NAME].targets.mcp.tools(
            toolbox
        )
