"""The contract with an embedding function. test_corpus.py uses a real model."""

from concurrent.futures import ThreadPoolExecutor

import pytest

MEANINGS = [("umbrella", "city"), ("user", "order"), ("memo", "file"), ("site", "web")]


class Model:
    """One axis for each topic."""

    def __init__(self):
        self.batches = []

    def embed(self, texts):
        self.batches.append(texts)
        return ([sum(w in text for w in words) for words in MEANINGS] for text in texts)


def test_meaning_finds_what_words_cannot(toolbox):
    tools = toolbox()
    assert len(tools.select("umbrella?").tools) == len(tools.tools)
    chosen = tools.select("umbrella?", embed=Model().embed)
    assert set(chosen.tools) == {"get_weather", "get_forecast"}


def test_words_and_meaning_both_count(toolbox):
    chosen = toolbox().select("umbrella tomorrow? 链接", embed=Model().embed)
    assert list(chosen.tools)[:2] == ["get_forecast", "get_weather"]
    assert "fetch_url" in chosen.tools


def test_tools_are_embedded_once_for_all_threads(toolbox):
    tools, model = toolbox(), Model()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda text: tools.select(text, embed=model.embed), "abcdefgh"))
    assert [len(batch) for batch in model.batches] == [10] + [1] * 8
    assert model.batches[0][2].startswith(
        "query user: Look up one user, by id or by email address. id, email database, "
    )
    other = Model()
    tools.select("memo", embed=other.embed)
    assert [len(batch) for batch in other.batches] == [10, 1]


def test_vectors_that_tell_nothing_leave_every_tool(toolbox):
    chosen = toolbox().select("hmm", 2, embed=lambda texts: [[0, 0] for _ in texts])
    assert len(chosen.tools) == 10


@pytest.mark.parametrize(
    ("embed", "error", "words"),
    [
        (lambda texts: [0.1, 0.2], TypeError, "a vector of numbers for each"),
        (lambda texts: None, TypeError, "returned a NoneType"),
        (lambda texts: [[1.0]], ValueError, "1 vectors for 10 texts"),
        (lambda texts: [[1.0] * len(t) for t in texts], ValueError, "one length"),
        (lambda texts: [[float("nan")] for _ in texts], ValueError, "NaN"),
        (lambda texts: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_faulty_function_raises_and_spoils_nothing(toolbox, embed, error, words):
    tools = toolbox()
    with pytest.raises(error, match=words):
        tools.select("memo", embed=embed)
    assert "read_file" in tools.select("memo", embed=Model().embed).tools
