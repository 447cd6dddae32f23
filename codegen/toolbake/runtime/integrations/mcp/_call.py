"""One `tools/call` request: its approval, its place in line, its progress and its result."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from functools import partial
from math import inf
from typing import Any
from weakref import WeakValueDictionary

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from ...calls import Call, Progress, Result
from ...execution.async_driver import AsyncDriver
from ...execution.caching import has_answers
from ...execution.window import Window
from ...tool_run import ToolRun
from ...toolbox import Toolbox, executor_of
from . import _questions
from ._questions import APPROVAL, InputNeeded, is_stateless


class Queues:
    """Who waits for whom. A read never waits for another client's write.

    Writes run one at a time among all clients, and reads `concurrency` at a time. Within
    one connection a write runs alone, so a read that is sent after it sees its change.
    """

    def __init__(self, concurrency: int) -> None:
        self._concurrency = concurrency
        self._reads, self._writes = Window(concurrency), Window(1)
        self._by_connection: WeakValueDictionary[int, Window] = WeakValueDictionary()

    async def inside(
        self,
        context: ServerRequestContext[Any, Any],
        writes: bool,
        work: Callable[[], Awaitable[Result]],
    ) -> Result:
        driver, shared = AsyncDriver(), self._writes if writes else self._reads
        if not is_stateless(context):
            connection = context.session.client_params
        else:  # over HTTP this protocol has no connections
            connection = context.lifespan_context if context.request is None else None
        own = Window(self._concurrency)
        if connection is not None:
            own = self._by_connection.setdefault(id(connection), own)
        return await own.inside(driver, partial(shared.inside, driver, work), writes)


class ServedCall:
    def __init__(
        self,
        context: ServerRequestContext[Any, Any],
        params: types.CallToolRequestParams,
        toolbox: Toolbox,
        call: Call,
    ) -> None:
        self._context, self._toolbox, self._call = context, toolbox, call
        self._progress = -inf
        # The state is sealed, and tied to this tool, these arguments and this caller.
        state = params.request_state if is_stateless(context) else None
        responses = (params.input_responses or {}).items()
        self._answers: dict[str, Any] = {
            key: _questions.as_data(answer)
            for key, answer in responses
            if state or key != APPROVAL
        } | json.loads(state or "{}")

    async def answer(
        self, queues: Queues, ask_approval: bool
    ) -> Result | types.InputRequiredResult:
        entry = executor_of(self._toolbox).catalogue.find(self._call)
        writes = entry is not None and entry.writes
        while True:
            run = ToolRun(self._toolbox, [self._call])
            questions = await self._approval(run) if ask_approval else {}
            if not questions:
                work = partial(self._run, run)
                result = await queues.inside(self._context, writes, work)
                if not isinstance(result.exception, InputNeeded):
                    return result
                questions = result.exception.questions
                if self._cannot_ask(questions):
                    return result
            if is_stateless(self._context):
                kept = {k: a for k, a in self._answers.items() if k not in questions}
                return types.InputRequiredResult(
                    input_requests=questions, request_state=json.dumps(kept)
                )
            for key, question in questions.items():
                answer = await _questions.ask_now(self._context, question)
                if answer is None and key != APPROVAL:
                    return result
                self._answers[key] = answer or {"action": "cancel"}

    async def _approval(self, run: ToolRun) -> dict[str, types.InputRequest]:
        """The question for the client's user, if one is still to be asked."""
        if not (waiting := await run.aapprovals()):
            return {}
        question = _questions.approval_question(waiting[0])
        answer = _questions.answer_to(question, self._answers.get(APPROVAL))
        if answer is None:
            questions: dict[str, types.InputRequest] = {APPROVAL: question}
            return {} if _questions.lacking(self._context, questions) else questions
        # A client can say yes to anything, so the Toolbox's `approve` keeps its veto.
        if answer.action != "accept" or executor_of(self._toolbox).approve is None:
            run.decide(0, answer.action == "accept")
        return {}

    def _cannot_ask(self, questions: dict[str, types.InputRequest]) -> bool:
        """The newer protocol has an error for this, which is raised."""
        missing = _questions.lacking(self._context, questions)
        if missing and is_stateless(self._context):
            raise MCPError(
                types.MISSING_REQUIRED_CLIENT_CAPABILITY,
                f"The tool needs a client with {' and '.join(missing)}",
                {"requiredCapabilities": missing},
            )
        return bool(missing)

    async def _run(self, run: ToolRun) -> Result:
        token = _questions.answers_so_far.set(self._answers)
        personal = has_answers.set(bool(self._answers.keys() - {APPROVAL}))
        try:
            async with aclosing(run.aevents()) as events:
                async for event in events:
                    # The protocol wants it to grow, and a retry starts again from 0.
                    if isinstance(event, Progress) and event.done > self._progress:
                        self._progress = event.done
                        await self._context.session.report_progress(
                            event.done, event.total, event.message
                        )
        finally:
            has_answers.reset(personal)
            _questions.answers_so_far.reset(token)
        return run.results[0]
