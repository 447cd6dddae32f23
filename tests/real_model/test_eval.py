"""`toolbake eval` tells true descriptions from misleading ones. Run this with run.sh.

So small a model tests the command. It does not judge descriptions for larger ones.
"""

import json
import os
import subprocess

import pytest

pytestmark = pytest.mark.real_model

# The names say little, as in many real APIs, so the descriptions must do the work.
SPEC = """
defaults: {{effect: read}}
tools:
  order_info:
    description: {}
    parameters: &order {{required: [order], properties: {{order: {{type: integer}}}}}}
  order_data:
    description: {}
    parameters: *order
cases:
  - {{prompt: "Where is the parcel of order 17?", tool: order_info, arguments: {{order: 17}}}}
  - {{prompt: "When will order 204 be delivered?", tool: order_info, arguments: {{order: 204}}}}
  - {{prompt: "Track the shipment of order 9.", tool: order_info, arguments: {{order: 9}}}}
  - {{prompt: "Has order 55 been shipped yet?", tool: order_info, arguments: {{order: 55}}}}
  - {{prompt: "What is the delivery status of order 73?", tool: order_info, arguments: {{order: 73}}}}
  - {{prompt: "Show the invoice of order 31.", tool: order_data, arguments: {{order: 31}}}}
  - {{prompt: "How much tax did I pay on order 8?", tool: order_data, arguments: {{order: 8}}}}
  - {{prompt: "What was the total price of order 412?", tool: order_data, arguments: {{order: 412}}}}
  - {{prompt: "I need the bill for order 66.", tool: order_data, arguments: {{order: 66}}}}
  - {{prompt: "What amount was I charged for order 20?", tool: order_data, arguments: {{order: 20}}}}
"""
SHIPPING = "Track the shipment of an order, with its delivery status and date."
INVOICE = "Get the invoice of an order, with its total price and tax."


def test_true_descriptions_beat_misleading_ones(project):
    url = os.environ["TOOLBAKE_EVAL_MODEL_URL"]
    target = (
        f"[tool.toolbake.target.llama_cpp]\nbase_url = '{url}/v1'\nmodel = 'granite'"
    )
    project.configure(["llama_cpp"], target)
    project.write_specs({"shop": SPEC.format(INVOICE, SHIPPING)})
    git = "git", "-c", "user.name=test", "-c", "user.email=test@example.com"
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "Mislead"]):
        subprocess.run([*git, *words], check=True)
    project.write_specs({"shop": SPEC.format(SHIPPING, INVOICE)})

    words = "--against", "HEAD", "--threshold", "0.7", "--json", "eval.json"
    slowly = "--concurrency", "1", "--timeout", "600"
    ran = project.run("eval", "llama_cpp", *words, *slowly)
    print(ran.out)
    assert ran.code == 0, ran.err
    against = json.loads(project.read("eval.json"))["against"]
    assert against["better"] > against["worse"] and not against["could_be_chance"]
    assert against["rates"]["passed"]["count"] <= 3

    again = project.run("eval", "llama_cpp", *words)
    assert "0 requests" in again.out and again.code == 0
