"""Projects to measure: of made-up tools about as large as real ones, or of a corpus folder."""

import contextlib
import io
import json
import random
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml

from toolbake.cli import main

TARGETS = ["openai", "anthropic", "gemini", "xai"]
TOOLS_PER_SET = 20
_WORDS = (
    "account address branch budget channel comment customer date document event "
    "file filter folder group invoice issue label limit message name note order "
    "owner page project query record region report status task team ticket title "
    "user version".split()
)


def made_up_toolset(number: int) -> dict[str, Any]:
    draw = random.Random(number)

    def text(words: int) -> str:
        return " ".join(draw.choices(_WORDS, k=words)).capitalize() + "."

    def field(depth: int) -> dict[str, Any]:
        plain: list[dict[str, Any]] = [
            *[{"type": "string"}] * 6,
            {"type": "string", "minLength": 1, "maxLength": 200},
            {"type": "integer", "minimum": 1, "maximum": 100, "default": 20},
            {"type": "number"},
            {"type": "boolean"},
            {"type": "string", "enum": draw.sample(_WORDS, 4)},
            {"type": "array", "items": {"type": "string"}},
            {"type": ["string", "null"]},
        ]
        schema = (
            fields(depth - 1) if depth and draw.random() < 0.07 else draw.choice(plain)
        )
        return {**schema, "description": text(draw.randint(3, 14))}

    def fields(depth: int) -> dict[str, Any]:
        names = draw.sample(_WORDS, draw.randint(1, 7))
        properties = {name: field(depth) for name in names}
        return {"type": "object", "properties": properties, "required": names[:2]}

    tools = {
        f"{draw.choice(_WORDS)}_{number}_{index}": {
            "description": text(draw.randint(6, 40)),
            "parameters": fields(2),
        }
        for index in range(TOOLS_PER_SET)
    }
    return {"tools": tools}


def _configure(root: Path, targets: Iterable[str]) -> None:
    (root / "specs").mkdir(parents=True)
    config = f"[tool.toolbake]\ntargets = {json.dumps(list(targets))}\n"
    (root / "pyproject.toml").write_text(config)


def made_up_project(root: Path, tools: int) -> Path:
    _configure(root, TARGETS)
    for number in range(tools // TOOLS_PER_SET):
        spec = yaml.dump(
            made_up_toolset(number), Dumper=yaml.CSafeDumper, sort_keys=False
        )
        (root / f"specs/set_{number}.yaml").write_text(spec)
    return root


def corpus_project(root: Path, corpus: Path, targets: Iterable[str] = TARGETS) -> Path:
    """A toolset for each JSON file of tools in `corpus`."""
    _configure(root, targets)
    for path in sorted(corpus.resolve().glob("*.json")):
        quietly(root, "import", str(path), "--name", toolset_of(path))
    return root


def toolset_of(path: Path) -> str:
    return "set_" + re.sub(r"\W", "_", path.stem).lower()


def quietly(root: Path, *argv: str) -> int:
    """The command, in this process."""
    with (
        contextlib.chdir(root),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.redirect_stderr(io.StringIO()),
    ):
        return main(argv)
