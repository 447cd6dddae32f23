"""mypy --strict takes the generated code and its stubs, and finds the faults in a user's own."""

import re
import subprocess
import sys

import pytest

from tests.compiler.test_models import COMMON, ODD_NAMES, PEOPLE, SHOP
from tests.support.random_schemas import drawn_tools

pytestmark = pytest.mark.external
WEATHER = """
tools:
  get: {parameters: {properties: {city: {type: string}}}, returns: {type: integer}}
  weather: {}
"""
REAL = """
$defs: {Order: {type: object, properties: {total: {type: integer}}}}
tools:
  plan:
    parameters:
      required: [order]
      properties:
        day: {type: string, format: date, default: "2026-01-02"}
        order: {$ref: "#/$defs/Order"}
    returns: {$ref: "#/$defs/Order"}
"""
REAL_CONFIG = """
[tool.toolbake.python]
formats = true
types = { "real.Order" = "domain:Order" }
"""
DOMAIN = "import dataclasses\n@dataclasses.dataclass\nclass Order:\n    total: int\n"
USERS_CODE = """
from generated import Toolbox, weather

class Good(weather.Handlers):
    async def get(self, args: weather.GetArgs) -> int:
        return len(args.city or "")
    def weather(self, args: object) -> None: ...

class Missing:
    def get(self, args: weather.GetArgs) -> int:
        return len(args.town)  # attr-defined

class Wrong(Good):
    async def get(self, args: weather.GetArgs) -> str:  # override
        return args.city  # return-value

class Partial(weather.Handlers):
    def get(self, args: weather.GetArgs) -> int:
        return 1

Toolbox(weather.bind(Good()))
weather.bind(Missing())  # arg-type
Partial()  # abstract
weather.TOOLS["get"].parse({}).town  # attr-defined
weather.TOOLS["get"].bind(repr)  # arg-type
weather.TOOLS[input()].bind(repr)
weather.Toolset  # attr-defined
weather.bind(Good(), check={"get": lambda args: args.city})
weather.bind(Good(), check={"got": print})  # arg-type

from generated import real, drawn
import datetime, domain

plan = real.TOOLS["plan"].parse({})
day: datetime.date = plan.day
text: str = plan.day  # assignment
order: domain.Order = plan.order
plan.order.totl  # attr-defined
real.PlanArgs(day=day, order=domain.Order(total=1))
drawn.Tool0Args.model_validate({})
drawn.Tool0Nobody  # attr-defined
"""


def tool(*command):
    return subprocess.run(
        [sys.executable, "-m", *command], capture_output=True, text=True
    )


def test_mypy_finds_just_the_users_faults(project):
    drawn = {
        name: {"parameters": s, "returns": s}
        for name, (s, _) in drawn_tools(1, 100).items()
    }
    names = {"parameters": {"properties": dict.fromkeys(ODD_NAMES, {"type": "string"})}}
    specs = {
        "weather": WEATHER,
        "shop": SHOP,
        "real": REAL,
        "people": PEOPLE,
        "odd": {
            "tools": dict.fromkeys(
                ("object", "list", "class", "ObjectArgs", "bind"), names
            )
        },
        "drawn": {"tools": drawn},
    }
    project.configure(["openai"], REAL_CONFIG)
    project.write("domain.py", DOMAIN)
    project.write_specs({**specs, "common": COMMON})
    assert project.run("generate").code == 0
    project.write("code/faults.py", USERS_CODE)
    for name in specs:
        project.write(f"code/{name}_stub.py", project.run("stub", name).out)

    out = tool("mypy", "--strict", "generated", "code").stdout
    found = re.findall(r"(?m)^(\S+):(\d+): error: .*\[([\w-]+)\]$", out)
    lines = enumerate(USERS_CODE.split("\n"), 1)
    assert list(dict.fromkeys(found)) == [
        ("code/faults.py", str(n), line.split("# ")[1])
        for n, line in lines
        if "#" in line
    ], out
    formatting = tool(
        "black", "--diff", "--quiet", "--target-version", "py311", "generated"
    )
    assert (formatting.returncode, formatting.stdout) == (0, "")
