"""One call, from the model's words to its result.

`Invocation.answer` is the only way to a handler. Inside the `around` hook, it decides whether
the call may run (validate, check, approve, claim) and then runs it (cache, timeout, retries,
`within`). Last it cuts a long result.

A method that decides gives the Result that refuses, or None.
"""

from __future__ import annotations

import json
import logging
import random
import sys
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from contextvars import Context, ContextVar, copy_context
from dataclasses import replace
from functools import partial
from inspect import isawaitable, iscoroutinefunction
from time import monotonic, perf_counter
from typing import Any, NamedTuple

from pydantic import ValidationError

from ..core.calls import (
    Call,
    Result,
    TemporaryError,
    ToolError,
    amended,
    with_exception,
)
from ..core.faults import Fault, InvalidArguments, dropped_by
from ..core.model import to_data, written_data
from ..core.policy import Policy
from ..core.redaction import Redactor
from ..core.tool import CheckedCall
from . import failures, mcp_results
from .arguments import claim_in, copy_of_mapped, needs_approval, seal_of, with_defaults
from .callers import EVERYONE, Caller, digest
from .catalogue import Around, Entry, Settings
from .failures import log_error
from .results import Output, Relayed, is_for_mcp, log, log_faults, output_of, result_of
from .tasks import (
    GRACE,
    Driver,
    Future,
    Job,
    Overdue,
    Semaphore,
    after_fork,
    invoke,
    join,
)

DONE = "Done."
"""The content of a result whose value is a framework's command."""

_LONGEST_BACKOFF = 60
_JITTER = 1.5
_REFUSED = "the tool does not accept these arguments"
# Of its own: an application that seeds `random` would retry in step in every worker.
_chance = random.SystemRandom()

running: ContextVar[Invocation] = ContextVar("running")
"""In the handler of a tool with `http:` or `mcp:`, the call that it is handling."""

has_answers: ContextVar[bool] = ContextVar("has_answers", default=False)
"""Whether handlers can `ask` for what a person has answered. Nothing is cached then."""


class Decision(NamedTuple):
    """A person's answer to a call that needs approval."""

    approved: bool
    reason: str | None = None
    seal: str | None = None
    """Of the call that the person saw, if time has passed since."""


class LateWrite(NamedTuple):
    """A write that timed out or was cancelled, and is still running in this process.

    It could yet undo a later change, so its caller's writes to that toolset must not pass it.
    Where calls take turns at one `within`, any attempt counts, and no call may pass it.
    """

    name: str
    caller_id: str
    caller_key: str
    toolset: str | None
    """None if it holds a `within`."""


late_writes: dict[Job, LateWrite] = {}
after_fork(late_writes.clear)


class Invocation:
    checked: CheckedCall
    deadline: float | None
    """When the attempt that is running times out, by `time.monotonic`."""
    signals: tuple[type[BaseException], ...] = ()
    """A framework's own exceptions. One that the user's code raises is passed on."""
    commands: tuple[type, ...] = ()
    """What a handler may return for its framework to act on. It is the Result's `value`."""
    tenant = ""
    """Whose Toolbox it is, where each run has its own. A seal holds for that tenant alone."""
    _driver: Driver
    _untouched: Any

    def __init__(self, settings: Settings, caller: Caller, call: Call) -> None:
        """Raises if the tool needs a value that `given` did not supply."""
        entry, repairs, meant = settings.lookup(call)
        self.settings = settings
        self.caller = caller
        self.written = call
        """As the model made it. The result answers this one."""
        self.call = meant
        """The same, or the call that it carries to `call_tool`. Hooks and events see this one."""
        self.entry = entry

        # Set before the call's turn comes.
        self.decision: Decision | None = None
        """Takes the place of the Toolbox's `approve`."""
        self.claim: str | None = None
        """Only the first run to claim this name runs the call."""
        self.may_ask = True
        """Whether the Toolbox's `approve` is asked, if there is no decision."""
        self.approval_queue: Semaphore | None = None
        """Makes the calls of a turn ask for approval one at a time."""
        self.skip: str | None = None
        """Why the call must not run."""

        # Set as the call goes on.
        self.began = False
        """Its handler has been called."""
        self.outcome_unknown = False
        """It is a write that may or may not have happened."""
        self.result: Result | None = None
        self._repairs = self._name_repairs = repairs
        self._refusal: Result | None = None
        self._context: Context | None = None
        """The context variables as the `around` hook has set them."""
        self._output: Output | None = None
        self._handler_result: Result | None = None
        self._abandoned: list[Job] = []
        """Attempts that were still running when the call stopped waiting for them."""

        if entry is not None and entry.slots:
            entry.compiled.host_values(settings.values)
        if entry and entry.minds_caller and (terms := getattr(call, "_terms", None)):
            self.caller, self.decision, self.claim = terms

    async def answer(self, driver: Driver) -> Result:
        self._driver, started = driver, perf_counter()
        entry, around = self.entry, self.settings.around
        own: Result | None
        if around is None or (entry is not None and entry.is_answer):
            result = own = await self._decide_and_run()
        else:
            result, own = await self._through_hook(around)
        if entry and (
            len(result.content) > entry.uncut_length or is_for_mcp(self.written)
        ):
            result = await self._as_sent(entry, result, own)
        if log.isEnabledFor(logging.INFO):
            self._log(result, perf_counter() - started)
        if self.call is not self.written:
            result = amended(result, call=self.written)
        self.result = result
        return result

    async def _decide_and_run(self) -> Result:
        call, entry = self.call, self.entry
        if entry is None:
            offered = self.settings.catalogue.offered_on(call.target)
            return failures.not_found(call, offered, self.settings.search is not None)
        result = self._refusal or self.validate(entry)
        if result is None and self.skip is not None:
            result = failures.skipped(call, self.skip)
        if result is None and entry.check is not None:
            result = await self._check(entry, entry.check)
        if result is None and (entry.needs_approval or self.decision is not None):
            result = await self._approval(entry)
        if result is None and late_writes:
            result = await self._behind_late_write(entry)
        # The claim comes last, so that a call that is refused leaves it unspent.
        if result is None and self.claim is not None:
            result = await self._spend(self.claim)
        if result is not None:
            pass
        elif entry.writes:
            result = await self._write(entry)
        elif entry.policy.cache:
            result = await self._cached(entry)
        elif entry.is_answer:
            result = Result(call, "ok", "ok", self.checked.args)
        elif entry.is_builtin:
            result = await self._builtin(entry)
        else:
            result = await self._attempts(entry)
        return self._with_repairs(entry, result) if self._repairs else result

    # Deciding. No handler runs here, so a run can stop after these steps and go on later.

    async def awaits_approval(self, driver: Driver) -> bool:
        """Ahead of its turn: whether it is a valid call that needs approval."""
        self._driver, entry = driver, self.entry
        if entry is None or not entry.needs_approval:
            return False
        self._refusal = self.validate(entry)
        if self._refusal is None and not needs_approval(entry, self.checked):
            return False
        if self._refusal is None and entry.check is not None:
            check = partial(self._check, entry, entry.check)
            turns = self.caller.semaphore if self._takes_turns else None
            self._refusal = await (turns.hold(driver, check) if turns else check())
        return self._refusal is None

    def shown(self) -> Call:
        """A valid call as a person sees it: with its defaults, without the host's values."""
        assert self.entry is not None
        arguments = with_defaults(self.entry, self.checked)
        arguments = self.entry.compiled.without_host_fields(arguments)
        return Call(self.entry.tool.name, arguments, self.call.id)

    def seal(self, earlier: str) -> str:
        """Of a valid call. It is the `earlier` seal again, unless the call has changed."""
        assert self.entry is not None
        seal = seal_of(self.entry, self.checked, claim_in(earlier))
        return f"{claim_in(seal)}.{digest(seal, self.tenant)}" if self.tenant else seal

    def validate(self, entry: Entry) -> Result | None:
        call, values = self.call, self.settings.values
        try:
            self.checked = checked = entry.compiled.check(
                call.arguments,
                call.target,
                values,
                entry.policy.repair,
                not entry.writes,
            )
        except InvalidArguments as error:
            return failures.invalid(call, error.faults, error)
        except Exception as error:
            message = "the arguments of %s could not be checked"
            log_error(error, self.hidden(), message, entry.tool.name)
            return failures.crashed(call, error)
        if checked.repairs:
            self._repairs = self._name_repairs + checked.repairs
        return None

    async def _check(self, entry: Entry, check: Callable[..., Any]) -> Result | None:
        """Calls the tool's `check=` where its handler would run, under the same timeout."""
        call, timeout = self.call, entry.policy.timeout
        inline = timeout is None or iscoroutinefunction(check)
        error: BaseException | None
        try:
            args = self._copy_of_args()
        except Exception as refusal:
            verdict, error = None, refusal
        else:
            verdict, error = await invoke(self._driver, check, (args,), inline, timeout)
        self._pass_on(error)
        if isinstance(error, ValueError):
            raw, slots = InvalidArguments(_faults_of(error)), entry.compiled.slots
            safe = slots.for_the_model(raw, self.checked.full_data) if slots else raw
            if isinstance(safe, InvalidArguments):
                hide = self.hidden().text
                told = [
                    Fault(f.path, hide(f.message), f.suggestion) for f in safe.faults
                ]
                return failures.invalid(call, told, error)
            error = safe  # the fault is in a value of the host's
        if isinstance(error, ToolError):
            return failures.from_tool_error(call, "invalid", error, self.hidden())
        if error is not None:
            log_error(error, self.hidden(), "the `check` of %s failed", entry.tool.name)
            return failures.crashed(call, error)
        if verdict is False:  # the programmer wrote a predicate
            return failures.invalid(call, [Fault((), _REFUSED)])
        return None

    async def _approval(self, entry: Entry) -> Result | None:
        call, approve = self.call, self.settings.approve
        if self.decision is not None:
            approved, reason, seal = self.decision
            if not approved:
                return failures.denied(call, reason)
            if seal is None or seal == self.seal(seal):
                return None
            reason = "it is no longer the call that the user approved"
            return failures.skipped(call, reason, "Call it again, to ask anew.")
        if not needs_approval(entry, self.checked):
            return None
        if not self.may_ask:
            return failures.skipped(call, "it now needs approval", "Call it again.")
        name, driver, queue = entry.tool.name, self._driver, self.approval_queue
        if approve is None:
            log.warning("%s is denied: the Toolbox has no `approve`", name)
            return failures.cannot_ask(call)
        inline = driver.blocks or iscoroutinefunction(approve)
        ask = partial(invoke, driver, approve, (self.shown(),), inline)
        verdict, error = await (queue.hold(driver, ask) if queue else ask())
        if verdict is True:
            return None
        self._pass_on(error)
        if isinstance(error, ToolError):
            return failures.from_tool_error(call, "denied", error, self.hidden())
        if error is not None:
            log_error(error, self.hidden(), "`approve` raised, so %s is denied", name)
        elif verdict is not False:  # the answer "no" is truthy
            kind = type(verdict).__name__
            log.error(
                "`approve` returned a %s, not a bool, so %s is denied", kind, name
            )
        return failures.denied(call, error=error)

    async def _behind_late_write(self, entry: Entry) -> Result | None:
        """A cancelled handler is given a moment to end."""
        places: list[str | None] = [entry.toolset] if entry.writes else []
        if self._takes_turns and not (entry.is_builtin or entry.is_answer):
            places.append(None)
        for job, write in late_writes.copy().items():
            if write.toolset in places and write.caller_key == self.caller_key():
                await self._driver.wait(job, GRACE)
                if not job.done:
                    return failures.behind_late_write(self.call, write.name)
        return None

    @property
    def _takes_turns(self) -> bool:
        """Whether calls may share what `within` gives, and so must never overlap."""
        return self.settings.within is not None and self.settings.concurrency == 1

    def _note_late(self, job: Job, toolset: str | None) -> None:
        caller = self.caller.id, self.caller_key()
        late_writes[job] = LateWrite(self.call.name, *caller, toolset)
        job.then(partial(late_writes.pop, job, None))

    async def _spend(self, claim: str) -> Result | None:
        first = await self.settings.store.claim(self._driver, claim)
        if first is None:
            return failures.unclaimed(self.call)
        return None if first else failures.already_run(self.call)

    # Running.

    async def _write(self, entry: Entry) -> Result:
        try:
            result = await self._attempts(entry)
        finally:
            for job in self._abandoned:
                self._note_late(job, None if self._takes_turns else entry.toolset)
            emptying = self._empty_cache(entry)
        await self.settings.store.finish(self._driver, emptying)
        return result

    def _empty_cache(self, entry: Entry) -> Job | None:
        """Now, and again when an attempt that was given up ends."""
        toolsets = {entry.toolset, *self.settings.cached_toolsets}
        clear = partial(self.settings.store.clear, toolsets)
        for job in self._abandoned:
            job.then(clear)
        return clear()

    async def _cached(self, entry: Entry) -> Result:
        from .cache import read_through

        async def run() -> tuple[Result, Output | None]:
            return await self._attempts(entry), self._output

        if (key := self._cache_key(entry)) is None:
            return await self._attempts(entry)
        store, longest = self.settings.store, _longest_seconds(entry.policy)
        result, self._output = await read_through(
            self._driver, store, entry, self.call, key, run, longest
        )
        return result

    def _cache_key(self, entry: Entry) -> str | None:
        if has_answers.get():
            return None
        args, caller, name = self.checked.args, self.caller_key(True), entry.tool.name
        try:
            # A class of the user's may hide a field, as SecretStr does: so both forms count.
            data = to_data(args, True), written_data(args)
            return digest(caller, entry.toolset, name, data)
        except Exception as error:
            kind = type(error).__name__
            log.warning("the arguments of %s make no cache key: %s", name, kind)
            return None

    async def _attempts(self, entry: Entry) -> Result:
        """Calls the handler, under its timeout and as often as its retries allow."""
        policy, driver, abandoned = entry.policy, self._driver, self._abandoned
        args, attempts = self.checked.args, 0
        self._untouched = None if entry.compiled.is_plain else copy_of_mapped(args)
        self.began = True
        while True:
            attempts += 1
            outer = attempt = None
            if (within := self.settings.within) is not None:
                from .within import Attempt

                attempt = Attempt(
                    within, entry, self.call, driver.blocks, self._output_of
                )
            if entry.relays:
                self.deadline = policy.timeout and monotonic() + policy.timeout
                outer = running.set(self)
            try:
                value, error = await invoke(
                    driver,
                    attempt or entry.function,
                    (args,),
                    entry.inline,
                    policy.timeout,
                    abandoned,
                )
            except BaseException:  # the run is cancelled, perhaps as the handler ended
                if abandoned and abandoned[-1].done:
                    value, error = abandoned[-1].value
                    if error is None and not isawaitable(value):
                        self._returned(entry, value, attempts)
                raise
            finally:
                if attempt is not None:
                    attempt.give_up()
                    if abandoned and self._takes_turns:
                        self._note_late(abandoned[-1], None)
                if outer is not None:
                    with suppress(
                        ValueError
                    ):  # the collector closes a coroutine anywhere
                        running.reset(outer)
            if error is None:
                return self._returned(entry, value, attempts)
            self._pass_on(error)
            step = attempt.step if attempt else "handle"
            if step == "result" and not isinstance(error, Overdue):
                self._handler_result = self._unusable(entry, error, attempts)
                return self._handler_result
            again = attempts <= policy.retries and _may_repeat(policy, error)
            if again and abandoned and self._takes_turns:
                await driver.wait(abandoned[-1], GRACE)
                again = abandoned[-1].done
            try:
                args = self._copy_of_args() if again else args
            except Exception:
                again = False
            self._log_attempt(entry, error, attempts, again)
            if not again:
                self._handler_result = self._raised(entry, error, attempts, step)
                return self._handler_result
            pause = _backoff(policy, attempts) * _chance.uniform(1, _JITTER)
            await driver.wait(Future(), max(pause, _asked_wait(error)))

    def _copy_of_args(self) -> Any:
        """The arguments as validated, in an object that no other function has been given.

        Raises if they cannot be copied, and a validator of the user's now refuses them.
        """
        source = self._untouched if self.began else self.checked.args
        copy = None if source is None else copy_of_mapped(source)
        return self.checked.fresh_args() if copy is None else copy

    def _output_of(self, entry: Entry, value: object) -> Output:
        if not isinstance(value, self.commands):
            return output_of(entry, value)
        if entry.keep is not None:
            raise TypeError("`keep` cannot be applied to a framework's command")
        return Output(value, None, (), None)

    def _returned(self, entry: Entry, value: object, attempts: int) -> Result:
        try:
            output = value if type(value) is Output else self._output_of(entry, value)
            if isinstance(output.value, self.commands):  # never cached
                result = Result(self.call, "ok", DONE, output.value, attempts)
            else:
                result = result_of(entry, self.call, output, attempts)
                self._output = output
        except Exception as error:
            result = self._unusable(entry, error, attempts)
        self._handler_result = result
        return result

    def _unusable(self, entry: Entry, error: BaseException, attempts: int) -> Result:
        """For a value that the tool may not return. The log does not quote it."""
        if isinstance(error, InvalidArguments):
            log_faults(entry, error.faults, logging.ERROR)
        else:
            message = "%s returned a value that it may not return"
            log_error(error, self.hidden(), message, entry.tool.name)
        return failures.unusable(self.call, error, entry.writes, attempts)

    def _raised(
        self, entry: Entry, error: BaseException, attempts: int, step: str = "handle"
    ) -> Result:
        """`step` is how far it had come inside `within`."""
        call, hidden = self.call, self.hidden()
        writes = entry.writes and (step != "enter" or isinstance(error, Overdue))
        if isinstance(error, TemporaryError):
            self.outcome_unknown = unknown = writes and error.may_have_run
            return failures.unavailable(call, error, hidden, unknown, attempts)
        if isinstance(error, ToolError):
            return failures.from_tool_error(call, "failed", error, hidden, attempts)
        if isinstance(error, Overdue):
            self.outcome_unknown, seconds = writes, entry.policy.timeout
            return failures.timed_out(call, error, seconds, writes, attempts)
        if writes and step == "exit":
            self.outcome_unknown = True
            return failures.unfinished(call, error, None, attempts)
        return failures.crashed(call, error, writes, attempts)

    def _pass_on(self, error: BaseException | None) -> None:
        """Raises a signal, with the host's values taken out of its text."""
        if not isinstance(error, self.signals):
            return
        hide = self.hidden().data
        error.args = tuple(map(hide, error.args))
        if isinstance(text := vars(error).get("message"), str):
            vars(error)["message"] = hide(text)
        raise error

    @property
    def was_left_midway(self) -> bool:
        """After a signal: whether it came from an attempt, which has then spent the claim."""
        return self.began and self._handler_result is None

    async def _builtin(self, entry: Entry) -> Result:
        if not entry.is_reader:  # a first search builds an index, so not on the loop
            driver, arguments = self._driver, (self.settings, self.checked.args)
            value, error = await invoke(
                driver, entry.function, arguments, driver.blocks
            )
            if error is None:
                return self._returned(entry, value, 0)
            self._log_attempt(entry, error, 1, False)
            return self._raised(entry, error, 0)

        from .paging import Pager

        pager = Pager(self._driver, self.settings, self._scope())
        try:
            return Result(self.call, "ok", await pager.next_part(self.checked.args))
        except ToolError as error:
            return failures.from_tool_error(self.call, "failed", error, self.hidden())

    # The hook, and the result as it goes out.

    async def _through_hook(self, around: Around) -> tuple[Result, Result | None]:
        """The hook's result, and the call's own if it ran.

        They run as two tasks, so that a sync or an async hook works in either kind of run.
        The call runs at most once, with the context variables that the hook has set.
        """
        driver, entry = self._driver, self.entry
        asked: Future[Context | None] = Future()
        answered: futures.Future[Result] = futures.Future()
        signals: list[BaseException] = []

        def ask(context: Context | None) -> None:
            if not asked.done:
                asked.resolve(context)

        def proceed() -> Result | Awaitable[Result]:
            ask(copy_context())
            if "asyncio" in sys.modules:
                import asyncio

                with suppress(RuntimeError):  # no loop runs on this thread
                    return asyncio.wrap_future(
                        answered, loop=asyncio.get_running_loop()
                    )
            return answered.result()

        async def run() -> Result | None:
            try:
                return await self._decide_and_run()
            except self.signals as signal:  # `proceed` raises it, so the hook unwinds
                signals.append(signal)
                with suppress(futures.InvalidStateError):
                    answered.set_exception(signal)
                return None

        calling = invoke(
            driver, around, (self.call, proceed), iscoroutinefunction(around)
        )
        hook = driver.spawn(calling, copy_context())
        hook.then(lambda: ask(None))
        own = shown = emptying = None
        try:
            await driver.wait(asked)
            if (context := asked.value) is not None:
                self._context = context.copy()
                own = shown = await join(driver, driver.spawn(run(), context))
                if own and entry and self._output and is_for_mcp(self.written):
                    shown = mcp_results.for_the_hook(entry, self._output, own)
                with suppress(
                    futures.InvalidStateError
                ):  # the hook has stopped waiting
                    answered.set_result(shown)
            value, error = await join(driver, hook)
            for raised in (error, *signals):
                self._pass_on(raised)
            result = self._from_hook(shown, value, error)
        finally:
            answered.cancel()  # frees a hook that waits for a run that was cancelled
            # The hook may have committed, and a read cached the old data meanwhile.
            if entry is not None and entry.writes and self.began:
                emptying = self._empty_cache(entry)
        await self.settings.store.finish(driver, emptying)
        if own and shown:
            return mcp_results.after_the_hook(own, shown, result)
        return result, None

    def _from_hook(
        self, shown: Result | None, value: object, error: BaseException | None
    ) -> Result:
        """What the hook returned or raised, given that `proceed` gave it `shown`."""
        call, attempts = self.call, shown.attempts if shown else 0
        if (
            isinstance(value, Result)
            and isinstance(value.content, str)
            and value.content
        ):
            if value.status != "ok" and (
                shown is None or value.content != shown.content
            ):
                value = amended(value, content=self.hidden().message(value.content))
            if shown is not None and value.status != "ok" and value.exception is None:
                with_exception(value, shown.exception)  # `dataclasses.replace` drops it
            return value if value.call is call else amended(value, call=call)
        told = None
        if isinstance(error, ToolError):
            status: Any = "denied" if shown is None else "failed"
            told = failures.from_tool_error(
                call, status, error, self.hidden(), attempts
            )
        else:
            hidden = self.hidden(shown.content if shown else "")
            log_error(error, hidden, "the `around` hook gave no Result with content")
        # The call's own result must not go out: the hook may be there to commit, or to redact.
        if self.began and self.entry is not None and self.entry.writes:
            self.outcome_unknown = True
            said = json.loads(told.content)["message"] if told else None
            return failures.unfinished(call, error, said, attempts)
        return told or failures.crashed(call, error, False, attempts)

    def _with_repairs(self, entry: Entry, result: Result) -> Result:
        """The model is told of the fields that were left out, since its question has changed."""
        if (dropped := dropped_by(self._repairs)) and (output := self._output):
            _, extras, text = output.relayed or Relayed(None, {})
            told = Relayed(output.value, {**extras, "dropped": dropped}, text)
            self._output = replace(output, relayed=told)
            result = result_of(entry, self.call, self._output, result.attempts)
        return amended(result, repairs=self._repairs)

    async def _as_sent(self, entry: Entry, whole: Result, own: Result | None) -> Result:
        """Cut to its limit, and on MCP with its structured content."""
        cut = whole
        if len(whole.content) > entry.uncut_length:
            from .paging import Pager

            pager = Pager(self._driver, self.settings, self._scope())
            cut = await pager.first_part(whole, entry.uncut_length)
        if not is_for_mcp(self.written):
            return cut
        try:
            return mcp_results.for_mcp(entry, self._output, own, whole, cut)
        except Exception as error:
            return self._unusable(entry, error, whole.attempts)

    async def result_so_far(self, driver: Driver) -> Result:
        """After its run was cancelled: a result that says how far it came."""
        entry, handled = self.entry, self._handler_result
        if self.result is not None:
            return self.result
        if entry is None or not self.began:
            return failures.never_started(self.written)
        # A result that the hook has not seen is withheld, since the hook may redact.
        if handled is None or self.settings.around is not None:
            ended = handled is not None and handled.status == "ok"
            return failures.interrupted(self.written, entry.writes, ended)
        self._driver, whole = driver, self._with_repairs(entry, handled)
        sent = await self._as_sent(entry, whole, whole)
        self.result = amended(sent, call=self.written)
        return self.result

    # Whose call it is, and its log.

    def caller_key(self, for_cache: bool = False) -> str:
        """The name under which all that is this caller's is filed."""
        scope = self._scope()
        is_wider = scope is not None and (for_cache or scope != EVERYONE)
        who = ["scope", scope] if is_wider else self.caller.id
        return digest(who, self.settings.values.digest)

    def name_tenant(self) -> None:
        """By its `cache_scope` and host values. Enum lists change, so they are a last resort."""
        given, lists = self.settings.values.data, self.settings.catalogue.whole.lists
        named = {name: value for name, value in given.items() if name not in lists}
        scope = None if (scope := self._scope()) == EVERYONE else scope
        if given or scope is not None:
            self.tenant = digest(scope, named if named or scope is not None else given)

    def _scope(self) -> str | int | None:
        """The `cache_scope` of this call. None if there is none, or it is not known."""
        scope, context = self.settings.scope, self._context
        if not callable(scope):
            return scope
        try:
            named = scope() if context is None else context.copy().run(scope)
            if isinstance(named, str | int | None):
                return named
            raise TypeError(f"expected a str or an int, not a {type(named).__name__}")
        except Exception as error:
            message = "`cache_scope` failed, so nothing is shared"
            log_error(error, self.hidden(), message)
            return None

    def hidden(self, *also: str) -> Redactor:
        """Finds the host's values, which no error may show. The model sees `enumFrom` lists."""
        given, listed = self.settings.values.data, self.settings.catalogue.whole.lists
        fields = self.entry.compiled.record.get("host_fields", ()) if self.entry else ()
        own = [given.get(field.get("value_from", "")) for field in fields]
        others = [value for name, value in given.items() if name not in listed]
        return Redactor(own, [others, [field.get("default") for field in fields], also])

    def _log_attempt(
        self, entry: Entry, error: BaseException, attempts: int, again: bool
    ) -> None:
        what = (entry.tool.name, attempts, "; it will be tried again" if again else "")
        if isinstance(error, Overdue):
            log.warning("%s timed out on attempt %d%s", *what)
        elif isinstance(error, ToolError):
            log.info("%s raised ToolError on attempt %d%s", *what)
        else:
            level, hidden = logging.WARNING if again else logging.ERROR, self.hidden()
            log_error(error, hidden, "%s raised on attempt %d%s", *what, level=level)

    def _log(self, result: Result, seconds: float) -> None:
        facts = {
            "tool": self.entry.tool.name if self.entry else None,
            "call_id": self.call.id,
            "status": result.status,
            "attempts": result.attempts,
            "seconds": seconds,
            "repairs": "; ".join(map(str, self._repairs)),
        }
        message = "%(tool)s: %(status)s in %(seconds).3f s, attempts: %(attempts)d"
        if self.entry is None:
            message = "a call of an unknown tool: %(status)s"
        if self._repairs:
            message += ", repaired: %(repairs)s"
        log.info(message, facts, extra=facts)


def _faults_of(error: ValueError) -> tuple[Fault, ...]:
    if isinstance(error, InvalidArguments):
        return error.faults
    if isinstance(error, ValidationError):  # its text quotes values, hidden ones too
        return tuple(Fault(fault["loc"], fault["msg"]) for fault in error.errors())
    return (Fault((), str(error) or _REFUSED),)


def _may_repeat(policy: Policy, error: BaseException) -> bool:
    harmless = policy.effect in ("read", "idempotent")
    if isinstance(error, TemporaryError):
        return (harmless or error.retry) and _asked_wait(error) <= _LONGEST_BACKOFF
    return error.retry if isinstance(error, ToolError) else harmless


def _asked_wait(error: BaseException) -> float:
    """The seconds of a `Retry-After`."""
    return error.retry_after or 0 if isinstance(error, TemporaryError) else 0


def _backoff(policy: Policy, attempts: int) -> float:
    doubled = policy.backoff * 2.0 ** min(attempts - 1, 30)
    return min(doubled, max(policy.backoff, _LONGEST_BACKOFF))


def _longest_seconds(policy: Policy) -> float | None:
    """How long all attempts at a call can take, unless a service asks for longer waits."""
    if policy.timeout is None:
        return None
    pauses = policy.retries * _backoff(policy, policy.retries) * _JITTER
    return (policy.retries + 1) * policy.timeout + pauses
