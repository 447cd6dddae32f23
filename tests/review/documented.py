"""Examples of the how-to pages that need a repository, or a project of their own."""

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY


def block(page, language):
    """The page's first block in this language."""
    found = blocks(REPOSITORY / f"docs/how-to/{page}")
    return next(one.text for one in found if one.language == language)


def assert_prints(project, session):
    command, *lines = session.splitlines()
    done = project.run(*command.split()[2:])
    printed = iter((done.err + done.out).splitlines())
    for line in lines:
        assert line == "..." or line in printed, line
