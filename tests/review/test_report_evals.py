"""`toolbake report --eval`: the files that it takes, and their results on the page."""

import json
import re
import shutil

import pytest

from tests.review import browsing
from tests.review.browsing import HOSTILE, in_sight, names, settle
from tests.support.projects import Project
from toolbake.evaluation.results import (
    Attempt,
    CaseResult,
    Comparison,
    Confusion,
    Rate,
    Results,
    WrittenCall,
)
from toolbake.lower.targets import BUILT_IN
from toolbake.review.report_evals import MAX_TEXT

browser, visit = browsing.browser, browsing.visit
PASS = Attempt(outcome="pass", right_tool=True, text="Not kept.")
ERROR = Attempt(outcome="error", reason="HTTP 503: overloaded")


def called(tool, arguments="{}", outcome="wrong-tool", **more):
    calls = [WrittenCall(tool=tool, arguments=arguments)]
    return Attempt(outcome=outcome, calls=calls, **more)


def case(tool, prompt, *attempts, **more):
    fields = {"place": "specs/a.yaml:7", "toolset": "a", **more}
    return CaseResult(tool=tool, prompt=prompt, attempts=list(attempts), **fields)


def results(*cases, **more):
    fields = {
        "target": "ollama",
        "model": "small-1",
        "search": False,
        "rates": {},
        "confused": [],
        "input_tokens": 12345,
        "output_tokens": 678,
    }
    return Results(toolbake_eval=1, cases=list(cases), **fields | more)


def written(project, **files):
    """The options that name these results."""
    for name, content in files.items():
        project.write(f"{name}.json", content.model_dump_json())
    return [word for name in files for word in ("--eval", f"{name}.json")]


def page_data(project, *options):
    assert project.run("report", *options).code == 0
    text = re.search(r'json">(.*?)</script>', project.read("toolbake-report.html"))[1]
    return json.loads(text)


WRONG = called("weather.get_weather", '{"city": "Oslo"}', reason="Not a forecast.")
INVALID = called("web.search_web", '{"query": ', "invalid")
MODEL = results(
    case("weather.get_forecast", "A week in Rome?", PASS, ERROR),
    case(
        "weather.get_forecast",
        "Rain in Oslo tomorrow?",
        WRONG,
        PASS,
        WRONG,
        before=[PASS],
        change="worse",
    ),
    case("weather.get_weather", "Is it warm in Lima?", PASS),
    case("web.search_web", "Who won the cup?", PASS, before=[INVALID], change="better"),
    case("web.fetch_url", "Open that page.", ERROR, ERROR),
    case("web.gone", "Crawl the site.", called("crawl")),
    case(None, "Tell me a joke.", called("web.search_web", text="Let me look.")),
    case(None, "Thanks!", PASS),
    rates={
        "passed": Rate(count=5, total=9, low=0.27, high=0.81),
        "right_tool": Rate(count=5, total=9, low=0.27, high=0.81),
        "invalid": Rate(count=0, total=8, low=0, high=0.32),
    },
    confused=[
        Confusion(expected=None, called="web.search_web", count=1),
        Confusion(expected="web.gone", called="crawl", count=1),
        Confusion(
            expected="weather.get_forecast", called="weather.get_weather", count=2
        ),
    ],
    against=Comparison(
        revision="main",
        rates={"passed": Rate(count=6, total=9, low=0.35, high=0.88)},
        better=1,
        worse=1,
        p_value=1,
        could_be_chance=True,
    ),
)
SEARCH = results(
    case("weather.get_forecast", "A week in Rome?", PASS),
    case("files.read_file", "What do my notes say?", Attempt(outcome="wrong-tool")),
    target=None,
    model=None,
    search=True,
    rates={"passed": Rate(count=1, total=2, low=0.09, high=0.91)},
)


@pytest.mark.parametrize(
    "content, error",
    [
        (None, "No such file"),
        (b"", "eval-bad-results"),
        (b"\xff\x00\x01", "eval-bad-results"),
        (b"[" * 5000, "eval-bad-results"),
        (b'{"toolbake_eval": 2}', "toolbake_eval: Input should be 1"),
        (MODEL.model_dump_json()[:-40], "eval-bad-results"),
    ],
    ids=["missing", "empty", "binary", "deep", "newer", "cut"],
)
def test_a_bad_file_is_named_and_leaves_the_old_page(project, content, error):
    good = written(project, good=MODEL)
    assert project.run("report", *good).code == 0
    page = project.read("toolbake-report.html")
    if content is not None:
        project.write("bad.json", content)
    done = project.run("report", "--eval", "bad.json", *good)
    assert done.code == 1 and "bad.json" in done.err and error in done.err
    assert project.read("toolbake-report.html") == page


def test_columns_are_named_by_whatever_tells_the_files_apart(project):
    def columns(**files):
        data = page_data(project, *written(project, **files))
        return [run["name"] for run in data["evals"]]

    assert columns(a=MODEL, b=SEARCH) == ["ollama", "search"]
    assert columns(a=MODEL, b=results(model="big")) == ["small-1", "big"]
    assert columns(a=MODEL, b=MODEL) == ["a", "b"]
    assert columns(**{"x/a": MODEL, "y/a": MODEL}) == ["ollama 1", "ollama 2"]


def test_the_page_holds_no_passing_answer_no_endless_one_and_no_folder(project):
    endless = case("a.b", "Go.", PASS, Attempt(outcome="wrong-tool", text="x" * 10**6))
    path = project.write("a.json", results(endless).model_dump_json())
    [run] = page_data(project, "--eval", path, "--eval", path)["evals"]
    [answer] = run["cases"][0]["answers"]
    assert answer["text"] == "x" * MAX_TEXT + "… (1,000,000 characters in all)"
    page = project.read("toolbake-report.html")
    assert PASS.text not in page and str(project.root) not in page


def unfolded(page, title):
    fold = page.locator(".fold", has=page.locator("summary", has_text=title)).first
    fold.locator("summary").press("Enter")
    fold.locator(".case").first.wait_for()
    return fold.inner_text()


def texts(page, selector):
    found = settle(page).locator(selector).all_inner_texts()
    return [" ".join(text.split()) for text in found]


@pytest.mark.external
def test_with_no_eval_the_page_shows_none_of_it(example, visit):
    page = visit(example, "#tool=web.fetch_url&cases=failing")
    assert page.locator("#evals, #cases, .score, .scored, .tool-cases *").count() == 0
    assert len(names(page)) == 10


@pytest.mark.external
def test_each_file_has_a_summary(example, visit):
    page = visit(example, "", *written(example, model=MODEL, search=SEARCH))
    assert texts(page, ".eval h2") == [
        "ollama · small-1",
        "Search alone, with no model",
    ]
    assert texts(page, ".rates tbody tr") == [
        "Passed 56% 27–81% 5/9",
        "before 67% 35–88% 6/9",
        "Right tool 56% 27–81% 5/9",
        "Invalid calls 0% 0–32% 0/8",
        "Passed 50% 9–91% 1/2",
    ]
    assert texts(page, ".pair") == [
        "weather.get_forecast → weather.get_weather 2",
        "no call → web.search_web 1",
        "web.gone (no longer in the specs) → crawl (not in the specs) 1",
    ]
    model, search = texts(page, ".eval")
    assert "12,345 tokens in, 678 out" in model and "tokens" not in search
    assert "4 of 7 cases passed, 1 case had no answer" in model
    assert "1 case got better and 1 worse. That could be chance (p = 1)." in model
    assert "Rain in Oslo" in unfolded(page, "Got worse (1)")
    assert re.search(
        r'(?s)the cup.*At main:.*{"query":', unfolded(page, "Got better (1)")
    )
    assert "Let me look." in unfolded(page, "No call is right (1 of 2 cases passed)")
    assert unfolded(page, "Provider errors").count("HTTP 503") == 2
    assert "Crawl the site." in unfolded(page, "Tool no longer in the specs (1)")


@pytest.mark.external
@pytest.mark.parametrize("size", browsing.SIZES)
def test_rows_give_scores_and_details_give_cases(example, visit, size):
    page = visit(example, "", *written(example, model=MODEL, search=SEARCH), size=size)

    def scores(tool):
        return (
            page.locator(".row", has_text=tool)
            .locator(".score:visible")
            .all_inner_texts()
        )

    assert scores("get_forecast") == ["1/2", "1/1"]
    assert (scores("fetch_url"), scores("write_file")) == (["?"], [])
    page.select_option("#cases", "failing")
    assert names(page) == ["files.read_file", "weather.get_forecast"]
    assert in_sight(page, ".row .name")
    page.select_option("#cases", "failing:ollama")
    page.reload()
    assert names(page) == ["weather.get_forecast"]
    page.locator(".row .score:visible").first.click()
    failing, passing, found = texts(page, ".detail .case")
    assert failing == (
        "✕ Rain in Oslo tomorrow? got worse specs/a.yaml:7 Wrong tool in 2 of 3 attempts: "
        'Not a forecast. Called weather.get_weather {"city": "Oslo"}'
    )
    assert passing.startswith("✓ A week") and "Provider error in 1 of 2" in passing
    assert found == "✓ A week in Rome? specs/a.yaml:7"

    page.locator(".detail .tool-link").press("Enter")  # which the filter would hide
    assert names(page, ".open") == ["weather.get_weather"] and in_sight(
        page, ".detail td"
    )
    page.go_back()
    assert names(page, ".open") == names(page) == ["weather.get_forecast"]


@pytest.mark.external
def test_back_from_a_tool_returns_to_the_case_that_led_there(example, visit):
    page = visit(example, "", *written(example, model=MODEL), size="phone")
    page.click("#evals > summary")
    unfolded(page, "No call is right")
    link = ".eval .case .tool-link"
    place = browsing.scroll(page, link)
    page.click(link)
    assert names(page, ".open") == ["web.search_web"] and in_sight(page, ".detail td")
    page.go_back()
    assert browsing.top(page, link) == pytest.approx(place, abs=2)


@pytest.mark.external
@pytest.mark.parametrize("size", browsing.SIZES)
def test_a_models_text_stays_text_and_inside_the_page(example, visit, size):
    text = HOSTILE + "x" * 300
    answer = called(text, text, text=text, reason=text, searches=[text])
    nothing = {"passed": Rate(count=0, total=0, low=0, high=1)}
    hostile = results(
        case("web.fetch_url", text, answer, place=text),
        case("__proto__", text, answer, before=[], change="better"),
        case("web.fetch_url", "Never asked."),
        model=text,
        target=text,
        rates=nothing,
        confused=[Confusion(expected=text, called=text, count=1)],
        against=MODEL.against.model_copy(update={"revision": text}),
    )
    options = written(example, a=hostile, b=results())
    page = visit(example, "#tool=web.fetch_url", *options, size=size)
    assert page.locator(".detail .written").all_text_contents() == [text, text]
    assert in_sight(page, ".open .name") and in_sight(page, ".detail td")
    page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
    assert not re.search("NaN|undefined|null", settle(page).inner_text("#evals"))
    assert page.evaluate("[document.images.length, window.ran]") == [0, None]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.external
@pytest.mark.shared
def test_5000_cases_are_drawn_a_part_at_a_time(corpus, tmp_path, visit):
    project = Project(shutil.copytree(corpus.root, tmp_path / "all"))
    project.configure(BUILT_IN)
    labels = [f"{t['toolset']}.{t['name']}" for t in page_data(project)["tools"]]
    cases = [
        case(
            labels[n % len(labels)],
            f"Request {n}: find last week's entries, and tell me which are still open.",
            (
                PASS
                if n % 5
                else called(labels[n % 97], json.dumps({"id": n, "q": "open"}))
            ),
        )
        for n in range(5000)
    ]
    page = visit(project, "", *written(project, big=results(*cases)))
    size = (project.root / "toolbake-report.html").stat().st_size
    print(size, "bytes", page.evaluate(browsing.TIMES))
    assert page.locator(".case").count() == 0 and size < 6_500_000
    page.evaluate("document.getElementById('evals').open = true")
    unfolded(page, "Failing cases (1,000)")
    page.click(".fold .plain")
    assert page.locator(".case").count() == 40
    page.evaluate("(tool) => location.hash = new URLSearchParams({ tool })", labels[-1])
    assert names(page, ".open") == labels[-1:] and len(names(page)) <= 50
