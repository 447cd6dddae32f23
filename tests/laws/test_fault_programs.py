"""Programs that each exit with 1 if they find their fault. They are kept outside this repository."""

import subprocess
import sys

import pytest


@pytest.mark.shared
@pytest.mark.parametrize("kind", ["guarded", "whole", "apart", "catalogue", "service"])
def test_no_program_finds_a_fault(shared, kind):
    programs, faults = sorted(shared.glob(f"faults/{kind}_*.py")), {}
    for program in programs:
        command = [sys.executable, "-B", program]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        if done.returncode:
            faults[program.name] = done.stdout + done.stderr
    assert programs and faults == {}
