"""The package that is made from the whole corpus: its code, its size, and the SDKs' own checks."""

import copy
import json
import subprocess
import sys

import pytest
from pydantic import TypeAdapter

from benchmarks.sizes import sizes
from tests.support.laws import TARGETS, dropped_by_mcp_clients
from toolbake.backends.envelopes import tokens as entry_tokens

pytestmark = pytest.mark.shared


def entries(corpus, target):
    files = sorted((corpus.root / "generated/schemas" / target).iterdir())
    listed = [entry for path in files for entry in json.loads(path.read_bytes())]
    flat = [
        one for entry in listed for one in entry.get("functionDeclarations", [entry])
    ]
    assert len(flat) > 1300
    return flat


@pytest.mark.parametrize(
    "command",
    [
        "mypy --strict generated",
        "black --check --fast --target-version py311 generated",
        "ruff check --isolated --select E9,F generated",
    ],
)
def test_the_code_passes(corpus, command):
    done = subprocess.run(
        [sys.executable, "-m", *command.split()],
        cwd=corpus.root,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_plain_schemas_are_no_larger_than_their_sources(corpus, shared):
    measured = sizes(corpus.root, shared / "corpus/tools")
    assert 0 < max(measured["openai"], measured["anthropic"]) <= measured["sources"]


@pytest.mark.parametrize(
    "target", ["openai", "openai_strict", "openai_chat", "openai_chat_strict"]
)
def test_openais_sdk_takes_it(corpus, target):
    from openai.lib._pydantic import _ensure_strict_json_schema
    from openai.types.chat import ChatCompletionFunctionToolParam
    from openai.types.responses import FunctionToolParam

    envelope = TypeAdapter(
        ChatCompletionFunctionToolParam if "chat" in target else FunctionToolParam
    )
    for entry in entries(corpus, target):
        envelope.validate_python(entry, extra="forbid")
        function = entry.get("function", entry)
        if function.get("strict"):
            made = copy.deepcopy(function["parameters"])
            assert (
                _ensure_strict_json_schema(made, path=(), root=made)
                == function["parameters"]
            )


@pytest.mark.parametrize(
    "target", ["openai", "openai_strict", "anthropic_strict", "xai"]
)
def test_it_is_valid_json_schema_with_patterns_that_python_compiles(corpus, target):
    from jsonschema import Draft202012Validator

    for entry in entries(corpus, target):
        function = entry.get("function", entry)
        Draft202012Validator.check_schema(
            function.get("parameters") or entry["input_schema"]
        )


@pytest.mark.parametrize("target", ["anthropic", "anthropic_strict"])
def test_anthropics_sdk_takes_it(corpus, target):
    from anthropic.types import ToolParam
    from anthropic.types.tool_param import InputSchemaTyped

    envelope, root = TypeAdapter(ToolParam), TypeAdapter(InputSchemaTyped)
    for entry in entries(corpus, target):
        assert envelope.validate_python(entry).keys() == entry.keys()
        root.validate_python(entry["input_schema"])


@pytest.mark.parametrize("target", ["gemini", "gemini_openapi"])
def test_googles_sdk_and_protos_take_it(corpus, target):
    from google.ai.generativelanguage_v1beta import FunctionDeclaration
    from google.genai import types
    from google.protobuf.json_format import ParseDict

    for entry in entries(corpus, target):
        types.FunctionDeclaration.model_validate(entry)
        ParseDict(entry, FunctionDeclaration.pb()())


def test_botocore_takes_it(corpus):
    from botocore.loaders import Loader
    from botocore.model import ServiceModel
    from botocore.validate import ParamValidator

    service = ServiceModel(Loader().load_service_model("bedrock-runtime", "service-2"))
    config = {"tools": entries(corpus, "bedrock")}
    report = ParamValidator().validate(config, service.shape_for("ToolConfiguration"))
    assert not report.has_errors(), report.generate_report()


def test_both_eras_of_mcp_take_it(corpus):
    from mcp_types import _v2025_11_25, _v2026_07_28

    for entry in entries(corpus, "mcp"):
        _v2025_11_25.Tool.model_validate(entry)
        _v2026_07_28.Tool.model_validate(entry)
    from mcp.shared.tool_name_validation import validate_tool_name

    assert all(
        validate_tool_name(entry["name"]).is_valid for entry in entries(corpus, "mcp")
    )


def test_no_mcp_client_drops_a_tool(corpus):
    assert not [r for e in entries(corpus, "mcp") for r in dropped_by_mcp_clients(e)]


def test_mistrals_validator_takes_it(corpus):
    from mistral_common.protocol.instruct.tool_calls import Tool
    from mistral_common.protocol.instruct.validator import MistralRequestValidator
    from mistralai.client import models

    for entry in entries(corpus, "mistral"):
        models.Tool.model_validate(entry)
        MistralRequestValidator()._validate_tools([Tool.model_validate(entry)])


def test_coheres_and_ollamas_sdks_take_it(corpus):
    import cohere
    import ollama

    for entry in entries(corpus, "cohere"):
        cohere.ToolV2.model_validate(entry)
    for entry in entries(corpus, "ollama"):
        kept = ollama.Tool.model_validate(entry).function.parameters.properties
        assert kept.keys() == entry["function"]["parameters"]["properties"].keys()


def test_real_apis_stay_small_on_every_target(shared, project):
    project.configure(TARGETS)
    sources = {
        "k8s": ["apis/kubernetes-apps.json", "--operation", "*NamespacedDeployment"],
        "qdrant": ["openapi/qdrant.json", "--tag", "Search"],
    }
    for name, (path, *options) in sources.items():
        project.run("import", shared / "corpus" / path, "--name", name, *options)
    assert project.run("generate").code == 0

    def tokens(target, name):
        sent = json.loads(project.read(f"generated/schemas/{target}/{name}.json"))
        return sum(entry_tokens({**entry, "outputSchema": None}) for entry in sent)

    for name in sources:
        ratios = {t: tokens(t, name) / tokens("openai", name) for t in TARGETS}
        assert tokens("openai", name) > 20_000 and max(ratios.values()) < 1.5, ratios
