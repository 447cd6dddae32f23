"""The tools that are evaluated, and stand-in models."""

import json

from tests.support.servers import Say

SHOP = """
tools:
  refund:
    description: Give the money for an order back.
    aliases: [pay_back]
    parameters:
      required: [order]
      properties:
        order: {type: integer, minimum: 1}
        speed: {enum: [slow, fast], default: slow}
        note: {type: [string, "null"]}
        labels: {type: object, additionalProperties: {type: string}}
        items:
          type: array
          items: {required: [sku], properties: {sku: {type: string}, count: {type: integer}}}
  cancel:
    description: Stop an order that has not been shipped.
    effect: destructive
    parameters: {required: [order], properties: {order: {type: integer}}}
  track:
    description: Find where a parcel is.
    effect: read
    repair: true
    parameters: {required: [order], properties: {order: {type: integer}}}
    returns: {required: [city, day], properties: {city: {type: string}, day: {type: integer}}}
"""
REFUND = {"prompt": "Refund order 7.", "tool": "refund", "arguments": {"order": 7}}
TRACK = {"prompt": "Where is parcel 3?", "tool": "track", "arguments": {"order": 3}}
CHAT = {"prompt": "Good morning.", "tool": None}


def call(name, /, **arguments):
    return Say(calls=[(name, arguments)])


def asked(seen, prompt):
    return json.dumps(prompt)[1:-1] in json.dumps(seen.body)


def by_prompt(answers):
    """A model that gives the answer to whichever prompt is in the request, or raises it."""

    def model(seen):
        [answer] = (said for prompt, said in answers.items() if asked(seen, prompt))
        if isinstance(answer, Exception):
            raise answer
        return answer

    return model


RIGHT = {
    REFUND["prompt"]: call("refund", order=7),
    TRACK["prompt"]: call("track", order=3),
    CHAT["prompt"]: Say("Hello."),
}
