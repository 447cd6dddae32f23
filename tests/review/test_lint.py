"""`toolbake lint`: each rule where it should speak and where it should not, and silencing."""

import pytest

from tests.review.documented import block, versions
from toolbake.review.lint.strings import listed_values

TEXT = {"type": "string"}
SPEC = """\
defaults: {effect: read}
tools:
  read_file:
    description: Read a file.
    parameters:
      properties:
        path:
          type: string
        backup_dir: {type: string}
  list_folder:
    description: List a folder.
    parameters:
      properties:
        path: {type: string}
"""


@pytest.fixture
def lint(project, findings):
    """The findings on a spec's text, or on these tools, which are reads."""

    def run(text=None, **tools):
        project.write_specs(
            {"s": text or {"defaults": {"effect": "read"}, "tools": tools}}
        )
        code, found = findings("lint")
        assert code == any(one["severity"] != "note" for one in found)
        assert all(one["fix"] and one["line"] for one in found)
        return found

    return run


def tool(description="Do the job.", **properties):
    return {"description": description, "parameters": {"properties": properties}}


def ids(found):
    return [one["id"] for one in found]


def lines(found):
    return [one["line"] for one in found]


def test_the_example_specs_are_clean(example):
    assert example.run("lint") == (0, "No findings.\n", "")


def test_text_and_annotations(project):
    project.write("specs/s.yaml", "tools:\n  ping: {effect: read}\n")
    done = project.run("lint")
    assert done.err.startswith(
        'specs/s.yaml:2:3: warning[missing-description]: "ping" has no description; say'
    )
    assert (done.code, done.out) == (1, "Found 1 missing-description.\n")
    annotation = "::warning file=specs/s.yaml,line=2,col=3,title=missing-description::"
    assert project.run("lint", "--format", "github").out.startswith(annotation)


def test_a_broken_file_is_reported_and_the_others_are_still_read(project, lint):
    project.write("specs/bad.yaml", "tools: [")
    assert ids(lint(t=tool(" "))) == ["syntax", "missing-description"]


def test_a_parameter_needs_a_description_only_if_nothing_else_explains_it(lint):
    assert ids(lint(t=tool(data=TEXT))) == ["missing-description"]
    assert not lint(t=tool("Add x to it.", x=TEXT, city=TEXT, k={"enum": [1, 2]}))


@pytest.mark.parametrize("length, count", [(500, 0), (501, 2)])
def test_long_descriptions(lint, length, count):
    text = "字" * length
    found = lint(t=tool(text, a_b=TEXT | {"description": text}))
    assert ids(found) == ["long-description"] * count


def test_nesting_counts_objects_and_not_arrays_or_recursion(lint):
    def nested(levels):
        inner = nested(levels - 1) if levels > 1 else {"$ref": "#"}
        return {
            "type": "array",
            "items": {"type": "object", "properties": {"in": inner}},
        }

    assert not lint(t=tool(top=nested(2)))
    (found,) = lint(t=tool(top=nested(3)))
    assert found["message"] == '"top[].in[].in[].in" is nested 4 objects deep'


@pytest.mark.parametrize(
    "name, description, values",
    [
        ("colour", "One of: red, green, blue.", "red green blue"),
        ("scale", "Either 'celsius' or 'fahrenheit'. Defaults to e.g. celsius.", "celsius fahrenheit"),
        ("scale", 'The scale, "C" or "F"', "C F"),
        ("unit", "Temperature unit: celsius or fahrenheit", "celsius fahrenheit"),
        ("sortOrder", "Sort order, asc or desc", "asc desc"),
        ("level", "Must be low (slow), medium, or high (fast)", "low medium high"),
        ("phase", "Phase (future|active|closed)", "future active closed"),
        ("tone", "Allowed values are `dry` and `warm`, default dry", "dry warm"),
        ("method", "Options are:\n- 'add' - adds it\n- 'drop' - drops it", "add drop"),
        ("city", "A city, e.g. 'Paris', 'Rome'", ""),
        ("format", "Response format (json, csv, etc.)", ""),
        ("fields", "Comma-separated. Valid values: id, name", ""),
        ("owner", "Repository owner (username or organization)", ""),
        ("state", "State or province", ""),
        ("who", "Either a name or an id.", ""),
        ("when", "Must be ISO 8601, and in the future.", ""),
    ],
)  # fmt: skip
def test_values_in_a_description(name, description, values):
    assert listed_values(name, description) == values.split()


def test_the_fix_for_listed_values_is_the_enum(lint):
    described = {"description": "One of a1, b2."}
    (found,) = lint(t=tool(pick={"anyOf": [TEXT, {"type": "null"}], **described}))
    assert (found["id"], found["fix"]) == (
        "should-be-enum",
        'write `enum: ["a1", "b2"]`',
    )
    assert not lint(t=tool(pick={"enum": ["a1", "b2"], **described}))


@pytest.mark.parametrize(
    "description, name, sink",
    [
        ("Run it.", "command", "a shell"),
        ("Run a bash script.", "script", "a shell"),
        ("Do the job.", "sql", "SQL"),
        ("Ask the Postgres database.", "query", "SQL"),
        ("Count the rows in SQLite.", "tableName", "an SQL name"),
        ("Read a file.", "path", "a file path"),
        ("Do the job.", "outputDir", "a file path"),
        ("Save it.", "file_name", "a file path"),
        ("Search the web.", "query", None),
        ("Write a film.", "script", None),
        ("Send a GET request.", "path", None),
        ("Pick from a file.", "json_path", None),
        ("Book a restaurant.", "table", None),
    ],
)
def test_risky_strings(lint, description, name, sink):
    found = lint(t=tool(description, **{name: TEXT}))
    assert [one["message"].partition("bound for ")[2] for one in found] == [
        sink
    ] * bool(sink)


def test_a_string_that_is_held_in_or_approved_is_not_risky(lint):
    assert not lint(t=tool("Read a file.", path=TEXT | {"format": "relative-path"}))
    assert not lint(t=tool("Run it.", command=TEXT) | {"approval": True})


def test_an_effect_must_be_declared_and_many_are_one_finding(lint):
    def spec(count):
        return "tools:\n" + "".join(
            f"  t{n}: {{description: Job {n}.}}\n" for n in range(count)
        )

    assert lines(lint(spec(3))) == [2, 3, 4]
    (found,) = lint(spec(4))
    assert (
        found["id"] == "undeclared-effect"
        and "3 more like it, on lines 3, 4, 5" in found["message"]
    )


@pytest.mark.parametrize(
    "tools, alike",
    [
        ({"get_user": "Get a user by id.", "fetch_user": "Fetch the user with this id."}, True),
        ({"search": "Searches the docs.", "ask": "Search docs"}, True),
        ({"get_weather": "Get the weather for a city.", "weather": "Get the current weather in a city."}, True),
        ({"tianqi": "查询城市天气", "weather": "查询城市天气。"}, True),
        ({"add_label": "Add a label to an issue.", "remove_label": "Remove a label from an issue."}, False),
        ({"get_map": "Get a source map.", "get_maps": "Get all source maps."}, False),
        ({"list_mail": "List the mail of a user.", "list_receiving": "List the received mail of a user."}, False),
        ({"a": "Convert PDF to HTML.", "b": "Convert HTML to PDF."}, False),
        ({"list_jobs": "List the jobs of a run.", "list_failed_jobs": "List the failed jobs of a run."}, False),
    ],
)  # fmt: skip
def test_similar_tools(lint, tools, alike):
    found = lint(**{name: tool(text) for name, text in tools.items()})
    assert ids(found) == ["similar-tools"] * alike


def test_a_schema_that_nothing_satisfies(lint):
    count = {"type": "integer", "minimum": 5, "maximum": 1}
    assert ids(lint(t=tool(count=count))) == ["unsatisfiable"]


def test_the_token_budget_spares_tools_that_the_provider_defers(project, lint):
    project.configure(["anthropic"], "token_budget = 50")
    large = tool("word " * 60)
    (found,) = lint(small=tool(), large=large)
    assert found["id"] == "over-token-budget" and "(most: large" in found["message"]
    assert not lint(small=tool(), large=large | {"defer": True})


def test_a_shared_type_is_spoken_of_once_in_its_own_file(project, lint):
    project.write(
        "specs/common.yaml",
        "$defs:\n  Job:\n    properties:\n      sql: {type: string}\n",
    )
    job = {"$ref": "common.yaml#/$defs/Job"}
    (found,) = lint(one=tool("Start.", job=job), two=tool("Stop.", task=job))
    assert (found["file"], found["line"], found["column"]) == (
        "specs/common.yaml",
        4,
        7,
    )


IGNORE = "# toolbake: ignore[risky-string]"


@pytest.mark.parametrize(
    "old, new, left",
    [
        ("", "", [7, 9, 14]),
        ("        path:\n", f"        path:  {IGNORE}\n", [9, 14]),
        ("dir: {type: string}", f"dir: {{type: string}}  {IGNORE} it is checked", [7, 14]),
        ("        path:\n", f"        {IGNORE}\n        path:\n", [10, 15]),
        ("  read_file:", f"  read_file:  {IGNORE}", [14]),
        ("  list_folder:", f"  {IGNORE}\n  # Why.\n  list_folder:", [7, 9]),
        ("  read_file:", "  read_file:  # toolbake: ignore[long-description, risky-string]", [14]),
        ("  read_file:", "  read_file:  # toolbake: ignore[long-description]", [7, 9, 14]),
        ("tools:", "tools:  # toolbake: ignore-file[risky-string]", []),
        ("Read a file.", f"'Read a file. {IGNORE}'", [7, 9, 14]),
        ("Read a file.", "|\n      # toolbake: ignore-file[risky-string]", [8, 10, 15]),
    ],
)  # fmt: skip
def test_a_comment_silences_its_entry_and_no_more(lint, old, new, left):
    assert lines(lint(SPEC.replace(old, new))) == left


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_comments_in_a_file_saved_on_windows(lint, encoding):
    text = SPEC.replace("  read_file:", f"  读file:  {IGNORE}").replace("\n", "\r\n")
    assert lines(lint(text.encode(encoding))) == [14]


def test_a_comment_may_follow_the_start_of_a_block_of_text(lint):
    head = "description: >  # toolbake: ignore[long-description]"
    assert not lint(
        f"tools:\n  t:\n    effect: read\n    {head}\n      {'word ' * 120}\n"
    )


@pytest.mark.parametrize(
    "comment, fix", [("ignore[risky-strings]", "did you mean"), ("ignore", "write")]
)
def test_a_comment_that_cannot_be_followed_is_reported(lint, comment, fix):
    found = lint(f"# toolbake: {comment}\n{SPEC}")
    assert ids(found) == ["bad-ignore", *["risky-string"] * 3]
    assert found[0]["fix"].startswith(fix)


def test_config_silences_a_rule_or_makes_it_a_note(project, lint):
    project.configure(["openai"], 'tool_diagnostics.read_file.risky-string = "ignore"')
    assert lines(lint(SPEC)) == [14]
    project.configure(["openai"], 'diagnostics.risky-string = "note"')
    assert [one["severity"] for one in lint(SPEC)] == ["note"] * 3


def test_the_documented_config(project, findings):
    project.write(
        "specs/logs.yaml", versions("review-changes.md", "specs/logs.yaml")[0]
    )
    project.configure(["openai"], block("review-changes.md", "toml"))
    code, found = findings("lint")
    assert (code, ids(found)) == (0, ["should-be-enum"])


def test_two_files_of_one_name_are_an_error(project, lint):
    project.write("specs/more/s.yaml", SPEC)
    assert "bad-toolset-name" in ids(lint(t=tool()))
