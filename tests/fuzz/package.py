"""A generated package for a fuzzer, which sees what its runtime does."""

import importlib
import pkgutil
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import atheris

from tests.support.projects import Project


@contextmanager
def instrumented_package(specs, targets):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(Path(folder))
        project.configure(targets, 'output = "fuzzed"')
        project.write_specs(specs)
        done = project.run("generate")
        assert done.code == 0, done.err
        sys.path.insert(0, folder)
        with atheris.instrument_imports(include=["fuzzed"]):
            package = importlib.import_module("fuzzed")
            # The runtime would import most of these at their first use.
            for module in pkgutil.walk_packages(package.__path__, "fuzzed."):
                if "integrations" not in module.name:
                    importlib.import_module(module.name)
        yield package
