"""`toolbake probe` against a real server and a real model. Run this with run.sh."""

import os

import pytest

pytestmark = pytest.mark.real_model

SPEC = """
closed: true
tools:
  get_weather:
    description: Weather for a city.
    parameters: {type: object, required: [city], properties: {city: {type: string}}}
"""
PATHS = {"openai_chat": "/v1", "openai": "/v1", "anthropic": ""}


def configure(project, paths):
    url = os.environ["TOOLBAKE_LOCAL_MODEL_URL"]
    tables = (
        f"[tool.toolbake.target.{name}]\nbase_url = '{url}{path}'\nmodel = 'local'\n"
        for name, path in paths.items()
    )
    project.configure(paths, "".join(tables))
    project.write_specs({"weather": SPEC})
    assert project.run("generate").code == 0


def test_a_valid_call_on_each_of_its_apis(project):
    configure(project, PATHS)
    ran = project.run("probe", *PATHS, "--prompt", "What is the weather in Paris?")
    assert (ran.code, ran.err) == (0, "")
    rows = [" ".join(line.split()) for line in ran.out.splitlines()[1:]]
    assert rows == [f"{name} local 1 1 of 1 get_weather ok" for name in PATHS]


def test_a_mistyped_base_url(project):
    configure(project, {"anthropic": "/v1"})
    ran = project.run("probe", "anthropic")
    assert ran.code == 1
    assert "[probe-bad-url]" in ran.err and 'take "/v1" off the end' in ran.err
