"""Which tools a request finds with no model."""

import pytest

from benchmarks.selection import EXAMPLE_REQUESTS, measure
from toolbake.runtime.search.terms import stem


@pytest.mark.parametrize(
    ("text", "best"),
    [
        ("http hooks", "forge_listHTTPHooks"),
        ("call forge_listHTTPHooks", "forge_listHTTPHooks"),
        ("any WEBHOOK?", "forge_listHTTPHooks"),
        ("duplicate it", "forge_fork"),
        ("merging", "forge_merge"),
        ("which strategies exist", "forge_merge"),
        ("squash them", "forge_merge"),
        ("my commits", "forge_merge"),
        ("remove the branch", "forge_delete_branch"),
        ("add a branch", "forge_create_branch"),
        ("the repo", "forge_fork"),
        ("that reposiotry", "forge_fork"),
        ("web\u200bhooks", "forge_listHTTPHooks"),
        ("ｗｅｂｈｏｏｋｓ", "forge_listHTTPHooks"),
        ("明天去上海的火车有哪些", "trains"),
        ("帮我订个酒店吧", "hotels"),
        ("请列出webhooks好吗", "forge_listHTTPHooks"),
        ("un CAFE", "cafes"),
        ("un cafe\u0301", "cafes"),
        ("택시 불러줘", "taxis"),
        ("расписание", "museums"),
    ],
)
def test_the_best_tool_comes_first(toolbox, text, best):
    tools = toolbox("forge", "travel")
    chosen = list(tools.select(text).tools)
    assert chosen[0] == best and len(chosen) < len(tools.tools)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Will it snow?", {"get_weather", "get_forecast"}),
        ("今天会下雨吗", {"get_weather", "get_forecast"}),
        ("https://a.example/b", {"search_web", "fetch_url"}),
    ],
)
def test_keywords_find_a_whole_toolset(toolbox, text, names):
    assert set(toolbox().select(text).tools) == names


def test_a_like_verb_alone_finds_nothing(toolbox):
    assert "get_weather" not in toolbox().select("retrieve that file").tools


def test_a_keyword_can_be_one_character(package, toolbox):
    chosen = toolbox("forge", "travel").select("还有票吗")
    assert set(chosen.tools) == set(package.travel.TOOLS)


@pytest.mark.parametrize(
    "text",
    [
        "Get the weather forecast for Paris and save it",
        "查一下北京的天气预报，然后保存",
    ],
)
def test_a_second_topic_is_kept(toolbox, text):
    chosen = toolbox().select(text).tools
    assert {"get_forecast", "write_file"} <= set(chosen) and "query_user" not in chosen


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \n",
        "?!",
        "yes please",
        "Get me a joke",
        "你今天好吗",
        "\ud800",
        "🙂",
        "a" * 10**5,
    ],
    ids=lambda text: ascii(text[:14]),
)
def test_with_no_match_every_tool_stays_whatever_the_limit(toolbox, text):
    tools = toolbox()
    assert list(tools.select(text, limit=2).tools) == list(tools.tools)


def test_one_topic_saves_most_of_the_tokens(package):
    toolsets = ["weather", "database", "files", "web"]
    figures = measure(package, toolsets, list(EXAMPLE_REQUESTS.items()))
    assert figures.recall == 1 and figures.saved >= 0.6


@pytest.mark.parametrize(
    "text", ["list the orders of user 1", "orders over 100", "search the web"]
)
def test_one_topic_brings_one_toolset(toolbox, text):
    assert (
        len({repr(t).partition(".")[0] for t in toolbox().select(text).tools.values()})
        == 1
    )


@pytest.mark.parametrize(
    "forms",
    [
        "calculate calculates calculated calculating calculation calculator",
        "query queries queried querying",
        "movie movies",
        "address addresses",
        "status statuses",
        "ship ships shipped shipping shipment",
        "file files",
        "save saves saved saving",
        "notify notifies notification notifications",
        "summary summaries summarise summarize summarized",
        "search searches searching",
        "box boxes",
        "order orders ordered ordering",
        "add adds added adding",
        "pay pays payment payments",
        "id ids",
        "api apis",
    ],
)
def test_forms_of_a_word_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize("pair", ["new news", "user use", "string str", "weather wear"])
def test_other_words_do_not(pair):
    assert len(set(map(stem, pair.split()))) == 2
