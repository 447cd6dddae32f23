"""One run of a framework, or one MCP client: what its calls share, and no other's do."""

from __future__ import annotations

import weakref
from typing import Any

from ..core.calls import Call, Result
from ..toolbox.callers import Caller, new_token
from ..toolbox.catalogue import Catalogue
from ..toolbox.locks import fork_safe_lock
from ..toolbox.tool_run import ToolRun
from ..toolbox.toolbox import Toolbox, executor_of

_lock = fork_safe_lock()
_by_owner: dict[int, dict[object, Session]] = {}


class Session:
    def __init__(self, id: str | None = None) -> None:
        self.id = id or new_token()
        self._toolboxes: dict[tuple[Catalogue, str], Toolbox] = {}
        self.notes: dict[object, Any] = {}
        """For an integration's own state."""
        # A Caller that no call holds has an empty window, so the next one is as good.
        self._callers: weakref.WeakValueDictionary[tuple[str, int], Caller]
        self._callers = weakref.WeakValueDictionary()

    def caller(self, toolbox: Toolbox) -> Caller:
        """Different `given` values are different callers, and do not wait for each other."""
        executor = executor_of(toolbox)
        key = executor.values.digest, executor.concurrency
        with _lock:
            return self._callers.setdefault(key, Caller(self.id, executor.concurrency))

    def meet(self, toolbox: Toolbox) -> None:
        """Notes a Toolbox that may have cut a result for this session's model."""
        executor = executor_of(toolbox)
        if executor.catalogue.can_cut:
            self._toolboxes[executor.catalogue.whole, executor.values.digest] = toolbox

    def run_of(self, toolbox: Toolbox, call: Call, ask: bool) -> ToolRun:
        self.meet(toolbox)
        return ToolRun(toolbox, [call], ask=ask, caller=self.caller(toolbox))

    async def answer(
        self, toolbox: Toolbox, run: ToolRun, blocks: bool = False
    ) -> Result:
        """An agent has one `read_result`, so a handle is looked for in all its Toolboxes."""
        [result] = run.run() if blocks else await run.arun()
        if result.status != "failed":
            return result
        entry = executor_of(toolbox).catalogue.find(result.call)
        others = [
            each for each in self._toolboxes.copy().values() if each is not toolbox
        ]
        for other in others if entry is not None and entry.is_reader else ():
            run = ToolRun(other, [result.call], caller=self.caller(other))
            [found] = run.run() if blocks else await run.arun()
            if found.status == "ok":
                return found
        return result


def session_of(owner: object, part: object = None) -> Session:
    """It lasts as long as `owner`, an object that is made anew for each run or connection."""
    with _lock:
        if (parts := _by_owner.get(id(owner))) is None:
            # This runs before the owner's id can be used again.
            weakref.finalize(owner, _by_owner.pop, id(owner))
            parts = _by_owner[id(owner)] = {}
        return parts.get(part) or parts.setdefault(part, Session())
