"""A target: a provider's wire, with the tool JSON that was built for its dialect."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .listing import Listing


class Target:
    """Generated code makes these; find them in `targets`."""

    def __init__(
        self,
        name: str,
        wire: str,
        *,
        limits: Mapping[str, int] | None = None,
        search_tool: Mapping[str, Any] | None = None,
        base_url: str | None = None,
        model: str | None = None,
        api_key_env: str | None = None,
    ) -> None:
        self.name = name
        self.base_url = base_url
        self.model = model
        self.api_key_env = api_key_env
        self._wire_name = wire
        self._listing = Listing(self, limits or {}, search_tool)

    def __repr__(self) -> str:
        return f"<Target {self.name}>"

    def tools(self, *sources: object) -> list[Any]:
        """The request's `tools` value for toolsets, tools or a Toolbox."""
        return self._listing.request_value(sources)
