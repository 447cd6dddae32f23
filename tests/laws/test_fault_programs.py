"""Programs that each exit with 1 if a law is broken. They are kept outside this repository."""

import subprocess
import sys

import pytest


@pytest.mark.shared
@pytest.mark.parametrize("law", ["guarded", "whole", "apart"])
def test_no_program_finds_a_fault(shared, law):
    programs, faults = sorted(shared.glob(f"faults/{law}_*.py")), {}
    for program in programs:
        command = [sys.executable, "-B", program]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600)
        if done.returncode:
            faults[program.name] = done.stdout + done.stderr
    assert programs and faults == {}
