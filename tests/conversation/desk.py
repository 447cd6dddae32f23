"""A help desk, for the tests of approval, typed answers, events and switching."""

from tests.support.servers import API_OF_WIRE
from tests.support.servers.script import check

SPEC = """
closed: true
tools:
  orders.find:
    description: Find an order.
    effect: read
    parameters:
      required: [id]
      properties:
        id: {type: integer}
        note: {type: [string, "null"]}
        labels: {type: object, additionalProperties: {type: string}}
  note:
    description: Write a note.
    effect: write
    repair: true
    parameters: {required: [text], properties: {text: {type: string}}}
  refund:
    description: Refund a sum.
    effect: destructive
    parameters:
      required: [cents]
      properties: {cents: {type: integer}, why: {type: string}}
  notify:
    description: Tell the customer.
    effect: write
    after: [refund]
    parameters: {type: object}
  photo:
    description: Show the item.
    effect: read
    parameters: {type: object}
  verdict:
    description: Give the final answer.
    parameters:
      required: [solved]
      properties: {solved: {type: boolean}, summary: {type: string}}
  balance:
    description: Read the tenant's balance.
    effect: read
    approval: true
    parameters:
      required: [tenant, account]
      properties:
        tenant: {type: string, valueFrom: tenant}
        account: {type: string, enumFrom: accounts}
"""
WIRES = [
    "openai_strict",
    "openai_chat",
    "anthropic",
    "gemini",
    "gemini_interactions",
    "bedrock",
    "mistral",
    "cohere",
]
TARGETS = [*WIRES, "ollama", "deepseek", "moonshot"]
PNG = b"\x89PNG\xff\xfe\xfb"


class Desk:
    """The built package, and a Toolbox whose handlers note their calls in `ran`."""

    def __init__(self, pkg):
        self.pkg, self.tools, self.ran = pkg, pkg.desk.TOOLS, []
        self.verdict = self.tools["verdict"]
        self.toolbox = self.toolbox_with()

    def toolbox_with(self, *bound, without=(), **options):
        """`bound` takes the place of the tools named in `without`."""
        names = [n for n in self.tools if n not in ("verdict", "balance", *without)]
        return self.pkg.Toolbox(*map(self.recording, names), *bound, **options)

    def recording(self, name, **options):
        def handler(args):
            self.ran.append((name, self.tools[name].dump(args)))
            return self.pkg.Image(PNG) if name == "photo" else {"done": name}

        return self.tools[name].bind(handler, **options)

    def target(self, name):
        return getattr(self.pkg.targets, name)

    def call(self, name, /, **arguments):
        return self.pkg.Call(name, arguments)

    def chat(self, name, prompt="Help.", **options):
        return self.pkg.Conversation(self.target(name), self.toolbox, prompt, **options)

    def reload(self, chat, **options):
        return self.pkg.Conversation.load(
            chat.target, self.toolbox, chat.save(), **options
        )

    def model(self, name, *script, **options):
        """A scripted model that also holds each request to the provider's rules."""

        def checked(turn):
            def say(request):
                accepted(name, request.body)
                return turn

            return say

        turns = map(checked, script)
        return self.pkg.testing.Model(
            self.target(name), self.pkg.desk, turns, **options
        )


def accepted(target, request):
    """The request as the loopback server reads it; raises if it would be refused."""
    wire = target.removesuffix("_strict")
    body = {**request, "model": request.get("model", wire)}
    if wire == "gemini":  # the SDK moves these out of `config`
        config = request.get("config", {})
        body = {"contents": request["contents"], "tools": config.get("tools", [])}
    seen = API_OF_WIRE[wire].read(body)
    check(seen, {})
    return seen
