"""The cost of one call in TypeScript beside Zod's, and of a large invalid call beside a valid one.

It needs Node 24, and `npm install --prefix tests/typescript`.
"""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.rows import Row

_PACKAGES = Path(__file__).resolve().parents[1] / "tests/typescript/node_modules"
_SPEC = """
closed: true
tools:
  forecast:
    description: Get the daily forecast for a city.
    parameters:
      required: [city]
      properties:
        city: {type: string}
        days: {type: integer, minimum: 1, maximum: 7, default: 3}
        unit: {enum: [celsius, fahrenheit], default: celsius}
  lists:
    description: Take long lists.
    parameters:
      properties:
        ids: {type: array, items: {type: integer}}
        unique: {type: array, items: {type: integer}, uniqueItems: true}
"""
_CONFIG = """
[tool.toolbake]
targets = ["openai", "openai_strict"]
[tool.toolbake.typescript]
output = "web"
"""


def rows(folder: Path) -> Iterator[Row]:
    if not _PACKAGES.is_dir():
        print(
            "TypeScript is skipped: npm install --prefix tests/typescript",
            file=sys.stderr,
        )
        return
    project = folder / "typescript"
    (project / "specs").mkdir(parents=True)
    (project / "specs/bench.yaml").write_text(_SPEC)
    (project / "pyproject.toml").write_text(_CONFIG)
    (project / "node_modules").symlink_to(_PACKAGES)
    shutil.copy(Path(__file__).with_suffix(".ts"), project / "bench.mts")
    toolbake = Path(sys.executable).with_name("toolbake")
    subprocess.check_output([toolbake, "generate"], cwd=project)
    times = json.loads(subprocess.check_output(["node", "bench.mts"], cwd=project))
    for target in ("openai", "openai_strict"):
        work = f"One call in TypeScript, `{target}`"
        yield Row(work, times[target], times["zod"], "µs", "JSON.parse + Zod")
    for side, what in (
        ("bad", "bad items"),
        ("last", "items of which the last is bad"),
        ("unique", "items under `uniqueItems`"),
    ):
        work = f"300,000 {what} in TypeScript, with repair"
        yield Row(work, times[side], times["valid"], "ms", "as many valid items")
