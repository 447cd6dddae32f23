"""A target: a provider's wire, with the tool JSON that was built for its dialect."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .tool_list import Listing

if TYPE_CHECKING:
    from ..calls import Call, Result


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

    def calls(self, reply: object) -> list[Call]:
        """The calls of a reply or a stream; none if the turn was cut off or refused.

        Raises ReplyError for anything that is not a model's turn.
        """
        from ..calls import Call
        from ..wires import wire_named
        from ..wires.streams import ReplyReader

        turn = ReplyReader(wire_named(self._wire_name), reply).whole()
        found = turn.calls if turn.ending in ("whole", "paused") else []
        return [Call(call.name, call.arguments, call.id, self) for call in found]

    def results(self, results: Iterable[Result]) -> list[Any]:
        """What to add to the history, after the model's turn, to answer its calls."""
        from ..wires import wire_named

        return wire_named(self._wire_name).results(results, self.model or "")
