"""The page of examples/support in headless Chromium, under each engine and at two widths."""

import re
import shutil

import pytest

from tests.examples.running import PATIENCE, generated_copy
from tests.examples.support_service import (
    AGENT,
    ENGINES,
    MANAGER,
    Held,
    refund,
    reply,
    serving,
)
from tests.review.browsing import FLAGS, HOSTILE
from tests.support.servers import Say

pytestmark = pytest.mark.external

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 640}
OVERFLOWS = """[...document.querySelectorAll("html, main, #log, #log *")].filter(
  (each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.outerHTML)"""
IS_IN_SIGHT = """(button) => {
  const {x, y, height} = button.getBoundingClientRect();
  return document.elementFromPoint(x + 5, y + height - 5) === button;
}"""


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with serving(generated_copy("support", tmp_path_factory.mktemp("page"))) as service:
        yield service


@pytest.fixture
def service(running):
    running.reset()
    return running


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium")
    assert program, "install chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS.split())


class Tab:
    def __init__(self, context, url):
        self.page = context.new_page()
        self.page.goto(url)
        self.draft = self.page.get_by_role("textbox", name="Message")

    def send(self, text):
        self.draft.fill(text)
        self.draft.press("Enter")

    def shows(self, text, role="log"):
        self.page.get_by_role(role).filter(has_text=text).wait_for()

    def button(self, name):
        return self.page.get_by_role("button", name=name)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def sign_in(self, token):
        self.page.select_option("#user", token)


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def new_tab(browser, service):
    """No script of the page may raise."""
    context, errors = browser.new_context(viewport=DESKTOP), []
    context.set_default_timeout(PATIENCE * 1000)
    context.on("weberror", lambda error: errors.append(error.error))
    yield lambda: Tab(context, service.url)
    context.close()
    assert not errors


@pytest.fixture
def tab(new_tab, engine, service):
    tab = new_tab()
    tab.page.select_option("#engine", engine)
    yield tab
    assert set(service.sql("SELECT engine FROM chats")) == {(engine,)}


def test_a_pause_outlasts_a_reload_and_a_message_and_is_approved_once(
    service, tab, new_tab
):
    service.script = [Say("Let me see.", [refund(25)]), reply("It is refunded.")]
    tab.send("Refund the atlas.")
    tab.shows("amount: 25")
    tab.send("Is it done?")
    tab.shows("Not sent.", "alert")
    tab.page.reload()
    tab.shows("Waiting for a decision.", "status")
    assert tab.draft.input_value() == "Is it done?"
    other = new_tab()
    other.shows("amount: 25")
    assert service.rows("refunds") == []

    tab.button("Approve").dblclick()
    for each in (tab, other):
        each.shows("It is refunded.")
        assert each.texts(".message, .text, fieldset, .reply") == [
            "Refund the atlas.",
            "Let me see.",
            "Approved.",
            "It is refunded.",
        ]
        assert each.texts("#problem") == [""]
    assert service.rows("ledger") == [("books", "-25.00")]


def test_a_run_outlasts_a_reload_and_a_message_waits_in_the_box(service, tab, new_tab):
    held = Held(reply("Done."))
    service.script = [Say("One moment.", [refund(5)]), held, reply("You are welcome.")]
    tab.send("Refund 5.")
    tab.shows("refund: done")
    tab.send("Thanks.")
    tab.shows("Not sent.", "alert")
    tab.page.reload()
    for each in (new_tab(), tab):
        each.shows("One moment.")
        each.shows("Working", "status")
    held.release()
    tab.shows("Done.")
    tab.draft.press("Enter")
    tab.shows("You are welcome.")
    assert tab.texts(".message") == ["Refund 5.", "Thanks."]
    assert (tab.draft.input_value(), len(service.rows("ledger"))) == ("", 1)


def test_nothing_of_one_user_shows_after_a_switch(service, tab):
    held = Held(reply("Secret reply."))
    service.script = [held, reply("About bikes.")]
    tab.send("Secret question.")
    tab.shows("Secret question.")
    tab.draft.fill("Secret draft.")
    late = []  # a reading of the first user's chat, which arrives after the switch
    tab.page.route("**/chats/*?after=*", lambda route: late.append(route), times=1)
    while not late:
        tab.page.wait_for_timeout(20)
    tab.sign_in(AGENT)
    assert "Secret" not in tab.page.content() + tab.draft.input_value()
    held.release()
    [[chat]] = service.sql("SELECT id FROM chats")
    service.run(MANAGER, chat)
    late[0].continue_()
    tab.send("Bikes?")
    tab.shows("About bikes.")
    assert "Secret" not in tab.page.content() + str(service.seen[-1].body)
    tab.page.reload()
    tab.shows("About bikes.")

    tab.sign_in(MANAGER)
    tab.shows("Secret reply.")
    assert tab.draft.input_value() == "Secret draft."
    assert "ikes?" not in tab.page.content()


def test_a_pause_in_an_earlier_chat_is_found_and_decided_by_the_back_office(
    service, tab
):
    service.script = [Say(calls=[refund(25)]), reply("Hello."), reply("Refunded.")]
    tab.send("Refund it.")
    tab.shows("amount: 25")
    tab.page.select_option("#chat", label="New chat")
    tab.send("Hello?")
    tab.shows("Hello.")
    tab.page.select_option("#chat", label="Waiting: Refund it.")
    tab.shows("amount: 25")
    command = re.search(r"approve\.py (\w+ \w+ yes)", tab.texts("fieldset")[0])[1]
    assert service.back_office(*command.split()).returncode == 0
    tab.shows("Refunded.")
    assert service.rows("refunds") == [(1, "25.00")]


def test_it_works_by_keyboard(service, tab):
    def tab_to(name):
        for _ in range(12):
            keys.press("Tab")
            if tab.page.locator(":focus").and_(name).count():
                return
        raise AssertionError(f"Tab never reaches {name}")

    keys = tab.page.keyboard
    service.script = [Say(calls=[refund(25)]), reply("It was declined.")]
    tab_to(tab.draft)
    keys.type("Refund it.\n")
    tab.shows("amount: 25")
    tab_to(tab.button("Decline"))
    keys.press("Enter")
    tab.shows("It was declined.")
    assert tab.texts("fieldset") == ["Declined."] and service.rows("refunds") == []
    assert tab.page.evaluate("document.activeElement.id") == "log"


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_text_stays_text_and_wraps(service, tab, size, tmp_path):
    text = f'"{HOSTILE}" {"x" * 150}'
    answer = f"{text}\nA second line. " + "And more words. " * 12
    service.script = [reply(answer), Say(text, [refund(25)])]
    tab.page.set_viewport_size(size)
    tab.send(text)
    tab.shows("A second line.")
    tab.send("Refund it.")
    tab.shows("amount: 25")
    tab.send("Well?")
    tab.shows("Not sent.", "alert")
    tab.page.screenshot(path=tmp_path / "page.png")
    assert tab.texts(".message, .reply, .text") == [text, answer, "Refund it.", text]
    assert tab.page.locator("img").count() == 0
    assert tab.page.evaluate(OVERFLOWS) == []
    for name in ("Approve", "Send"):
        assert tab.button(name).evaluate(IS_IN_SIGHT)


def test_each_failure_is_said_in_words_and_loses_nothing(service, tab):
    page = tab.page
    service.script = [Say(calls=[refund(25)]), reply("Refunded.")]
    page.context.set_offline(True)
    tab.send("Refund it.")
    tab.shows("The service cannot be reached.", "alert")
    page.context.set_offline(False)
    service.down = {"responses", "anthropic"}
    tab.draft.press("Enter")
    tab.shows("The assistant could not finish.")
    service.down = set()
    tab.button("Try again").click()
    page.route("**/approvals/*", lambda r: r.fulfill(status=502, body="<p>"), times=1)
    tab.button("Approve").click()
    tab.shows("The service failed, with status 502.", "alert")
    tab.button("Approve").click()
    tab.shows("Refunded.")
    assert tab.texts(".message, #problem") == ["Refund it.", ""]

    service.sql(
        "UPDATE chats SET status = 'running', started = 0"
    )  # as a kill leaves it
    tab.shows("its calls may have run", "status")


@pytest.mark.parametrize("stop", ["refused", "cut_off"])
def test_a_run_with_no_answer_says_so_and_the_chat_goes_on(service, tab, stop):
    service.script = [Say("Well", stop=stop)] * 5
    tab.send("Refund 5.")
    tab.shows(re.compile("refused to answer|was cut off|could not finish"))
    service.script = [reply("Here I am.")]
    tab.send("Hello?")
    tab.shows("Here I am.")
    assert tab.texts(".reply") == ["Here I am."]


@pytest.mark.parametrize("engine", ["conversation"])
def test_a_run_past_its_budget_says_so_and_the_chat_goes_on(service, tab):
    service.script = [Say(calls=[refund(5)] * 101), reply("Here I am.")]
    tab.send("Refund 5.")
    tab.shows("reached its limit")
    tab.send("Hello?")
    tab.shows("Here I am.")
    assert service.rows("refunds") == []
