"""Every example in the manual runs: the tutorial's and a how-to's in an empty folder."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY

PAGES = sorted([REPOSITORY / "README.md", *REPOSITORY.glob("docs/**/*.md")])
each_page = pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: page.relative_to(REPOSITORY).as_posix()
)


def is_run(block):
    return block.language in ("python", "console") and not block.tested_by


@each_page
def test_no_example_goes_untested(page):
    for block in blocks(page):
        if block.tested_by:
            assert page.name in (REPOSITORY / block.tested_by).read_text("utf-8")
        else:
            assert is_run(block) or block.title or block.language == "text", block.text


@each_page
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text("utf-8"))
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8"))
            slugs = [
                re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings
            ]
            assert anchor in slugs, f"{path}#{anchor}"


@pytest.mark.external
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(map(is_run, blocks(page)))],
    ids=lambda page: page.relative_to(REPOSITORY).as_posix(),
)
def test_examples_run(page, tmp_path):
    if page.parent.name != "how-to" and page.name != "tutorial.md":
        shutil.copy(REPOSITORY / "pyproject.toml", tmp_path)
        for folder in ("specs", "generated", "examples"):
            shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, Path(__file__).with_name("run_page.py"), page],
        cwd=tmp_path,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
