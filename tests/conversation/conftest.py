import pytest

from tests.conversation.sample import CONFIG, SPEC, TARGETS, Sample


@pytest.fixture(scope="session")
def conversation_package(build):
    return build({"sample": SPEC}, targets=[*TARGETS, "gateway"], config=CONFIG)


@pytest.fixture
def sample(conversation_package):
    return Sample(conversation_package)
