"""Recall on public requests, each with the tool that answers it."""

import json
import re
from pathlib import Path

import pytest
import yaml

from benchmarks.selection import measure
from tests.support.pages import blocks
from tests.support.projects import REPOSITORY
from toolbake.runtime.toolbox.tokens import estimate_tokens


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
def test_the_pages_embedding_function(build):
    page = blocks(REPOSITORY / "docs/how-to/select-tools.md")
    [text] = [block.text for block in page if "fastembed" in block.text]
    setup, use = text.split("\n\n\n")
    assert setup in (REPOSITORY / "examples/embedding.py").read_text()
    from examples.embedding import embed

    specs = {Path(b.title).stem: b.text for b in page if b.language == "yaml"}
    package = build(specs)
    tools = package.Toolbox(
        [t.bind(repr) for name in specs for t in getattr(package, name).TOOLS.values()]
    )
    exec(use, {"tools": tools, "embed": embed})
    with pytest.raises(AssertionError):
        exec(use, {"tools": tools, "embed": None})


@pytest.mark.shared
def test_search_tools_on_real_apis(shared, project, build):
    files = yaml.safe_load(Path(__file__).with_name("requests.yaml").read_bytes())
    specs, ranks = {}, []
    for number, file in enumerate(files):
        name, source = f"api{number}", str(shared / "corpus" / file)
        project.run("import", source, "--name", name, "--no-returns")
        specs[name] = (project.root / f"specs/{name}.yaml").read_text("utf-8")
    package = build(specs, targets=["mcp"])
    for name, requests in zip(specs, files.values(), strict=True):
        tools = getattr(package, name).TOOLS.values()
        toolbox = package.Toolbox([tool.bind(repr) for tool in tools]).searchable()
        for query, right in requests.items():
            [result] = toolbox.run([package.Call("search_tools", {"query": query})])
            assert estimate_tokens(result.content) < 1100
            names = re.findall(r"^(\S+) \[", result.content, re.MULTILINE)
            ranks.append([name in right for name in names])
    assert sum(map(any, ranks)) / len(ranks) >= 0.92
    assert sum(any(rank[:1]) for rank in ranks) / len(ranks) >= 0.7
