"""A conversation offers `read_result` once a result has been cut, on every wire."""

import re

import pytest

from tests.conversation.desk import TARGETS, accepted

ROWS = [{"id": n, "title": f"ticket {n}"} for n in range(400)]


def reading_on(desk, wire, seen):
    def say(request):
        accepted(wire, request.body)
        if not request.results:
            assert "read_result" not in request.tools
            return desk.call("photo")
        assert request.tools.count("read_result") == 1
        seen.extend(re.findall(r"ticket (\d+)", content := request.results[0].content))
        handle = re.search(r"res_[\w-]+", content)
        return desk.call("read_result", handle=handle[0]) if handle else "Done."

    return desk.pkg.testing.Model(desk.target(wire), desk.toolbox, say)


@pytest.fixture
def listing(desk):
    desk.toolbox = desk.pkg.Toolbox(desk.tools["photo"].bind(lambda args: ROWS))
    return desk


@pytest.mark.parametrize("wire", TARGETS)
def test_the_model_reads_every_row_across_saves(listing, wire):
    chat, seen = listing.chat(wire), []
    model = reading_on(listing, wire, seen)
    while not chat.done:
        chat.step(model.create)
        chat = listing.reload(chat, refresh_tools=len(seen) % 2 == 1)
    assert (chat.text, seen) == ("Done.", [str(n) for n in range(400)])


def test_it_stays_on_offer_after_a_switch_and_with_a_history(listing):
    chat = listing.chat("anthropic")
    chat.run(listing.model("anthropic", listing.call("photo"), "Done.").create)
    later = listing.chat("anthropic", history=chat.messages)
    chat.switch(listing.target("openai_chat"))
    chat.send("And the rest?")
    for each in (chat, later):
        assert "'read_result'" in repr(each.request()["tools"])


def test_a_new_handle_does_not_hide_that_the_model_repeats_itself(listing):
    chat = listing.chat("anthropic")
    chat.run(listing.model("anthropic", *[listing.call("photo")] * 3, "Done.").create)
    assert "3 times in a row" in chat.save()


@pytest.mark.parametrize("wire", TARGETS)
def test_a_load_leaves_the_request_as_it_was(listing, wire):
    chat = listing.chat(wire, output=listing.verdict)
    script = [listing.call("photo"), listing.call("verdict", solved=True)]
    chat.run(listing.model(wire, *script).create)
    chat.send("And the rest?")
    for turns in (2, 1):
        chat.trim(turns=turns)
        assert "'read_result'" in repr(chat.request())
        assert repr(listing.reload(chat).request()) == repr(chat.request())
