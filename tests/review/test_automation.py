"""The sample workflow's steps, and the pre-commit hooks, are run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.review.documented import block
from tests.support.projects import REPOSITORY

pytestmark = pytest.mark.external


def test_the_workflow_on_a_pull_request_that_breaks_a_tool(example, git, commit):
    example.run("generate")
    commit()
    git("switch", "-qc", "topic")
    example.edit("weather", "maximum: 7", "maximum: 6")
    example.run("generate")
    commit()
    commit()
    git("switch", "-q", "-")
    git("merge", "-q", "--no-ff", "--no-edit", "topic")
    clone = example.root.parent / "clone"
    git("clone", "-q", "--depth=2", example.root.as_uri(), clone)

    workflow = yaml.safe_load(
        (REPOSITORY / "examples/github-workflow.yaml").read_text()
    )
    steps = workflow["jobs"]["review"]["steps"]
    path = os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"]))
    env = os.environ | {"PATH": path, "GITHUB_STEP_SUMMARY": "summary.md"}
    check, lint, diff, report = (
        subprocess.run(
            ["bash", "-e", "-c", step["run"]], cwd=clone, env=env, capture_output=True
        )
        for step in steps
        if step.get("run", "").startswith("toolbake")
    )
    assert [done.returncode for done in (check, lint, diff, report)] == [0, 0, 1, 0]
    assert diff.stdout.startswith(b"::error file=specs/weather.yaml,")
    assert (clone / "summary.md").read_text("utf-8").startswith("    Breaking\n")
    assert (clone / steps[-1]["with"]["path"]).is_file()


def test_pre_commit_installs_the_hooks_and_runs_them(example, git, commit, tmp_path):
    source = tmp_path / "toolbake"
    for folder in ("codegen", "templates"):
        skipped = shutil.ignore_patterns("__pycache__")
        shutil.copytree(REPOSITORY / folder, source / folder, ignore=skipped)
    for file in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / file, source)
    git("init", "-q", cwd=source)
    commit(cwd=source)
    revision = git("rev-parse", "HEAD", cwd=source).decode().strip()

    config = block("review-changes.md", "yaml")
    config = config.replace("URL_OF_TOOLBAKE", str(source)).replace("COMMIT", revision)
    example.write(".pre-commit-config.yaml", config)

    def verdicts():
        git("add", "-A")
        env = os.environ | {"PRE_COMMIT_HOME": str(tmp_path / "home")}
        command = [sys.executable, "-m", "pre_commit", "run"]
        out = subprocess.run(command, env=env, capture_output=True, text=True).stdout
        lines = [line for line in out.splitlines() if line.startswith("toolbake ")]
        return [line.replace(")", ".").rpartition(".")[2] for line in lines] or out

    example.run("generate")
    assert verdicts() == ["Passed", "Passed", "Passed"]
    commit()
    (example.root / "specs/web.yaml").unlink()
    assert verdicts() == ["Failed", "Skipped", "Failed"]
