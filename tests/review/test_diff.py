"""`toolbake diff` on the example specs in a git repository."""

import json
import shutil

import pytest

from tests.review.documented import assert_prints, block, versions
from tests.support.projects import Project
from toolbake.backends.envelopes import tokens

ONE_TOOL = "tools:\n  ping: {description: Ping.}\n"


@pytest.fixture
def example(example, commit):
    commit()
    return example


def said(found):
    return [(one["id"], one["message"]) for one in found]


def test_comments_and_line_ends_are_no_change(example):
    text = example.read("specs/web.yaml")
    example.write("specs/web.yaml", f"\ufeff# A note.\n{text}".replace("\n", "\r\n"))
    assert example.run("diff") == (0, "Against HEAD: no changes.\n", "")


def test_the_summary_sorts_changes_by_kind(example):
    example.edit("weather", "Get the current", "Get today's")
    example.edit("weather", "maximum: 7", "maximum: 5")
    example.edit("web", "default: 5", "default: 10")
    example.edit("web", "title: {type: string}", "title: {type: string, maxLength: 80}")
    example.edit(
        "files", "content: {type: string,", "content: {type: string, pattern: '',"
    )
    example.edit("database", "maximum: 100,", "maximum: 100, multipleOf: 1,")
    done = example.run("diff")

    headings = [line for line in done.out.splitlines() if line[:1].strip()]
    assert headings[:5] == ["Breaking", "Not judged", "New losses", "Safe", "Wording"]
    assert (
        'parameter "days": maximum changed from 7 to 5  [specs/weather.yaml:'
        in done.out
    )
    assert 'used to pass: {"city": "上海", "days": 6}' in done.out
    assert (done.code, done.err) == (1, "")


def test_the_example_is_taken_by_the_old_package_and_refused_by_the_new(
    example, build, findings
):
    def package():
        names = "common", "database"
        return build({name: example.read(f"specs/{name}.yaml") for name in names})

    old = package()
    example.edit("database", "[eq, ne, lt", "[eq, like, lt")
    _, found = findings("diff")
    assert said(found) == [
        (
            "breaking-call",
            'database.query_order: parameter "filter.op": no longer allows "ne"',
        ),
        (
            "safe-change",
            'database.query_order: parameter "filter.op": now allows "like"',
        ),
    ]
    old.database.TOOLS["query_order"].parse(found[0]["example"])
    with pytest.raises(ValueError, match="op"):
        package().database.TOOLS["query_order"].parse(found[0]["example"])


def test_a_shared_type_breaks_each_tool_that_uses_it(example, findings):
    example.edit("common", "maxLength: 50", "maxLength: 30")
    code, found = findings("diff")
    assert (code, [one["tool"] for one in found]) == (
        1,
        ["weather.get_weather", "weather.get_forecast"],
    )


def test_an_example_that_went_stale_does_not_stop_the_summary(example, findings):
    example.edit("weather", "maximum: 7", "maximum: 4")
    assert findings("diff")[1][0]["id"] == "breaking-call"


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("fetch_url:", "open_url:", "web.fetch_url: renamed to web.open_url"),
        ("closed: true", "closed: true\nprefix: w", "web.fetch_url: name changed from fetch_url to w_fetch_url"),
    ],
)  # fmt: skip
def test_a_renamed_tool(example, findings, old, new, message):
    example.edit("web", old, new)
    code, found = findings("diff")
    assert code == 1 and ("breaking-tool", message) in said(found)
    assert {one["id"] for one in found} == {"breaking-tool"}


def test_tools_that_are_added_moved_and_removed(example, findings):
    specs = example.root / "specs"
    (specs / "web.yaml").rename(specs / "net.yaml")
    (specs / "weather.yaml").unlink()
    example.write("specs/more/新.yml", ONE_TOOL)
    assert [
        message for _, message in said(findings("diff")[1]) if "locally" not in message
    ] == [
        "新.ping: added (write)",
        "weather.get_weather: removed",
        "weather.get_forecast: removed",
        "web.search_web: moved to net.search_web",
        "web.fetch_url: moved to net.fetch_url",
    ]


def test_a_renamed_type_is_a_class_that_code_may_import(example, findings):
    example.edit("web", "Hit", "Match")
    code, found = findings("diff")
    message = "web: no longer defines Hit, which your code may import"
    assert (code, said(found)) == (0, [("unjudged-change", message)])


def test_a_loss_is_new_once_and_names_its_targets(example, findings):
    example.edit("weather", "maximum: 7", "maximum: 14")
    example.edit(
        "web",
        "maxLength: 200}",
        "maxLength: 200}\n        site: {type: string, format: hostname}",
    )
    code, found = findings("diff")
    (loss,) = (one for one in found if one["id"] == "new-loss")
    assert (
        code == 0
        and '"site"' in loss["message"]
        and loss["message"].endswith("(ollama)")
    )


def test_tokens_are_those_of_the_generated_json(example):
    def counted():
        assert example.run("generate").code == 0
        return sum(
            map(tokens, json.loads(example.read("generated/schemas/ollama/web.json")))
        )

    before = counted()
    example.edit("web", "Fetch the text", "Fetch, with no scripts run, the text")
    counts = json.loads(example.run("diff", "--format", "json").out)["tokens"]
    assert counts[1] == {"target": "ollama", "before": before, "after": counted()}
    assert counts[1]["after"] > before


def test_config_can_make_a_doubt_fail(example, findings):
    example.edit("web", "default: 5", "default: 10")
    assert example.run("diff").code == 0
    example.configure(["openai"], block("review-changes.md", "toml"))
    code, found = findings("diff")
    assert (code, [one["id"] for one in found]) == (1, ["unjudged-change"])


def test_annotations(example):
    example.edit("weather", "maximum: 7", "maximum: 6")
    error, notice = example.run("diff", "--format", "github").out.splitlines()
    assert error.startswith(
        "::error file=specs/weather.yaml,line=56,col=11,title=breaking-call::"
    )
    assert error.endswith('used to pass: {"city": "上海", "days": 7}')
    assert notice == "::notice title=toolbake diff::Against HEAD: breaking 1."


@pytest.mark.parametrize("form", ["text", "github"])
def test_a_name_cannot_start_a_line_or_drive_the_terminal(example, form):
    example.edit("web", "fetch_url:", '"x\\n::stop-commands::y\\e[2J":')
    out = example.run("diff", "--format", form).out
    assert "::stop-commands" in out and "\n::stop-commands" not in out
    assert form == "github" or "\x1b" not in out


def test_against_an_earlier_revision_from_a_folder_below(example, git, commit):
    git("tag", "v1")
    example.edit("web", "effect: read", "effect: write")
    commit()
    below = Project(example.root / "specs")
    assert below.run("diff").code == 0
    assert below.run("diff", "--against", "v1").out.count("effect changed") == 2
    assert git("status", "--porcelain") == b""


def test_a_project_inside_a_larger_repository(project, commit):
    inner = Project(project.root / "services/a [1]")
    inner.configure(["openai"])
    inner.write("specs/a.yaml", ONE_TOOL)
    commit()
    inner.write("specs/a.yaml", "tools: {}")
    assert "a.ping: removed" in inner.run("diff").out


def test_a_specs_folder_that_moved_is_followed(example, findings):
    (example.root / "specs").rename(example.root / "tools")
    example.configure(["openai"], 'specs = "tools"')
    assert findings("diff") == (0, [])


def test_a_linked_spec_is_read_through_its_link(project, commit):
    project.write("elsewhere/a.yaml", ONE_TOOL)
    (project.root / "specs/a.yaml").symlink_to("../elsewhere/a.yaml")
    commit()
    project.write("elsewhere/a.yaml", "tools: {}")
    assert "a.ping: removed" in project.run("diff").out


def test_before_the_first_commit_every_tool_is_new(project, git, findings):
    project.write("specs/a.yaml", ONE_TOOL)
    assert said(findings("diff")[1]) == [("safe-change", "a.ping: added (write)")]


def test_a_file_that_was_broken_is_not_called_safe(project, commit, findings):
    project.write("specs/a.yaml", "tools: [")
    commit()
    project.write("specs/a.yaml", ONE_TOOL)
    code, found = findings("diff")
    assert (code, [one["id"] for one in found]) == (0, ["unjudged-change"])


def test_a_file_that_is_broken_now_is_an_error_and_no_removal(example, findings):
    example.write("specs/web.yaml", "tools: [")
    code, found = findings("diff")
    assert (code, [one["id"] for one in found]) == (1, ["syntax"])


@pytest.mark.parametrize(
    "revision",
    ["nowhere", "--output=x", "", "HEAD..HEAD", "0" * 40, "HEAD:pyproject.toml"],
)
def test_a_bad_revision(example, findings, revision):
    code, found = findings("diff", f"--against={revision}")
    assert (code, [one["id"] for one in found]) == (1, ["bad-revision"])


def test_with_no_repository_or_no_git(example, monkeypatch):
    shutil.rmtree(example.root / ".git")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(example.root.parent))
    assert "run `git init`" in example.run("diff").err
    monkeypatch.setenv("PATH", "")
    assert "git was not found" in example.run("diff").err


def test_the_documented_summary(project, commit):
    page = "review-changes.md"
    project.write("pyproject.toml", *versions(page, "pyproject.toml"))
    before, after = versions(page, "specs/logs.yaml")
    project.write("specs/logs.yaml", before)
    commit()
    project.write("specs/logs.yaml", after)
    assert_prints(project, block(page, "console"))


def test_a_linked_folder_of_specs_is_read_at_the_revision_too(
    project, commit, findings
):
    project.write("shared/a.yaml", "tools: {ping: {approval: true}}")
    (project.root / "specs/linked").symlink_to("../shared")
    (project.root / "shared/loop").symlink_to("../shared")
    commit()
    assert findings("diff") == (0, [])
    project.write("shared/a.yaml", "tools: {ping: {}}")
    assert [one["id"] for one in findings("diff")[1]] == ["breaking-guard"]


def test_new_tools_come_first_with_their_effects(example, findings):
    example.edit("weather", "maximum: 7", "maximum: 6")
    example.write(
        "specs/z.yaml", "tools: {peek: {effect: read}, zap: {effect: destructive}}"
    )
    new = ["z.zap: added (destructive, needs approval)", "z.peek: added (read)"]
    lines = example.run("diff").out.splitlines()
    assert [line.strip() for line in lines[:3]] == ["New tools", *new]
    assert [one["effect"] for one in findings("diff")[1][:2]] == ["destructive", "read"]
    lines = example.run("diff", "--format", "github").out.splitlines()
    assert [line.rpartition("::")[2] for line in lines[:2]] == new


@pytest.mark.parametrize("route", ["", "mcp: t", "http: {method: POST, path: /}"])
def test_python_s_names_matter_only_with_a_handler(project, commit, findings, route):
    spec = """
$defs: {%(type)s: {properties: {_id: {}%(more)s}}}
tools:
  t:
    parameters: {properties: {a: {$ref: "#/$defs/%(type)s"}}}
    returns: {properties: {_id: {}%(more)s}}
    %(route)s
"""
    project.configure(["mcp"])
    project.write("specs/a.yaml", spec % {"type": "Old", "more": "", "route": route})
    commit()
    project.write(
        "specs/a.yaml", spec % {"type": "New", "more": ", id: {}", "route": route}
    )
    ids = {one["id"] for one in findings("diff")[1]}
    assert ids - {"safe-change"} == (
        set() if route else {"breaking-code", "unjudged-change"}
    )
