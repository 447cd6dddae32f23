"""Measure `Toolbox.select`: recall, tokens saved and the time of a query.

    python -m benchmarks.selection CORPUS [--embed examples.embedding:embed]

CORPUS is a folder whose selection.json holds `tools` (tool JSON) and `queries` (each a `query`
and the name of the `tool` that answers it). The example specs are measured as well.
"""

import argparse
import importlib
import json
import pkgutil
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from toolbake.runtime.toolbox.tokens import estimate_tokens

ROOT = Path(__file__).parent.parent
# Model-labelled requests, each about one topic of the example specs.
EXAMPLE_REQUESTS = {
    "What's the weather like in Beijing?": "get_weather",
    "will it rain in Oslo on friday": "get_forecast",
    "北京今天天气怎么样？": "get_weather",
    "上海未来三天的天气预报": "get_forecast",
    "Who is the customer with the email ann@example.com?": "query_user",
    "Show me the orders over 100 dollars": "query_order",
    "Change the status of order 7 to shipped": "update_record",
    "帮我查一下用户 5 的订单": "query_order",
    "What does notes/todo.txt say?": "read_file",
    "Save this shopping list to a file": "write_file",
    "what's in the reports directory": "list_files",
    "把这段话保存到文件里": "write_file",
    "Search for the latest news on fusion power": "search_web",
    "Summarise https://example.com/docs": "fetch_url",
    "搜索一下今天的新闻": "search_web",
    "打开这个链接看看": "fetch_url",
}


class Figures(NamedTuple):
    recall: float
    """The share of requests whose tool was selected."""
    unmatched: float
    """The share of requests that matched nothing, and so got every tool."""
    saved: float
    least_saved: float
    first_ms: float
    mean_ms: float
    slowest_ms: float


def measure(
    package: Any,
    toolsets: list[str],
    requests: list[tuple[str, str]],
    limit: int = 10,
    embed: Any = None,
) -> Figures:
    """Tokens are those of the `openai` target's JSON, as the runtime estimates them."""

    def tokens(toolbox: Any) -> int:
        entries = package.targets.openai.tools(toolbox)
        text = json.dumps(entries, ensure_ascii=False, separators=(",", ":"))
        return estimate_tokens(text)

    tools = (t for name in toolsets for t in getattr(package, name).TOOLS.values())
    everything = package.Toolbox(*(tool.bind(repr) for tool in tools))
    times, chosen = [], []
    for text, _ in [requests[0], *requests]:
        start = time.perf_counter()
        chosen.append(everything.select(text, limit=limit, embed=embed))
        times.append((time.perf_counter() - start) * 1000)
    whole = tokens(everything)
    saved = [1 - tokens(box) / whole for box in chosen[1:]]
    narrowed = [
        tool in box.tools
        for (_, tool), box in zip(requests, chosen[1:], strict=True)
        if len(box.tools) < len(everything.tools)
    ]
    return Figures(
        recall=sum(narrowed) / len(requests),
        unmatched=1 - len(narrowed) / len(requests),
        saved=statistics.mean(saved),
        least_saved=min(saved),
        first_ms=times[0],
        mean_ms=statistics.mean(times[1:]),
        slowest_ms=max(times[1:]),
    )


def compiled(folder: Path, tools: list[Any]) -> Any:
    """The example specs and the toolset `corpus`, as an imported package."""
    shutil.copytree(ROOT / "specs", folder / "specs")
    config = '[tool.toolbake]\noutput = "measured"\ntargets = ["openai"]\n'
    (folder / "pyproject.toml").write_text(config)
    (folder / "corpus.json").write_text(json.dumps(tools))
    command = Path(sys.executable).with_name("toolbake")
    for words in (["import", "corpus.json"], ["generate"]):
        done = subprocess.run([command, *words], cwd=folder, capture_output=True)
        if done.returncode:
            sys.exit(done.stderr.decode())
    sys.path.insert(0, str(folder))
    return importlib.import_module("measured")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--embed", type=pkgutil.resolve_name, metavar="MODULE:NAME")
    options = parser.parse_args()
    corpus = json.loads((options.corpus / "selection.json").read_bytes())
    queries = [(query["query"], query["tool"]) for query in corpus["queries"]]
    examples = ["weather", "database", "files", "web"]
    runs = [("corpus", ["corpus"], queries, limit) for limit in (1, 5, 10)]
    runs.append(("examples", examples, list(EXAMPLE_REQUESTS.items()), 10))
    print(f"{len(corpus['tools'])} tools, {len(queries)} requests")
    print(f"{'':24}", *(f"{name:>11}" for name in Figures._fields))
    with tempfile.TemporaryDirectory() as folder:
        package = compiled(Path(folder), corpus["tools"])
        for embed in dict.fromkeys((None, options.embed)):
            for name, toolsets, requests, limit in runs:
                figures = measure(package, toolsets, requests, limit, embed)
                print(
                    f"{name:9}{'fused' if embed else 'lexical':8}top {limit:<3}",
                    *(f"{share:11.1%}" for share in figures[:4]),
                    *(f"{ms:11.2f}" for ms in figures[4:]),
                )


if __name__ == "__main__":
    main()
