"""The tools that conversations are held about, built once for all of these tests."""

import json
import re

from tests.support.servers import Say, clients

SPEC = """
closed: true
tools:
  get_weather:
    description: Get the weather in a city.
    effect: read
    parameters:
      type: object
      required: [city_name]
      properties:
        city_name: {type: string}
        days: {type: integer}
  maps.draw:
    description: Draw a map.
    effect: read
    parameters: {type: object}
  pay:
    description: Pay a sum.
    effect: write
    parameters: {type: object, properties: {sum: {type: integer}}}
"""
TARGETS = [*clients.SDK_WIRES, "openai_strict", "ollama", "deepseek", "moonshot", "mcp"]
CONFIG = """
[tool.toolbake.target.gateway]
wire = "openai_chat"
dialect = "openai_chat"
model = "house-model"
"""


def weather(*cities, **more):
    return Say(calls=[("get_weather", {"city_name": city}) for city in cities], **more)


class Sample:
    """A built package, and a Toolbox whose handlers note in `ran` what they were given."""

    def __init__(self, pkg):
        self.pkg = pkg
        self.ran = []
        self.toolbox = self.toolbox_with()

    def toolbox_with(self, pay=None):
        tools = self.pkg.sample.TOOLS
        return self.pkg.Toolbox(
            tools["get_weather"].bind(self._get_weather),
            tools["maps.draw"].bind(lambda args: self.pkg.Image(b"\x89PNG\xff")),
            tools["pay"].bind(pay or self._pay),
        )

    def target(self, name):
        return getattr(self.pkg.targets, name)

    def name_on(self, target, name):
        """A tool's name as the target's model sees it."""
        listed = json.dumps(self.target(target).tools(self.pkg.sample.TOOLS[name]))
        return re.search(r'"name": "(.*?)"', listed)[1]

    def chat(self, name, prompt="How warm is it?", **options):
        return self.pkg.Conversation(self.target(name), self.toolbox, prompt, **options)

    def load(self, name, saved, **options):
        return self.pkg.Conversation.load(
            self.target(name), self.toolbox, saved, **options
        )

    def _get_weather(self, args):
        self.ran.append(args.city_name)
        if args.city_name == "Atlantis":
            raise self.pkg.ToolError("No station there.")
        return {"city_name": args.city_name, "temperature": 21}

    def _pay(self, args):
        self.ran.append(args.sum)
        return "paid"
