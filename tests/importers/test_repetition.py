"""Titles and opening words that only repeat a name are dropped."""

import json

import pytest

from tests.importers.test_openapi import api, content, ref
from toolbake.diagnostics import Mark
from toolbake.importers import sources
from toolbake.importers.repetition import drop_from_tool
from toolbake.importers.source_tools import SourceTool


@pytest.mark.parametrize(
    "name, text, left",
    [
        (
            "read_runs_runs_filter_post",
            "Read Runs\n\nQuery for runs.",
            "Query for runs.",
        ),
        ("flows-readRuns", "Read runs.\r\n\r\nby state", "by state"),
        ("get_weather", "get_weather: Today's sky.", "Today's sky."),
        ("getWeather", "Get weather - For a city.", "For a city."),
        ("getWeather", "Get weather: in a city, or at sea.", None),
        ("get_weather", "Get weather. Slow at night.", "Slow at night."),
        ("read_runs_runs_get", "Read Runs", None),
        ("read_runs", "Read runs.\n\n", None),
        ("read_runs", "Read runs of a flow.\n\nAll of them.", None),
        ("read_runs", "Read runs\nthat have failed.", None),
        ("read_runsheets", "Read Runs\n\nAll of them.", None),
        ("deprecated_read", "Deprecated. Use `read`.", None),
        ("read_runs", "Read runs (beta)\n\nAll of them.", None),
    ],
)
def test_a_tool_s_opening_words(name, text, left):
    tool = SourceTool(name, Mark(""), {"description": text})
    drop_from_tool(tool)
    assert tool.entry == {"description": left or text}


FIELDS = {
    "flow_run_id": {
        "title": "Flow Run Id",
        "description": "Flow run id: From a search.",
    },
    "price": {"title": "Price ($)"},
    "title": {"title": "Title", "default": {"title": "Title"}},
    "required": {"description": "Required. Whether it blocks."},
}
OPERATION = {
    "operationId": "read_runs_runs_post",
    "summary": "Read Runs",
    "description": "Query for runs.",
    "requestBody": content(ref("RunFilter")),
    "responses": {
        "200": content({"type": "array", "title": "Response Read Runs Runs Post"})
    },
}
FASTAPI = api(
    {"/runs": {"post": OPERATION, "put": OPERATION | {"operationId": "read_runs"}}},
    schemas={"RunFilter": {"title": "RunFilter", "properties": FIELDS}},
)


def test_titles_go_and_facts_stay(importing):
    got = importing(FASTAPI)
    assert got.tools["read_runs_runs_post"]["returns"] == {"type": "array"}
    assert got.spec["$defs"]["RunFilter"] == {
        "properties": {
            **FIELDS,
            "flow_run_id": {"description": "From a search."},
            "title": {"default": {"title": "Title"}},
        }
    }


def test_an_earlier_import_is_up_to_date_and_keeps_its_edits(
    project, importing, monkeypatch
):
    with monkeypatch.context() as earlier:
        earlier.setattr(sources, "_tidied", lambda source: source)
        text = importing(FASTAPI).text
    text = text.replace("Flow Run Id", "Mine").replace("Query for", "Find", 1)
    project.write("specs/got.yaml", text.replace("read_runs_runs_post:", "find:"))
    assert project.run("import", "--check").code == 0
    assert project.run("import", "--update").code == 0
    text = project.read("specs/got.yaml")
    assert "Mine" in text and "Find runs." in text and "CONFLICT" not in text
    assert "description: Query for runs." in text and "title: RunFilter" not in text
    base = json.loads(project.read("specs/got.imported"))
    assert base["version"] == 1 and "Flow Run Id" not in str(base)
