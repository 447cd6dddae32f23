"""The former name of `random_schemas`."""

from tests.support.random_schemas import Drawer, drawn_tools  # noqa: F401
