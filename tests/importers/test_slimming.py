"""The options that make imported tools cost fewer tokens."""

import json
import random

import pytest

from tests.http.conftest import Api
from tests.importers.drawing import drawn
from tests.importers.test_openapi import TEXT, content, posting, ref
from toolbake.importers.slimming import shortened
from toolbake.runtime.toolbox.tokens import estimate_tokens


def closed(**fields):
    return {"type": "object", "additionalProperties": False, "properties": fields}


TYPES = {
    "Leaf": closed(name=TEXT) | {"required": ["name"], "description": "A leaf. Green."},
    "Tree": closed(
        leaf=ref("Leaf"),
        trees={"type": "array", "items": ref("Tree")},
        by_name={"type": "object", "additionalProperties": ref("Leaf")},
        either={"oneOf": [ref("Leaf"), closed(n=TEXT) | {"required": ["n"]}]},
        other=closed(n=TEXT) | {"not": ref("Leaf")},
        joined={"allOf": [{"properties": {"n": TEXT}}], "unevaluatedProperties": False},
    ),
}


@pytest.mark.parametrize("depth", [1, 2, 3])
def test_a_cut_schema_accepts_all_that_the_whole_one_did(importing, depth):
    document = posting(ref("Tree"), **TYPES)
    whole, cut = importing(document), importing(document, "--max-depth", depth)
    spec, draw = whole.spec, random.Random(1)
    calls = [
        drawn(spec["tools"]["t"]["parameters"], spec["$defs"], draw) for _ in range(25)
    ]
    valid = [call for call in calls if whole.accepts("t", call)]
    assert len(valid) > 10 and all(cut.accepts("t", call) for call in valid)
    wrong = [{"leaf": 1}, {"leaf": {"name": 1}}, {"trees": [{"leaf": {"name": 1}}]}]
    verdicts = [cut.accepts("t", {"body": body}) for body in wrong]
    assert verdicts == [depth < 2, depth < 3, True]
    assert ("Green. Keys: name (required)." in cut.text) == (depth > 1)


def test_an_object_with_a_credential_is_not_cut(importing):
    document = posting({})
    form = content(closed(api_key=TEXT), "application/x-www-form-urlencoded")
    document["paths"]["/"]["post"]["requestBody"] = form
    assert "valueFrom: api_key" in importing(document, "--max-depth", 1).text


def test_descriptions_and_returns(importing):
    document = posting(ref("Leaf"), **TYPES)
    operation = document["paths"]["/"]["post"]
    operation |= {"summary": "Add it. Now.", "responses": {"200": content(ref("Tree"))}}
    got = importing(document, "--max-description", 10, "--no-returns")
    assert got.spec["$defs"].keys() == {"Leaf"} and "returns" not in got.tools["t"]
    assert got.spec["$defs"]["Leaf"]["description"] == "A leaf."
    bare = importing(document, "--max-description", 0)
    assert bare.tools["t"]["description"] == "Add it." and "A leaf" not in bare.text


@pytest.mark.parametrize(
    "text, kept",
    [
        ("Short.", "Short."),
        ("One. Two. Three is longer.", "One. Two."),
        ("A size, e.g. 3 or more of them.", "A size, e.g. 3..."),
        ("Heading\n\nAnd more words here", "Heading"),
        ("天气。" + "雨" * 20, "天气。"),
        ("x" * 30, "x" * 14 + "..."),
    ],
)
def test_a_description_is_cut_at_a_sentence_or_a_word(text, kept):
    assert shortened(text, 17) == kept


@pytest.mark.shared
def test_kubernetes_deployments_fit_in_ten_thousand_tokens(importing, shared, build):
    got = importing(
        str(shared / "corpus/apis/kubernetes-apps.json"),
        *("--tool", "*Deployment*", "--max-depth", 3, "--max-description", 50),
        "--no-returns",
    )
    targets = ["openai", "openai_strict", "anthropic", "gemini", "mcp"]
    package = build({"api": got.text}, targets)
    assert len(got.tools) == 17
    for name in targets:
        sent = getattr(package.targets, name).tools(package.api)
        assert estimate_tokens(json.dumps(sent, separators=(",", ":"))) < 10_000, name

    labels = {"app": "web"}
    pod = {
        "containers": [
            {"name": "web", "image": "nginx", "ports": [{"containerPort": 80}]}
        ]
    }
    template = {"metadata": {"labels": labels}, "spec": pod}
    spec = {"replicas": 2, "selector": {"matchLabels": labels}, "template": template}
    body = {"metadata": {"name": "web"}, "spec": spec}
    api, create = Api(package, "httpx", False), "createAppsV1NamespacedDeployment"
    request = api.request(create, {"namespace": "shop", "body": body})
    assert request.url.path.endswith("/namespaces/shop/deployments")
    assert json.loads(request.content) == body
    wrong = body | {"spec": spec | {"replicas": "two"}}
    assert api.call(create, {"namespace": "shop", "body": wrong}).status == "invalid"
