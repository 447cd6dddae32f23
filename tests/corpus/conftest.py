"""The corpus of real tools, built once for every target."""

import pytest

from benchmarks.specs import corpus_project
from tests.support.laws import TARGETS
from tests.support.projects import Project


@pytest.fixture(scope="session")
def corpus(shared, tmp_path_factory):
    root = tmp_path_factory.mktemp("corpus")
    project = Project(corpus_project(root, shared / "corpus/tools", TARGETS))
    done = project.run("generate")
    assert done.code == 0, done.err
    return project
