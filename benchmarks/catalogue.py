"""GitHub's whole API as one toolset, beside the start of `FastMCP.from_openapi` on it."""

import os
import re
import shutil
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path

from .processes import Cost, best, clean_build, timed, typical, watched
from .rows import Row

_PACKAGE = "@octokit/openapi@24.0.0"
_DESCRIPTION = "package/generated/api.github.com.json"
_MEMORY_LIMIT = 400
# The client is never used: nothing is called. FastMCP imports jsonschema, which loads these checkers
# of formats if they are there. Our tests' Jupyter installs them, and they would add 2 s to the peer.
_PEER = """
import sys
sys.modules.update(dict.fromkeys(
    "fqdn isoduration rfc3339_validator rfc3986_validator rfc3987_syntax uri_template webcolors".split()
))
import json, httpx2
from fastmcp import FastMCP
with open(sys.argv[1], "rb") as file:
    FastMCP.from_openapi(json.load(file), httpx2.AsyncClient(base_url="http://127.0.0.1"))
"""
_FIRST_CALL = """
from generated import github
github.TOOLS["issues/get"].parse({"owner": "a", "repo": "b", "issue_number": 1})
"""


def _fetch_description(folder: Path) -> Path:
    command = ["npm", "pack", "--silent", _PACKAGE]
    name = subprocess.check_output(command, cwd=folder, text=True).strip()
    with tarfile.open(folder / name) as archive:
        archive.extract(_DESCRIPTION, folder, filter="data")
    return folder / _DESCRIPTION


def _import_and_generate(
    run: Callable[..., Cost], root: Path, description: Path
) -> Cost:
    shutil.rmtree(root, ignore_errors=True)
    (root / "specs").mkdir(parents=True)
    (root / "pyproject.toml").write_text("[tool.toolbake]\n")
    first = run(root, "toolbake", "import", str(description), "--name", "github")
    second = run(root, "toolbake", "generate")
    return Cost(
        first.seconds + second.seconds,
        max(first.mebibytes, second.mebibytes),
        first.cpu_seconds + second.cpu_seconds,
    )


def _edit(root: Path, edits: Iterator[int]) -> Cost:
    """Change the description of a tool from the middle of the spec, and generate."""
    spec = root / "specs/github.yaml"
    description = r"(?s)(\n  issues/get:\n.*?description: [^A-Z]*)"
    text, done = re.subn(
        description, rf"\1Edit {next(edits)} ", spec.read_text("utf-8")
    )
    assert done == 1
    spec.write_text(text, "utf-8")
    return timed(root, "toolbake", "generate")


def rows(folder: Path) -> Iterator[Row]:
    if not shutil.which("npm"):
        raise SystemExit(f"this part needs npm, to fetch {_PACKAGE}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"
    root, description = folder / "github", _fetch_description(folder)
    peer = partial(timed, folder, "python", "-c", _PEER, str(description))
    ours, theirs = typical(
        5, partial(_import_and_generate, timed, root, description), peer
    )
    work = "`import`, then `generate`, of GitHub's 1,234 operations"
    yield Row(work, ours.seconds, theirs.seconds, "s", "FastMCP's start", 2)
    work = "Its CPU time, which one core would take"
    yield Row(work, ours.cpu_seconds, theirs.cpu_seconds, "s", "FastMCP's start", None)
    # In a run of its own: to watch the memory takes time from a build on both cores.
    peak = _import_and_generate(watched, root, description).mebibytes
    yield Row("Its peak memory", peak, _MEMORY_LIMIT, "MiB", "the limit", 1)

    [start] = best(5, partial(timed, root, "python", "-c", _FIRST_CALL))
    work = "Start to the first validated call of one of them"
    yield Row(work, start.seconds, theirs.seconds, "s", "FastMCP's start", 0.05)

    clean, edit = best(2, partial(clean_build, root), partial(_edit, root, count()))
    work = "One of their descriptions edited, then `generate`"
    yield Row(work, edit.seconds, clean.seconds, "s", "a clean build", 0.35)
