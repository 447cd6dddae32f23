"""The compiler and the start of a generated package, each timed as a whole process."""

import json
import os
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path

from .processes import Cost, best, clean_build, timed, watched
from .rows import Row
from .specs import TOOLS_PER_SET, corpus_project, made_up_project, made_up_toolset

_BARE_MODEL = "import pydantic\nclass M(pydantic.BaseModel): a: str\nM(a='a')"
_MEMORY_LIMIT = 500


def _peer_input(root: Path) -> None:
    """The same parameter schemas as JSON Schema files, one for each toolset."""
    (root / "peer").mkdir()
    for path in (root / "generated/_data/schemas").iterdir():
        defs = {}
        for number, tool in enumerate(json.loads(path.read_bytes())["tools"].values()):
            stem = f"Tool{number}"
            text = json.dumps(tool["parameters"])
            defs[stem] = json.loads(text.replace('"#/$defs/', f'"#/$defs/{stem}'))
            defs |= {stem + k: v for k, v in defs[stem].pop("$defs", {}).items()}
        (root / "peer" / path.name).write_text(json.dumps({"$defs": defs}))


def _clean_rows(root: Path, what: str) -> Iterator[Row]:
    clean_build(root)
    _peer_input(root)
    options = (
        "--input peer --input-file-type jsonschema --output models --formatters black"
    )
    peer = partial(watched, root, "datamodel-codegen", *options.split())
    ours, theirs = best(3, partial(clean_build, root), peer)
    work = f"Clean build of {what}, 4 targets"
    yield Row(work, ours.seconds, theirs.seconds, "s", "datamodel-codegen", 0.6)
    yield Row("Its peak memory", ours.mebibytes, _MEMORY_LIMIT, "MiB", "the limit", 1)


def _incremental_rows(large: Path, alone: Path) -> Iterator[Row]:
    *costs, bare = best(
        30,
        partial(timed, large, "toolbake", "generate"),
        partial(timed, large, "toolbake", "check"),
        partial(timed, large, "python", "-c", "pass"),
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
        return timed(root, "toolbake", "generate")

    clean_build(alone)
    among, single = best(7, partial(changed, large), partial(changed, alone))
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
    ours, bare = best(
        30,
        partial(timed, large, "python", "-c", code),
        partial(timed, large, "python", "-c", _BARE_MODEL),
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
        clean_build(large)
    else:
        yield from _clean_rows(large, "1,000 made-up tools")
    yield from _incremental_rows(
        large, made_up_project(folder / "alone", TOOLS_PER_SET)
    )
    yield _start_row(large)


def scaling_rows(folder: Path) -> Iterator[Row]:
    projects = (made_up_project(folder / f"of_{n}", n) for n in (10_000, 1000))
    huge, large = best(2, *(partial(clean_build, root) for root in projects))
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
