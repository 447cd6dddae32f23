"""Builds that run at once, or are killed."""

import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import pytest
import yaml

from benchmarks.specs import made_up_toolset
from toolbake.pipeline.memo import LARGE_SPEC

pytestmark = pytest.mark.external
GENERATE = [Path(sys.executable).with_name("toolbake"), "generate"]


@pytest.fixture
def wanted(project):
    """The output of a project large enough for several workers, which is then not yet built."""
    project.write_specs({f"s{n}": made_up_toolset(n) for n in range(6)})
    subprocess.run(GENERATE, check=True, capture_output=True)
    files = project.files()
    shutil.rmtree("generated")
    shutil.rmtree(".toolbake_cache")
    return files


def test_three_builds_at_once_all_succeed(project, wanted):
    builds = [subprocess.Popen(GENERATE, stdout=subprocess.DEVNULL) for _ in range(3)]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert project.files() == wanted


@pytest.mark.parametrize(
    "moment",
    [
        ".toolbake_cache/lock",
        ".toolbake_cache/staging/python/_data",
        "generated/_manifest.txt",
        "generated/_runtime",
    ],
)
def test_the_run_after_a_kill_mends_all(project, wanted, moment):
    with subprocess.Popen(GENERATE, stdout=subprocess.DEVNULL) as build:
        while not os.path.exists(moment) and build.poll() is None:
            time.sleep(0.001)
        build.send_signal(signal.SIGKILL)
    subprocess.run(GENERATE, check=True, capture_output=True, timeout=120)
    assert project.files() == wanted


def test_a_limit_on_file_size_stands_for_a_full_disk(project, wanted):
    done = subprocess.run(
        ["sh", "-c", 'ulimit -f 16; "$@"', "sh", *GENERATE],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert "error[file-error]" in done.stderr and "Traceback" not in done.stderr
    assert not Path("generated").exists()


def test_a_large_spec_gives_the_same_bytes_on_one_core_on_all_and_after_edits(project):
    tools = {k: v for n in range(10) for k, v in made_up_toolset(n)["tools"].items()}
    spec = yaml.safe_dump({"tools": tools}, sort_keys=False)
    assert len(spec) > LARGE_SPEC
    project.write_specs({"large": spec, "small": made_up_toolset(10)})
    subprocess.run(GENERATE, check=True, capture_output=True)
    for old, new in [("description: ", "description: New "), ("200", "300")]:
        project.write_specs({"large": (spec := spec.replace(old, new, 1))})
        subprocess.run(GENERATE, check=True, capture_output=True)
    files = project.files()
    shutil.rmtree("generated")
    shutil.rmtree(".toolbake_cache")
    one_core = partial(os.sched_setaffinity, 0, [min(os.sched_getaffinity(0))])
    subprocess.run(GENERATE, check=True, capture_output=True, preexec_fn=one_core)
    assert project.files() == files
