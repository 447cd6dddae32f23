"""Refused schemas and wrong calls. The error texts follow providers' documents and reports."""

import json
import re

import pytest

from tests.probe.sample import CALL, failing, refusing
from tests.support.servers import Reject, Say

UNKNOWN = "Unknown name \"minimum\" at 'tools[0].function_declarations[1].parameters.properties[0].value.any_of[0]'"


@pytest.mark.parametrize(
    "part, message, id, said",
    [
        ('"minimum"', UNKNOWN, "keyword", "minimum of trips.book_trip"),
        (
            '"minimum"',
            "For 'integer' type, properties maximum, minimum are not supported",
            "keyword",
            'add ["minimum"] to `drop`',
        ),
        ('"$ref"', "'$ref' is not permitted", "keyword", "$ref of trips.find_trip"),
        ('"anyOf"', "'anyOf' is not permitted.", "union", "a union of trips.pay"),
        ('"anyOf"', "Union types are unsupported", "union", "a union of trips.pay"),
        (
            '"city"',
            "tool parameter root must be an object type",
            "root-schema",
            "of weather.get_weather",
        ),
        (
            '"minimum"',
            "Invalid request",
            "tool-refused",
            '["additionalProperties", "minimum"]',
        ),
        (
            '"pay"',
            "tools.2: the schema's property model is invalid",
            "tool-refused",
            "of trips.pay",
        ),
    ],
)
def test_a_refusal_is_narrowed_to_the_tool(probe, endpoint, part, message, id, said):
    ran = probe(endpoint(refusing(part, message)).url)
    [line] = ran.err.splitlines()
    assert ran.code == 1
    assert line.startswith(f"error[probe-{id}]") and said in line


@pytest.mark.parametrize("status", [200, 422, 500])
def test_other_statuses_are_narrowed_too(probe, endpoint, status):
    assert "trips.pay" in probe(endpoint(refusing('"anyOf"', "No.", status)).url).err


def test_each_tool_at_fault_is_named(probe, endpoint):
    ran = probe(endpoint(refusing('"required"', "No.")).url)
    assert re.findall(r"of (\S+) is refused", ran.err) == [
        "trips.book_trip",
        "weather.get_weather",
    ]


def test_no_more_than_three_are_looked_for(probe, endpoint):
    server = endpoint(refusing('"name"', "No."))
    assert len(probe(server.url).err.splitlines()) == 3
    assert ["get_weather"] not in [seen.tools for seen in server.seen]


def test_tools_that_are_refused_only_together(probe, endpoint):
    def model(seen):
        if len(seen.tools) > 2:
            raise Reject("The compiled grammar is too large.")
        return CALL

    assert "4 tools are refused together" in probe(endpoint(model).url).err


@pytest.mark.parametrize("status, id", [(400, "refused"), (500, "server-error")])
def test_no_tool_is_blamed_if_every_request_is_refused(probe, endpoint, status, id):
    server = endpoint(failing("Bad 'anyOf'.", status))
    [line] = probe(server.url).err.splitlines()
    assert f"[probe-{id}]" in line and "with no tools is refused too" in line
    assert [len(seen.tools) for seen in server.seen] == [4, 0]


def test_no_tool_is_blamed_for_a_rate_limit(probe, endpoint):
    def model(seen):
        if seen.tools:
            raise Reject("No.", 400 if len(seen.tools) == 4 else 429)
        return CALL

    ran = probe(endpoint(model).url)
    assert ran.out.endswith("probe-refused, probe-quota\n")
    assert "trips" not in ran.err


SHAPES = """
tools:
  plain: {description: Plain., parameters: {type: object, properties: {a: {type: string}}}}
  draw:
    description: Draw.
    parameters:
      type: object
      properties:
        size: {type: integer, exclusiveMinimum: 0}
        fill: {oneOf: [{type: string}, {type: array, items: {type: string}}]}
      anyOf: [{required: [size]}, {required: [fill]}]
"""


@pytest.mark.external
@pytest.mark.parametrize(
    "dialect, part, message, id",
    [
        ("openai", '"oneOf"', "'oneOf' is not permitted.", "union"),
        ("openai", '"exclusiveMinimum"', 'Unknown name "exclusiveMinimum"', "keyword"),
    ],
)
def test_the_fix_that_is_given_works(project, endpoint, dialect, part, message, id):
    server = endpoint(refusing(part, message, then=Say(calls=[("plain", {"a": "b"})])))
    config = (
        f"[tool.toolbake.target.gateway]\nwire = 'openai_chat'\ndialect = '{dialect}'\n"
        f"base_url = '{server.url}/v1'\nmodel = 'stand-in'\n"
    )
    project.write("specs/shapes.yaml", SHAPES)
    project.write("pyproject.toml", config)
    assert project.run("generate").code == 0
    ran = project.run("probe", "gateway")
    assert f"[probe-{id}]" in ran.err and "shapes.draw" in ran.err
    [keywords] = re.findall(
        r"add (\[.*?\]) to `drop` in \[tool.toolbake.target.gateway\]", ran.err
    )
    project.write("pyproject.toml", f"{config}drop = {keywords}\n")
    assert project.run("generate").code == 0
    assert project.run("probe", "gateway").code == 0


@pytest.mark.parametrize(
    "name, arguments, id, said",
    [
        ("get_weather", {"location": "Paris"}, "field-names", 'lacks: "location";'),
        ("get_weather", {"City": "Paris"}, "field-names", '"City" for "city"'),
        # These two are valid, as the objects are open; the value would be lost.
        (
            "find_trip",
            {"cityName": "Paris"},
            "field-names",
            '"cityName" for "city_name"',
        ),
        (
            "find_trip",
            {"stops": [{"night": 1}]},
            "field-names",
            '"stops[0].night" for "nights"',
        ),
        (
            "book_trip",
            {"seats": 0},
            "invalid-call",
            "trips.book_trip is invalid: seats: must be",
        ),
        ("book_trip", '{"seats": ', "invalid-call", "not valid JSON"),
        ("default_api.pay", {}, "invalid-call", "which it was not offered"),
    ],
)
def test_a_wrong_call(probe, endpoint, name, arguments, id, said):
    ran = probe(endpoint([Say(calls=[*CALL.calls, (name, arguments)])]).url)
    assert ran.code == 1
    assert "1 of 2" in ran.out and ran.out.endswith(f"probe-{id}\n")
    assert said in ran.err


def test_keys_that_an_open_object_or_a_map_allows(probe, endpoint):
    arguments = {"mood": "calm", "prices": {"city_name": 1, "nights": 2}}
    assert probe(endpoint([Say(calls=[("find_trip", arguments)])]).url).code == 0


def test_a_call_is_read_in_its_targets_encoding(probe, endpoint):
    turn = Say(calls=[("get_weather", {"city": "Paris", "unit": None})])
    ran = probe(endpoint(lambda seen: turn).url, targets=["openai_strict", "openai"])
    results = [line.split()[-1] for line in ran.out.splitlines()[1:]]
    assert results == ["ok", "probe-invalid-call"]


def test_a_call_that_is_cut_off_does_not_count(probe, endpoint):
    ran = probe(endpoint([Say(calls=CALL.calls, stop="cut_off")]).url)
    assert ran.code == 1 and "ended with length" in ran.err


@pytest.mark.shared
def test_a_call_that_the_provider_itself_refused(probe, endpoint, shared):
    file = "corpus/recorded/openai_compatible/groq_error_400_arguments_fail_schema.json"
    recording = json.loads((shared / file).read_bytes())
    body = recording["exchanges"][0]["response"]
    server = endpoint(failing("", 400, body))
    assert "[probe-invalid-call]" in probe(server.url).err
    assert len(server.seen) == 1
