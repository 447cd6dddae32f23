"""Examples of docs/how-to/review-changes.md that need a repository, or another project."""

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY


def _blocks(page):
    return blocks(REPOSITORY / f"docs/how-to/{page}")


def block(page, language):
    """The page's one block in this language that is left to a test."""
    (found,) = (b for b in _blocks(page) if b.language == language and b.tested_by)
    return found.text


def versions(page, path):
    """Each text that the page gives for this file, in order."""
    return [one.text for one in _blocks(page) if one.title == path]


def assert_prints(project, session):
    command, *lines = session.splitlines()
    done = project.run(*command.split()[2:])
    printed = iter((done.err + done.out).splitlines())
    for line in lines:
        assert line == "..." or line in printed, line
