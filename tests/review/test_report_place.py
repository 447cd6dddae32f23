"""The report page keeps the reader's place, on a desktop and on a phone."""

import pytest

from tests.review import browsing
from tests.review.browsing import focused, in_sight, names, scroll, settle, top
from toolbake.lower.targets import BUILT_IN

pytestmark = pytest.mark.external
browser, visit = browsing.browser, browsing.visit


@pytest.fixture(params=browsing.SIZES)
def size(request):
    return request.param


@pytest.fixture
def many(project, visit, size):
    """Opens 180 tools. Each third is long, and checked locally on ollama alone."""
    long = {f"p{n}": {"type": "integer", "minimum": n} for n in range(12)}
    tools = {
        f"t{n}": {
            "description": f"Tool {n}.",
            "parameters": {"properties": {} if n % 3 else long},
        }
        for n in range(180)
    }
    project.configure(["openai", "ollama"])
    project.write_specs({"a": {"tools": tools}})
    return lambda address="": visit(project, address, size=size)


def shows(page, index):
    """That tool is open, and both its name and the start of its detail can be seen."""
    return (
        names(page, ".open") == [f"a.t{index}"]
        and in_sight(page, f"#tool-{index}")
        and in_sight(page, ".detail td")
        and top(page, ".detail") < page.viewport_size["height"] - 150
    )


def near(place):
    return pytest.approx(place, abs=2)


def test_a_tool_opened_below_an_open_one_stays_where_it_is(many):
    page = many("#tool=a.t30")
    place = scroll(page, "#tool-32")
    page.click("#tool-32")
    assert top(page, "#tool-32") == near(place)
    assert shows(page, 32) and focused(page) == "tool-32"


def test_a_tool_opened_at_the_foot_of_the_screen_shows_its_detail(many):
    page = many()
    scroll(page, "#tool-30", page.viewport_size["height"] - 24)
    page.click("#tool-30")
    assert shows(page, 30)


def test_another_targets_mark_changes_neither_the_list_nor_the_place(many, size):
    page = many("#target=ollama&status=local&tool=a.t147")
    listed, place = names(page), scroll(page, "#tool-147")
    if size == "desktop":
        page.locator(".open").get_by_label("openai: exact").click()
    else:  # which has one column of marks
        page.select_option(".detail select", "openai", timeout=5000)
    for _ in ("clicked", "reloaded"):
        assert names(page) == listed and top(page, "#tool-147") == near(place)
        assert "minimum" in page.inner_text(".wire")
        assert page.input_value("#target") == "openai"
        assert "checked locally on ollama" in page.inner_text("#count")
        page.reload()
    page.select_option("#status", "exact")
    assert page.inner_text("#count") == "180 of 180 tools: exact on openai"


def test_the_target_control_leaves_a_filtered_tool_open(many):
    page = many("#target=ollama&status=local&tool=a.t3")
    page.select_option("#target", "openai")
    assert names(page, ".open") == ["a.t3"]


@pytest.mark.parametrize("more", ["", "&target=gone"])
def test_a_link_lands_on_its_tool(many, more):
    page = many(f"#tool=a.t120{more}")
    assert shows(page, 120)
    assert not more or in_sight(page, "#notice")
    assert focused(page) == "tool-120"
    for index in (179, 60):
        page.evaluate(f"location.hash = 'tool=a.t{index}'")
        assert shows(page, index)
    for move, index in [
        (page.go_back, 179),
        (page.go_back, 120),
        (page.go_forward, 179),
    ]:
        move()
        assert shows(page, index)


def test_closing_a_linked_tool_keeps_its_row(many):
    page = many("#tool=a.t120")
    place = scroll(page, "#tool-120")
    page.click("#tool-120")
    assert "a.t120" in names(page) and not names(page, ".open")
    assert top(page, "#tool-120") == near(place)


def test_a_search_lists_its_first_results_though_a_later_one_is_open(many):
    page = many("#tool=a.t120")
    page.fill("#search", "tool")
    assert names(page)[0] == "a.t0" and in_sight(page, "#tool-0")


def test_more_rows_move_nothing(many):
    page = many("#tool=a.t120")
    page.evaluate("document.querySelector('.spec').scrollTop = 40")
    within = page.evaluate("document.querySelector('.spec').scrollTop")
    for button, end, step in [("#more", -1, 1), ("#earlier", 0, -1)]:
        index = int(names(page)[end].removeprefix("a.t"))
        place = scroll(page, f"#tool-{index}")
        page.click(button, timeout=5000)
        assert top(page, f"#tool-{index}") == near(place)
        assert focused(page) == f"tool-{index + step}"
    assert page.evaluate("document.querySelector('.spec').scrollTop") == within


def test_back_and_reload_return_to_the_same_rows_and_place(many):
    page = many()
    page.click("#more")
    place = scroll(page, "#tool-80")
    page.evaluate("location.hash = 'search=t17'")
    assert len(names(page)) == 11
    for move in (page.go_back, page.reload):
        move()
        assert len(names(page)) == 100 and top(page, "#tool-80") == near(place)


def test_turning_the_screen_keeps_the_open_tool_in_sight(many):
    page = many("#tool=a.t120")
    for width, height in [(800, 390), (390, 800)]:
        page.set_viewport_size({"width": width, "height": height})
        assert shows(page, 120)


def test_a_chart_leads_to_its_tool(many):
    page = many()
    page.evaluate("document.querySelector('.charts').parentElement.open = true")
    page.click("#costliest-t33")
    assert shows(page, 33) and focused(page) == "tool-33"


def test_the_marks_are_explained_without_a_pointer(many):
    page = many()
    assert "only in words" in page.inner_text("#legend")
    assert in_sight(page, "#legend")
    page = many("#target=ollama&tool=a.t120")
    assert "only in words" in page.inner_text(".meaning")
    assert in_sight(page, ".meaning")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowUp")
    assert "whole schema" in settle(page).inner_text(".meaning")
    assert page.input_value(".detail :focus") == "openai"


@pytest.mark.parametrize("unfolded", [False, True])
def test_the_charts_do_not_hide_what_a_search_finds(example, visit, size, unfolded):
    example.configure(BUILT_IN)
    page = visit(example, size=size)
    if unfolded:
        page.evaluate("document.querySelector('.charts').parentElement.open = true")
    else:
        assert in_sight(page, ".row .name")
    page.fill("#search", "weather")
    assert in_sight(page, "#search") and in_sight(page, ".row .name")
    assert page.is_visible("#by-target") == (size == "desktop")
