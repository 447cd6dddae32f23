"""`toolbake report`: the file and its data, and the page in headless Chromium."""

import base64
import gzip
import json
import re
import shutil

import pytest

from tests.review import browsing
from tests.review.browsing import HOSTILE, focused, names
from tests.support.projects import Project
from toolbake.lower.targets import BUILT_IN

browser, visit = browsing.browser, browsing.visit


def reported(project):
    """Each tool's row by its name, with its detail unpacked."""
    assert project.run("report").code == 0
    text = re.search(r'json">(.*?)</script>', project.read("toolbake-report.html"))[1]
    return {
        tool["name"]: tool
        | json.loads(gzip.decompress(base64.b64decode(tool["detail"])))
        for tool in json.loads(text)["tools"]
    }


def hostile_spec():
    parameters = {"properties": {HOSTILE: {"enum": [HOSTILE]}}}
    tool = {"description": HOSTILE, "title": HOSTILE, "parameters": parameters}
    return json.dumps({"keywords": [HOSTILE], "tools": {HOSTILE: tool}})


def test_the_wire_json_is_what_generate_writes(example):
    tools = reported(example)
    assert example.run("generate").code == 0
    for index, target in enumerate(["openai", "ollama"]):
        written = json.loads(example.read(f"generated/schemas/{target}/web.json"))
        shown = [tools[name]["wires"][index] for name in ("search_web", "fetch_url")]
        assert list(map(json.loads, shown)) == written
    assert tools["search_web"]["status"] == ["exact", "local"]


def test_a_spec_is_shown_as_written_with_the_types_that_it_uses(example):
    own, *others = reported(example)["read_file"]["spec"].split("\n\n")
    types = [text for text in others if text.startswith("# $defs")]
    assert "# Settings of files.yaml\nclosed: true" in others
    assert own.startswith("read_file:\n  description: Read a text file.\n")
    assert own.endswith("    - {path: notes/todo.txt}")
    assert [text.split("\n")[:2] for text in types] == [
        ["# $defs of common.yaml", "RelativePath:"]
    ]


def test_specs_on_one_line_and_with_aliases(project):
    project.write("specs/a.yaml", "{tools: {北: &t {description: One}, two: *t}}")
    assert [tool["spec"] for tool in reported(project).values()] == [
        "北: &t {description: One}",
        "two: *t\n\n# Anchor of a.yaml\n北: &t {description: One}",
    ]


def test_a_spec_is_shown_with_its_defaults_and_anchors_of_anchors(project):
    project.write(
        "specs/a.yaml",
        """defaults: {timeout: 5}
tools:
  one:
    parameters:
      properties:
        id: &id {type: integer}
        pair: &pair {properties: {left: *id}}
  two:
    parameters: {properties: {p: *pair}}
""",
    )
    tools = reported(project)
    assert tools["two"]["spec"].split("\n\n")[1:] == [
        "# Settings of a.yaml\ndefaults: {timeout: 5}",
        "# Anchor of a.yaml\npair: &pair {properties: {left: *id}}",
        "# Anchor of a.yaml\nid: &id {type: integer}",
    ]
    assert "Anchor" not in tools["one"]["spec"]


def test_no_text_of_a_spec_is_markup(project):
    project.write("specs/a.yaml", hostile_spec())
    assert reported(project)[HOSTILE]["description"] == HOSTILE
    assert "<img" not in project.read("toolbake-report.html")


def test_it_replaces_only_a_report_and_gives_the_same_bytes(example):
    example.run("report", "-o", "out/a.html")
    first = example.files("out")
    assert example.run("report", "-o", "out/a.html").code == 0
    assert example.files("out") == first and list(first) == ["a.html"]
    assert str(example.root).encode() not in first["a.html"]

    specs = example.files("specs")
    for path in ("specs/web.yaml", "specs"):
        assert "not-ours" in example.run("report", "-o", path).err
    assert example.files("specs") == specs


def test_a_broken_spec_gives_no_page(project):
    project.write("specs/a.yaml", "tools: [")
    assert project.run("report").code == 1
    assert not (project.root / "toolbake-report.html").exists()


@pytest.mark.external
def test_search_filters_the_grid_and_the_chart(example, visit):
    tools, page = reported(example), visit(example)
    assert len(names(page)) == len(tools)

    page.fill("#search", "天气 DAYS")
    assert names(page) == ["weather.get_forecast"]
    costs = page.locator("#by-target .number").all_inner_texts()
    assert list(map(int, costs)) == tools["get_forecast"]["tokens"]

    page.fill("#search", "")
    page.select_option("#toolset", "web")
    page.select_option("#status", "local")
    assert names(page) == []
    page.select_option("#target", "ollama")
    assert names(page) == ["web.search_web", "web.fetch_url"]


@pytest.mark.external
def test_a_cell_opens_the_spec_beside_that_targets_json_at_an_address(example, visit):
    tool, page = reported(example)["get_weather"], visit(example)
    page.locator(".row", has_text="get_weather").get_by_label(
        "ollama: checked locally"
    ).click()
    for _ in ("clicked", "reloaded"):
        spec, wire = page.locator(".spec:not(:empty)"), page.locator(
            ".wire:not(:empty)"
        )
        assert (spec.text_content(), wire.text_content()) == (
            tool["spec"],
            tool["wires"][1],
        )
        assert spec.bounding_box()["y"] == wire.bounding_box()["y"]
        assert tool["reasons"][1][0][0] in page.inner_text(".reasons")
        page.reload()


@pytest.mark.external
def test_back_and_forward_restore_each_view(example, visit):
    page = visit(example)

    def view():
        controls = [page.input_value(f"#{id}") for id in ("search", "toolset")]
        return controls, names(page, ".open"), len(names(page))

    views = [view()]
    for step in (
        lambda: page.click("#tool-0"),
        lambda: page.click("#tool-1"),
        lambda: page.select_option("#toolset", "web"),
        lambda: page.locator("#search").press_sequentially("fetch_"),
    ):
        step()
        views.append(view())
    assert views[-1] == (["fetch_", "web"], [], 1)
    for wanted in views[-2::-1]:
        page.go_back()
        assert view() == wanted
    for wanted in views[1:]:
        page.go_forward()
        assert view() == wanted
    page.reload()
    assert view() == views[-1]


@pytest.mark.external
@pytest.mark.parametrize(
    "address, notice, opened",
    [
        ("#tool=web.gone", 'no tool "web.gone"', []),
        ("#target=gone&tool=web.fetch_url", 'no target "gone"', ["web.fetch_url"]),
        ("#toolset=files&tool=web.fetch_url", "would hide", ["web.fetch_url"]),
    ],
)
def test_a_link_that_cannot_be_followed_says_so(
    example, visit, address, notice, opened
):
    page = visit(example, address)
    assert notice in page.inner_text("#notice")
    assert names(page, ".open") == opened


@pytest.mark.external
def test_cost_by_toolset_and_the_keyboard(example, visit):
    tools, page = reported(example), visit(example)
    web = sum(tool["tokens"][0] for tool in tools.values() if tool["toolset"] == "web")
    assert page.inner_text("#by-toolset-web .number") == str(web)
    page.focus("#search")
    for _ in range(9):  # four filters, the fold, three charts
        page.keyboard.press("Tab")
    assert focused(page) == "tool-0"
    page.fill("#search", "fetch_")
    page.keyboard.press("Enter")
    assert page.inner_text(":focus .name") == "web.fetch_url"


@pytest.mark.external
@pytest.mark.parametrize("width", [390, 768, 1400])
def test_nothing_is_cut_off_and_the_headings_stay(example, visit, width):
    example.configure(BUILT_IN)
    example.write(
        "specs/long.yaml",
        f"tools: {{{'GOOGLE_SHEETS_' * 4}: {{description: {'word ' * 900}}}}}",
    )
    page = visit(example, "#tool=database.query_order&target=openai_strict")
    page.set_viewport_size({"width": width, "height": 500})
    page.wait_for_selector(".wire:not(:empty)")
    cut_off = """() => [...document.querySelectorAll("html, pre, .reasons, .label")].filter((e) =>
        e.scrollWidth > e.clientWidth || e.getBoundingClientRect().right > innerWidth).length"""
    page.wait_for_function(f"() => ({cut_off})() === 0", timeout=10_000)
    page.evaluate("scrollTo(0, document.body.scrollHeight)")
    assert page.locator("th.chosen").bounding_box()["y"] >= -1


@pytest.mark.external
def test_text_stays_text_in_the_browser(project, visit):
    project.configure(["openai", "anthropic"])
    project.write("specs/a.yaml", hostile_spec())
    page = visit(project)
    page.click(".row .name")
    sent = json.loads(page.text_content(".wire:not(:empty)"))
    assert sent["description"].startswith(f"{HOSTILE}\nStands for ")
    assert page.text_content(".about") == HOSTILE
    assert page.evaluate("[document.images.length, window.ran]") == [0, None]


@pytest.mark.external
def test_a_project_with_no_tools(project, visit):
    assert visit(project).inner_text("#count") == "0 of 0 tools"


@pytest.mark.external
@pytest.mark.shared
def test_the_whole_corpus_is_searched_but_drawn_a_page_at_a_time(
    corpus, tmp_path, visit
):
    project = Project(shutil.copytree(corpus.root, tmp_path / "all"))
    project.configure(BUILT_IN)
    page = visit(project)
    assert re.fullmatch(r"(1,3\d\d) of \1 tools", page.inner_text("#count"))
    assert page.locator(".cell").count() == 50 * len(BUILT_IN)
    drawn = page.evaluate(browsing.TIMES)
    print((project.root / "toolbake-report.html").stat().st_size, "bytes", drawn)
    page.click("#more")
    assert len(names(page)) == 100
    assert focused(page) == "tool-50"
    page.fill("#search", "xcodebuildmcp list_schemes")
    assert "xcodebuildmcp.list_schemes" in names(page)
    assert (project.root / "toolbake-report.html").stat().st_size < 5_000_000
