import pytest

from tests.support.projects import REPOSITORY

SPECS = REPOSITORY / "specs"
EXAMPLES = ["weather", "database", "files", "web"]
FORGE = """
description: A code forge.
prefix: forge_
tools:
  listHTTPHooks: {description: Show the webhooks.}
  delete_branch: {description: Drop one line of work.}
  create_branch: {description: Begin a line of work.}
  fork: {description: Copy a repository., title: Duplicate}
  merge:
    description: Join two histories.
    parameters:
      properties:
        options:
          properties:
            strategy: {enum: [squash, rebase], description: How commits are combined.}
"""
TRAVEL = """
keywords: [票]
tools:
  trains: {description: 查询两个城市之间的火车班次。}
  hotels: {description: 预订酒店房间。}
  cafes: {description: Trouver un café à proximité.}
  taxis: {description: 택시를 호출합니다.}
  museums: {description: Расписание музеев.}
"""


@pytest.fixture(scope="session")
def package(build):
    specs = {path.stem: path.read_text("utf-8") for path in SPECS.glob("*.yaml")}
    specs |= {"forge": FORGE, "travel": TRAVEL}
    return build(specs, targets=["openai", "openai_strict"])


@pytest.fixture
def toolbox(package):
    """A Toolbox of the named toolsets (by default the examples) that echoes arguments."""

    def make(*names, **options):
        toolsets = [getattr(package, name) for name in names or EXAMPLES]
        tools = [tool for toolset in toolsets for tool in toolset.TOOLS.values()]
        return package.Toolbox(*(tool.bind(repr) for tool in tools), **options)

    return make
