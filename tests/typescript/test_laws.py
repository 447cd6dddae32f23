"""Guarded, Whole and Apart in TypeScript. The tests themselves are in laws.test.ts."""

import shutil

import pytest

from tests.typescript.both import HERE

pytestmark = pytest.mark.external

REFUND = """
  refund:
    description: Refund an order.
    approval: true
    parameters:
      required: [order, tenant]
      properties:
        order: {type: integer}
        amount: {type: integer, default: 10}
        tenant: {type: string, valueFrom: tenant}
        version: {type: string, default: v1-hidden, hidden: true}
"""
SHOP = """
closed: true
defaults: {repair: true}
$defs:
  Filter:
    type: object
    properties:
      folder: {type: integer}
      limit: {type: integer}
      rows:
        type: array
        uniqueItems: true
        items: {type: object, properties: {n: {type: integer}, m: {type: integer}}}
      who:
        oneOf:
          - {type: object, required: [id], properties: {id: {type: integer}}}
          - {type: object, required: [email], properties: {email: {type: string, minLength: 1}}}
  Cards:
    type: object
    properties: {cards: {type: object, additionalProperties: {type: integer}}}
tools:
  purge: {description: Delete everything., effect: destructive}
  pay:
    description: Pay someone.
    effect: destructive
    parameters:
      properties:
        amount: {type: number, default: 500}
        to: {type: string, default: bank}
        tenant: {type: string, valueFrom: tenant}
    approval:
      when:
        anyOf:
          - properties: {amount: {exclusiveMinimum: 100}}
          - properties: {to: {pattern: '(?i)^cash'}}
          - properties: {tenant: {const: trial}}
  drop:
    description: Drop a table.
    effect: destructive
    parameters: {properties: {name: {type: string}}}
  find:
    description: Find mail.
    effect: read
    parameters: {$ref: "#/$defs/Filter"}
    returns: {type: array, items: {type: integer}}
  archive: {description: Archive mail., parameters: {$ref: "#/$defs/Filter"}}
  reindex: {description: Index mail., effect: idempotent, parameters: {$ref: "#/$defs/Filter"}}
  wipe: {description: Delete mail., effect: destructive, parameters: {$ref: "#/$defs/Filter"}}
  users: {description: List users., keep: [id, owner.name]}
  exact: {description: List cards., returns: {$ref: "#/$defs/Cards"}}
  lax: {description: List cards., returns: {$ref: "#/$defs/Cards"}, check_returns: warn}
  lookup:
    description: Look something up.
    parameters:
      required: [tenant, key]
      properties:
        tenant: {type: string, valueFrom: tenant}
        key: {type: string, valueFrom: key}
        queue: {type: string, enumFrom: queues}
"""


def test_the_laws(both):
    changed = "tools:" + REFUND.replace("default: 10", "default: 100")
    specs = {"shop": SHOP + REFUND, "changed": changed}
    project = both(specs, ["openai", "openai_strict", "mcp"])
    shutil.copy(HERE / "laws.test.ts", project.root)
    flag = "--disallow-code-generation-from-strings"
    done = project.command("node", flag, "laws.test.ts")
    assert done.returncode == 0, done.stdout + done.stderr
