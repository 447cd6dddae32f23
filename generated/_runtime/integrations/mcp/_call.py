"""One `tools/call` request: its approval, its questions, its progress and its result."""

# The package is type-checked also where this library is not installed.
# mypy: disable-error-code="import-not-found"

from __future__ import annotations

import json
from contextlib import aclosing
from math import inf
from typing import Any

from mcp import MCPError, types
from mcp.server import ServerRequestContext

from ...core.calls import Call, Progress, Result
from ...toolbox.callers import Caller
from ...toolbox.invocation import has_answers
from ...toolbox.scheduler import run_on_loop
from ...toolbox.supervised import SupervisedRun
from ...toolbox.toolbox import Toolbox, settings_of
from . import _questions
from ._questions import APPROVAL, InputNeeded, is_stateless

_SEAL = "toolbake_seal"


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
        # The SDK encrypts the state, and ties it to this tool, its arguments and the user.
        state = json.loads((is_stateless(context) and params.request_state) or "{}")
        self._seal: str | None = state.pop(_SEAL, None)
        """Of the call that the client's user was shown."""
        responses = (params.input_responses or {}).items()
        self._answers: dict[str, Any] = {
            key: _questions.as_data(answer) for key, answer in responses
        } | state

    async def answer(
        self, caller: Caller, ask_approval: bool
    ) -> Result | types.InputRequiredResult:
        while True:
            run = SupervisedRun(settings_of(self._toolbox), [self._call], caller)
            questions = await self._approval(run) if ask_approval else {}
            if not questions:
                result = await self._run(run)
                if not isinstance(result.exception, InputNeeded):
                    return result
                questions = result.exception.questions
                if self._cannot_ask(questions):
                    return result
                # The handler will start again, and this attempt has spent its claim.
                self._seal = self._seal and run.seal(0)
            if is_stateless(self._context):
                kept = {k: a for k, a in self._answers.items() if k not in questions}
                return types.InputRequiredResult(
                    input_requests=questions,
                    request_state=json.dumps(kept | {_SEAL: self._seal}),
                )
            for key, question in questions.items():
                answer = await _questions.ask_now(self._context, question)
                if answer is None and key != APPROVAL:
                    return result
                self._answers[key] = answer or {"action": "cancel"}

    async def _approval(self, run: SupervisedRun) -> dict[str, types.InputRequest]:
        """The question for the client's user, if one is still to be asked."""
        seal = self._seal
        verdict = _questions.verdict_in(self._answers.get(APPROVAL))
        if seal and verdict is False:
            run.decide(0, False)
            return {}
        waiting = await run_on_loop(run.approvals)
        if waiting and not (seal and verdict and run.seal(0, seal) == seal):
            questions: dict[str, types.InputRequest]
            questions = {APPROVAL: _questions.approval_question(waiting[0])}
            if not _questions.lacking(self._context, questions):
                self._seal, self._answers = run.seal(0, seal), {}
                return questions
            self._seal = None
        # A client can say yes to anything, so the Toolbox's `approve` keeps its veto.
        elif waiting and seal and settings_of(self._toolbox).approve is not None:
            run.claim(0, seal)
        elif seal:
            run.decide(0, bool(verdict), seal=seal)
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

    async def _run(self, run: SupervisedRun) -> Result:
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
