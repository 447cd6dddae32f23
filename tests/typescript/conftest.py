"""Those marked `external` need Node 24 and the packages of package.json: see .ci/install/0-node.sh."""

import pytest

from tests.typescript.both import CONFIG, Both


@pytest.fixture(scope="session")
def both(build):
    """both({toolset: spec}, targets) -> the project, compiled to Python and to TypeScript."""
    return lambda specs, targets: Both(build(specs, targets, CONFIG))
