"""Each built-in target has a folder here, with what it makes of each file in specs/.

TOOLBAKE_REFRESH=1 rewrites the expected files.
"""

import json
import os
from pathlib import Path

import pytest

from tests.support.laws import TARGETS, assert_sayable

HERE = Path(__file__).parent
SPECS = {path.stem: path.read_bytes() for path in sorted(HERE.glob("specs/*.yaml"))}


@pytest.fixture(scope="module")
def pkg(build):
    return build(SPECS, TARGETS)


@pytest.mark.parametrize("target", TARGETS)
def test_the_tool_json_is_as_expected(pkg, target):
    for name in SPECS:
        tools = getattr(pkg.targets, target).tools(getattr(pkg, name))
        expected = HERE / target / f"{name}.json"
        if os.environ.get("TOOLBAKE_REFRESH"):
            expected.parent.mkdir(exist_ok=True)
            expected.write_text(json.dumps(tools, indent=1) + "\n")
        assert tools == json.loads(expected.read_bytes())


@pytest.mark.parametrize("target", TARGETS)
def test_each_call_can_be_said_and_comes_back_unchanged(pkg, target):
    calls = json.loads((HERE / "calls.json").read_bytes())
    for name in SPECS:
        for key, tool in getattr(pkg, name).TOOLS.items():
            assert_sayable(tool, getattr(pkg.targets, target), calls[key])
