"""The report page in headless Chromium: fixtures, and questions about what is on the screen."""

import shutil

import pytest

HOSTILE = '</script><img src=x onerror="window.ran=1"><!-- {{ 7*7 }} & \u2028 北京'
SIZES = {
    "desktop": {"width": 1400, "height": 900},
    "phone": {"width": 390, "height": 664},
}
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
# For the figures in the docs, in milliseconds: run with -s.
TIMES = """() => {
  const search = Array.from({ length: 9 }, () => {
    const start = performance.now();
    document.getElementById("search").oninput();
    document.body.offsetHeight;
    return performance.now() - start;
  });
  const load = performance.getEntriesByType("navigation")[0].duration;
  return { load, search: search.sort((a, b) => a - b)[4] };
}"""
# The element's first line is on the screen, and nothing, such as the headings, lies over it.
IN_SIGHT = """(element) => {
  const { left, top } = element.getBoundingClientRect();
  return [2, 12].every((down) => element.contains(document.elementFromPoint(left + 8, top + down)));
}"""


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS.split())


@pytest.fixture
def visit(browser):
    """Open a project's report. It may log nothing, and load nothing but itself."""
    page, noise = browser.new_page(offline=True), []
    page.on("console", noise.append)
    page.on("pageerror", noise.append)
    page.on("request", lambda r: "report.html" in r.url or noise.append(r.url))

    def run(project, address="", *options, size="desktop"):
        assert project.run("report", *options).code == 0
        page.set_viewport_size(SIZES[size])
        page.goto((project.root / "toolbake-report.html").as_uri() + address)
        return settle(page)

    yield run
    page.close()
    assert not noise


def settle(page):
    """Wait until the view is drawn, and the browser has done its own scrolling."""
    page.evaluate("""async () => {
      const frame = () => new Promise(requestAnimationFrame);
      do await frame(); while (document.querySelector("[aria-busy=true], .spec:empty"));
      await frame();
    }""")
    return page


def focused(page):
    return page.evaluate("document.activeElement.id")


def names(page, selector=".row"):
    return settle(page).locator(f"{selector} .name").all_inner_texts()


def top(page, selector):
    return settle(page).locator(selector).bounding_box()["y"]


def in_sight(page, selector):
    return settle(page).locator(selector).first.evaluate(IN_SIGHT)


def scroll(page, selector, to=300):
    """Bring an element to that height on the screen, and return where it is."""
    page.evaluate("(down) => scrollBy(0, down)", top(page, selector) - to)
    return top(page, selector)
