"""Recall on public requests, each with the tool that answers it."""

import json

import pytest

from benchmarks.selection import measure
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY


@pytest.fixture
def figures(shared, project, build):
    corpus = json.loads((shared / "corpus/selection.json").read_bytes())
    project.write("corpus.json", json.dumps(corpus["tools"]))
    assert project.run("import", "corpus.json").code == 0
    spec = (project.root / "specs/corpus.yaml").read_text("utf-8")
    package = build({"corpus": spec}, targets=["openai"])
    assert len(package.corpus.TOOLS) == 443
    requests = [(query["query"], query["tool"]) for query in corpus["queries"]]
    return lambda embed: measure(package, ["corpus"], requests, 10, embed)


@pytest.mark.shared
def test_with_no_model(figures):
    assert figures(None).recall >= 0.965


@pytest.mark.shared
@pytest.mark.external
def test_with_embeddings(figures):
    from examples.embedding import embed

    assert figures(embed).recall >= 0.98


@pytest.mark.external
def test_the_pages_embedding_function(toolbox):
    page = blocks(REPOSITORY / "docs/how-to/select-tools.md")
    [text] = [block.text for block in page if "fastembed" in block.text]
    setup, use = text.split("\n\n\n")
    assert setup in (REPOSITORY / "examples/embedding.py").read_text()
    from examples.embedding import embed

    exec(use, {"tools": toolbox(), "embed": embed})
