"""Packs the runtime's source, which is the compiler's, as `toolbake_runtime`."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class FromCheckout(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """An sdist already holds these files, so a wheel that is built from one needs nothing."""
        if Path(self.root, "PKG-INFO").exists():
            return
        checkout = Path(self.root).parent
        compiler = checkout / "codegen" / "toolbake"
        build_data["force_include"] |= {
            str(compiler / "runtime"): "toolbake_runtime",
            str(compiler / "py.typed"): "toolbake_runtime/py.typed",
            str(checkout / "LICENSE"): "toolbake_runtime/LICENSE",
        }
