"""A Toolbox as tools of LangChain and LangGraph."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found", allow-subclassing-any

from __future__ import annotations

from typing import Any

from langchain_core.tools import BaseTool, ToolException
from pydantic import PrivateAttr

from ..calls import Call, Result
from ..toolbox import Toolbox
from ..tools.target import Target
from ..wires import wire_named
from ..wires.chat import Chat
from ..wires.wire import base64_of
from ._offer import chosen, offers

__all__ = ["tools"]

_NO_IMAGES = "\n[Images were left out: a result on this API is only text.]"


def tools(toolbox: Toolbox, target: Target | None = None) -> list[BaseTool]:
    """For `create_agent` or `ToolNode`. The schemas are `target`'s, by default `openai_chat`'s."""
    target = chosen(target)
    offered = offers(toolbox, target)
    shared = toolbox._with_one_window()
    made: list[BaseTool] = []
    for offer in offered:
        tool = _Tool(
            name=offer.name,
            description=offer.description,
            args_schema=offer.schema,
            handle_tool_error=True,
        )
        tool._toolbox, tool._target = shared, target
        made.append(tool)
    return made


class _Tool(BaseTool):
    _toolbox: Toolbox = PrivateAttr()
    _target: Target = PrivateAttr()

    def _to_args_and_kwargs(
        self, tool_input: str | dict[str, Any], tool_call_id: str | None
    ) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The arguments stay one value: as keywords, they could clash with LangChain's."""
        return (Call(self.name, tool_input, tool_call_id, self._target),), {}

    def _run(self, call: Call) -> Any:
        return self._content(*self._toolbox.run([call]))

    async def _arun(self, call: Call) -> Any:
        return self._content(*await self._toolbox.arun([call]))

    def _content(self, result: Result) -> str | list[dict[str, str]]:
        if result.status != "ok":
            raise ToolException(result.content)
        if not result.images:
            return result.content
        # LangChain would put them in the tool message, which Chat Completions refuses.
        if isinstance(wire_named(self._target._wire_name), Chat):
            return result.content + _NO_IMAGES
        images = [
            {"type": "image", "base64": base64_of(image), "mime_type": image.media_type}
            for image in result.images
        ]
        return [{"type": "text", "text": result.content}, *images]
