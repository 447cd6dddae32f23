import pytest

from tests.conversation import desk as help_desk
from tests.conversation.sample import CONFIG, SPEC, TARGETS, Sample


@pytest.fixture(scope="session")
def conversation_package(build):
    return build({"sample": SPEC}, targets=[*TARGETS, "gateway"], config=CONFIG)


@pytest.fixture(scope="session")
def desk_package(build):
    return build({"desk": help_desk.SPEC}, targets=help_desk.TARGETS)


@pytest.fixture
def desk(desk_package):
    return help_desk.Desk(desk_package)


@pytest.fixture
def sample(conversation_package):
    return Sample(conversation_package)
