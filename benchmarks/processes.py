"""Times whole processes, and watches their memory."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import psutil

_BIN = Path(sys.executable).parent


class Cost(NamedTuple):
    seconds: float
    mebibytes: float
    cpu_seconds: float
    """Of the process and its workers: what one core, or busy cores, would take."""


def _cpu_of_children() -> float:
    times = os.times()
    return times.children_user + times.children_system


def timed(root: Path, program: str, *argv: str) -> Cost:
    start, cpu = time.perf_counter(), _cpu_of_children()
    subprocess.run([_BIN / program, *argv], cwd=root, check=True, capture_output=True)
    return Cost(time.perf_counter() - start, 0, _cpu_of_children() - cpu)


def watched(root: Path, program: str, *argv: str) -> Cost:
    """With the peak of the resident memory of the process and its workers, summed."""
    start, cpu, peak = time.perf_counter(), _cpu_of_children(), 0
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
    return Cost(time.perf_counter() - start, peak / 2**20, _cpu_of_children() - cpu)


def best(runs: int, *sides: Callable[[], Cost]) -> list[Cost]:
    """The sides take turns, so that each meets the same load."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [min(costs) for costs in zip(*rounds, strict=True)]


def typical(
    runs: int, ours: Callable[[], Cost], peer: Callable[[], Cost]
) -> tuple[Cost, Cost]:
    """The round with the middle ratio, for work that takes many seconds.

    A machine's speed drifts meanwhile, so each side's best run would pair unlike moments.
    """
    rounds = [(ours(), peer()) for _ in range(runs)]
    rounds.sort(key=lambda pair: pair[0].seconds / pair[1].seconds)
    return rounds[runs // 2]


def clean_build(root: Path) -> Cost:
    for folder in ("generated", ".toolbake_cache"):
        shutil.rmtree(root / folder, ignore_errors=True)
    return watched(root, "toolbake", "generate")
