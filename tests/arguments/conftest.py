"""One package for the tests of this folder."""

import pytest

from tests.support import laws

SHOP = """
closed: true
$defs:
  Size: {type: object, properties: {cm: {type: integer}, "a b": {type: boolean}}}
  Filter:
    oneOf:
      - {type: object, required: [op, of], properties: {of: {type: array, items: {$ref: "#/$defs/Filter"}}, op: {const: all}}}
      - {type: object, required: [op, of], properties: {of: {type: array, items: {$ref: "#/$defs/Filter"}}, op: {const: any}}}
      - {type: object, required: [op, n], properties: {op: {const: is}, n: {type: integer}}}
  Nest: {type: array, items: {anyOf: [{type: integer}, {$ref: "#/$defs/Nest"}]}}
defaults: {effect: read}
tools:
  nest:
    description: Nest lists.
    parameters: {properties: {it: {$ref: "#/$defs/Nest"}}}
  find:
    description: Find items.
    parameters:
      required: [word]
      properties:
        word: {type: string}
        note: {type: string}
        limit: {type: integer, maximum: 50}
        stars: {type: integer, minimum: 1, maximum: 5, errorMessage: Give 1 to 5.}
        id: {type: integer}
        price: {type: number}
        level: {enum: [1, 2.5, 9007199254740992]}
        new: {type: boolean}
        since: {type: string, format: date}
        at: {type: string, format: date-time}
        order: {enum: [price, name, US, us]}
        tags: {type: array, items: {type: string}}
        grid: {type: array, items: {type: array, items: {type: integer}}}
        size: {$ref: "#/$defs/Size"}
        sizes: {type: array, items: {$ref: "#/$defs/Size"}}
        stock: {type: object, propertyNames: {maxLength: 3}, additionalProperties: {type: integer}}
        extra: {type: object}
        anything: {}
        owner: {type: [integer, "null"]}
        page: {type: [integer, "null"], default: null}
        either: {anyOf: [{type: integer}, {type: array, items: {type: string}}]}
        text_or_list: {anyOf: [{type: string}, {type: array, items: {type: string}}]}
  filter:
    description: Filter items.
    parameters: {required: [by], properties: {by: {$ref: "#/$defs/Filter"}}}
  user:
    description: Look up a user.
    parameters:
      oneOf:
        - {type: object, required: [id], properties: {id: {type: integer}}}
        - {type: object, required: [email], properties: {email: {type: string, format: email}}}
"""

DESK = """
$defs:
  Label: {type: string, maxLength: 20, enumFrom: labels}
  Line:
    type: object
    required: [text]
    properties:
      text: {type: string}
      author: {type: integer, valueFrom: user}
defaults: {effect: read}
tools:
  open:
    description: Open a ticket.
    examples: [{category: example}]
    parameters:
      required: [tenant, category]
      properties:
        tenant: {type: string, pattern: "^t-", valueFrom: tenant}
        api-version: {type: string, default: v2, hidden: true}
        debug: {type: boolean, hidden: true}
        category: {type: string, enumFrom: categories}
        queue: {type: [integer, "null"], enumFrom: queues}
        labels: {type: array, items: {$ref: "#/$defs/Label"}}
        by_team: {type: object, additionalProperties: {$ref: "#/$defs/Label"}}
        lines: {type: array, items: {$ref: "#/$defs/Line"}}
        target:
          anyOf:
            - {type: string, enumFrom: categories}
            - {type: object, required: [label], properties: {label: {$ref: "#/$defs/Label"}}}
  ping:
    description: Ping.
"""


# One target for each way of writing a call; the slow run takes them all.
FEW = ["openai", "openai_strict", "anthropic_strict", "gemini_openapi", "bedrock"]
ALL = pytest.param(laws.TARGETS, marks=pytest.mark.external, id="all")


@pytest.fixture(scope="session", params=[pytest.param(FEW, id="few"), ALL])
def target_names(request):
    return request.param


@pytest.fixture(scope="session")
def package(build, target_names):
    return build({"shop": SHOP, "desk": DESK}, target_names)


@pytest.fixture(scope="session")
def find(package):
    return package.shop.TOOLS["find"]


@pytest.fixture(scope="session")
def every_target(package, target_names):
    return [getattr(package.targets, name) for name in target_names]


@pytest.fixture(scope="session")
def faults(package):
    """faults(tool, arguments, target name) -> each fault of a refused call, as text."""

    def refused(tool, arguments, target=None, **options):
        on = target and getattr(package.targets, target)
        with pytest.raises(package.InvalidArguments) as raised:
            tool.parse(arguments, on, **options)
        return [str(fault) for fault in raised.value.faults]

    return refused
