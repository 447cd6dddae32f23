"""The files that were built for one toolset, each read on first use."""

import json
import os
from functools import cached_property
from typing import Any

# The package's own folder: this module lives in its `_runtime`.
_PACKAGE = os.path.abspath(os.path.join(__file__, "..", "..", ".."))


class Toolset:
    def __init__(self, name: str) -> None:
        self.name = name
        self._files: dict[str, Any] = {}

    def read(self, folder: str) -> Any:
        """The JSON of this toolset in a folder of the package. Shared: do not change it."""
        if folder not in self._files:
            path = os.path.join(_PACKAGE, folder, f"{self.name}.json")
            with open(path, "rb") as file:
                self._files[folder] = json.load(file)
        return self._files[folder]

    @cached_property
    def tools(self) -> dict[str, Any]:
        """By tool name, in spec order: `description`, and the schemas `parameters` and `returns`."""
        found: dict[str, Any] = self.read("_data/tools")
        return found

    @cached_property
    def targets(self) -> dict[str, Any]:
        """By target, then tool: `name`, `plan`, `cost` and `deferred`, where a tool has any."""
        found: dict[str, Any] = self.read("_data/targets")
        return found
