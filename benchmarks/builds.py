"""The compiler and the start of a generated package, each timed as a whole process."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import psutil

from .rows import Row
from .specs import TOOLS_PER_SET, corpus_project, made_up_project, made_up_toolset

_BIN = Path(sys.executable).parent
_BARE_MODEL = "import pydantic\nclass M(pydantic.BaseModel): a: str\nM(a='a')"
_MEMORY_LIMIT = 500


class Cost(NamedTuple):
    seconds: float
    mebibytes: float


def _timed(root: Path, program: str, *argv: str) -> Cost:
    start = time.perf_counter()
    subprocess.run([_BIN / program, *argv], cwd=root, check=True, capture_output=True)
    return Cost(time.perf_counter() - start, 0)


def _watched(root: Path, program: str, *argv: str) -> Cost:
    """With the peak of the resident memory of the process and its workers, summed."""
    start, peak = time.perf_counter(), 0
    quiet = subprocess.DEVNULL
    process = psutil.Popen(
        [_BIN / program, *argv], cwd=root, stdout=quiet, stderr=quiet
    )
    while process.poll() is None:
        try:
            family = (process, *process.children())
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.05)
    assert process.returncode == 0, f"{program} failed in {root}"
    return Cost(time.perf_counter() - start, peak / 2**20)


def _best(runs: int, *sides: Callable[[], Cost]) -> list[Cost]:
    """The sides take turns, so that each meets the same load."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def _clean_build(root: Path) -> Cost:
    for folder in ("generated", ".toolbake_cache"):
        shutil.rmtree(root / folder, ignore_errors=True)
    return _watched(root, "toolbake", "generate")


def _peer_input(root: Path) -> None:
    """The same parameter schemas as JSON Schema files, one for each toolset."""
    (root / "peer").mkdir()
    for path in (root / "generated/_data/tools").iterdir():
        defs = {}
        for number, tool in enumerate(json.loads(path.read_bytes()).values()):
            stem = f"Tool{number}"
            text = json.dumps(tool["parameters"])
            defs[stem] = json.loads(text.replace('"#/$defs/', f'"#/$defs/{stem}'))
            defs |= {stem + k: v for k, v in defs[stem].pop("$defs", {}).items()}
        (root / "peer" / path.name).write_text(json.dumps({"$defs": defs}))


def _clean_rows(root: Path, what: str) -> Iterator[Row]:
    _clean_build(root)
    _peer_input(root)
    options = (
        "--input peer --input-file-type jsonschema --output models --formatters black"
    )
    peer = partial(_watched, root, "datamodel-codegen", *options.split())
    ours, theirs = _best(3, partial(_clean_build, root), peer)
    work = f"Clean build of {what}, 4 targets"
    yield Row(work, ours.seconds, theirs.seconds, "s", "datamodel-codegen", 0.6)
    yield Row("Its peak memory", ours.mebibytes, _MEMORY_LIMIT, "MiB", "the limit", 1)


def _incremental_rows(large: Path, alone: Path) -> Iterator[Row]:
    *costs, bare = _best(
        30,
        partial(_timed, large, "toolbake", "generate"),
        partial(_timed, large, "toolbake", "check"),
        partial(_timed, large, "python", "-c", "pass"),
    )
    for command, cost in zip(("generate", "check"), costs, strict=True):
        work = f"`{command}` with nothing changed, 1,000 tools"
        yield Row(
            work, cost.seconds * 1e3, bare.seconds * 1e3, "ms", "a bare `python`", 8
        )

    edits = count()

    def changed(root: Path) -> Cost:
        spec = root / "specs/set_0.yaml"
        edited = f"description: Edit {next(edits)}. "
        spec.write_text(spec.read_text().replace("description: ", edited, 1))
        return _timed(root, "toolbake", "generate")

    _clean_build(alone)
    among, single = _best(7, partial(changed, large), partial(changed, alone))
    work = "One toolset of 20 changed, among 1,000 tools"
    yield Row(work, among.seconds, single.seconds, "s", "that toolset alone", 1.3)


def _start_row(large: Path) -> Row:
    tools = made_up_toolset(0)["tools"]
    name, call = next(
        (name, dict.fromkeys(fields, "a"))
        for name, tool in tools.items()
        for schema in [tool["parameters"]]
        for fields in [{key: schema["properties"][key] for key in schema["required"]}]
        if all(
            field["type"] == "string" and "enum" not in field
            for field in fields.values()
        )
    )
    code = f"from generated import set_0\nset_0.TOOLS[{name!r}].parse({call!r})"
    ours, bare = _best(
        30,
        partial(_timed, large, "python", "-c", code),
        partial(_timed, large, "python", "-c", _BARE_MODEL),
    )
    work = "Start to the first validated call, 1,000 tools present"
    return Row(
        work,
        ours.seconds * 1e3,
        bare.seconds * 1e3,
        "ms",
        "pydantic and one model",
        1.3,
    )


def rows(folder: Path, corpus: Path | None) -> Iterator[Row]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    large = made_up_project(folder / "large", 1000)
    if corpus:
        yield from _clean_rows(corpus_project(folder / "corpus", corpus), "the corpus")
        _clean_build(large)
    else:
        yield from _clean_rows(large, "1,000 made-up tools")
    yield from _incremental_rows(
        large, made_up_project(folder / "alone", TOOLS_PER_SET)
    )
    yield _start_row(large)


def scaling_rows(folder: Path) -> Iterator[Row]:
    projects = (made_up_project(folder / f"of_{n}", n) for n in (10_000, 1000))
    huge, large = _best(2, *(partial(_clean_build, root) for root in projects))
    yield Row(
        "Clean build of 10,000 tools",
        huge.seconds,
        large.seconds,
        "s",
        "1,000 tools",
        11,
    )
    yield Row(
        "Its peak memory", huge.mebibytes, large.mebibytes, "MiB", "1,000 tools", 2
    )
