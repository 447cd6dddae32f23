"""How large a corpus's parameter schemas are on each target, against their sources."""

import json
from pathlib import Path
from typing import Any

from .specs import corpus_project, quietly, toolset_of

TARGETS = ("openai", "anthropic", "openai_strict", "anthropic_strict")


def _size(value: Any) -> int:
    return len(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def sizes(root: Path, corpus: Path) -> dict[str, int]:
    """Characters of minified JSON, by target and of the "sources", for a built corpus project."""
    characters = dict.fromkeys(("sources", *TARGETS), 0)
    for path in sorted(corpus.glob("*.json")):
        file = f"{toolset_of(path)}.json"
        built = json.loads((root / "generated/_data/schemas" / file).read_bytes())
        tools = json.loads(path.read_bytes())["tools"]
        characters["sources"] += sum(
            _size(t["inputSchema"]) for t in tools if t["name"] in built["tools"]
        )
        for target in TARGETS:
            entries = json.loads(
                (root / "generated/schemas" / target / file).read_bytes()
            )
            characters[target] += sum(
                _size(e.get("parameters") or e["input_schema"]) for e in entries
            )
    return characters


def print_sizes(folder: Path, corpus: Path) -> None:
    quietly(corpus_project(folder / "sizes", corpus, TARGETS), "generate")
    characters = sizes(folder / "sizes", corpus)
    print("\n| Parameter schemas | Characters | Of the sources |\n|---|--:|--:|")
    for name, size in characters.items():
        print(f"| {name} | {size:,} | {size / characters['sources']:.1%} |")
