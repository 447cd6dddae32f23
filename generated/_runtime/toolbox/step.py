"""The state of one call on its way through a run."""

from contextvars import Context, ContextVar
from typing import Any, NamedTuple, Protocol

from ..core.calls import Call, CallEvent, Result
from ..core.compiled import CheckedCall
from ..core.redaction import Redactor
from .callers import EVERYONE, Caller, digest
from .copies import copy_if_users
from .driver import Driver
from .executor import Executor
from .logs import log_error
from .outputs import Output
from .window import Window
from .workers import Job


class Decision(NamedTuple):
    """A person's answer to a call that needs approval."""

    approved: bool
    reason: str | None = None
    seal: str | None = None
    """Of the call that the person saw, if time has passed since."""


class Terms(NamedTuple):
    """What a Conversation knows of one of its pending calls."""

    caller: Caller
    decision: Decision | None
    claim: str | None


def with_terms(call: Call, terms: Terms) -> Call:
    object.__setattr__(call, "_terms", terms)
    return call


class Listener(Protocol):
    def emit(self, event: CallEvent) -> None:
        """Pass an event on, from any thread."""

    async def flush(self, driver: Driver) -> None:
        """Wait until the events so far have been taken."""


class Step:
    checked: CheckedCall
    deadline: float | None
    """When the attempt that is running times out, by `time.monotonic`."""
    _untouched: Any

    # Set before the call's turn comes.
    listener: Listener | None = None
    decision: Decision | None = None
    """Takes the place of the Toolbox's `approve`."""
    claim: str | None = None
    """Only the first run to claim this name runs the call."""
    may_ask = True
    """Whether the Toolbox's `approve` is asked, if there is no decision."""
    refusal: Result | None = None
    """The result, if the call was found invalid ahead of its turn."""
    skip: str | None = None
    """Why the call must not run."""
    approval_queue: Window | None = None
    """Makes the calls of a turn ask for approval one at a time."""

    # Set as the call goes on.
    context: Context | None = None
    """The context variables as the `around` hook has set them."""
    began = False
    """Its handler has been called."""
    output: Output | None = None
    handler_result: Result | None = None
    """The result as the last attempt left it, before the `around` hook."""
    outcome_unknown = False
    """It is a write that may or may not have happened."""
    result: Result | None = None

    def __init__(self, executor: Executor, caller: Caller, call: Call) -> None:
        self.executor, self.caller, self.call = executor, caller, call
        self.entry, self.repairs = executor.catalogue.lookup(call)
        self.name_repairs = self.repairs
        self.abandoned: list[Job] = []
        """Attempts that were still running when the call stopped waiting for them."""

    def scope(self) -> str | int | None:
        """The `cache_scope` of this call. None if there is none, or it is not known."""
        scope = self.executor.scope
        if not callable(scope):
            return scope
        try:
            named = scope() if self.context is None else self.context.copy().run(scope)
            if isinstance(named, str | int | None):
                return named
            raise TypeError(f"expected a str or an int, not a {type(named).__name__}")
        except Exception as error:
            log_error(
                error, self.hidden(), "`cache_scope` failed, so nothing is shared"
            )
            return None

    def caller_key(self, for_cache: bool = False) -> str:
        """The name under which all that is this caller's is filed."""
        scope = self.scope()
        is_wider = scope is not None and (for_cache or scope != EVERYONE)
        who = ["scope", scope] if is_wider else self.caller.id
        return digest(who, self.executor.values.digest)

    def hidden(self, *also: str) -> Redactor:
        """Finds the host's values, which no error may show. The model sees `enumFrom` lists."""
        given, listed = self.executor.values.data, self.executor.catalogue.whole.lists
        fields = self.entry.compiled.record.get("host_fields", ()) if self.entry else ()
        own = [given.get(field.get("value_from", "")) for field in fields]
        others = [value for name, value in given.items() if name not in listed]
        return Redactor(own, [others, [field.get("default") for field in fields], also])

    def first_args(self) -> Any:
        """The arguments that validation made, for the handler's first attempt."""
        args = self.checked.args
        self._untouched, self.began = copy_if_users(args), True
        return args

    def copy_of_args(self) -> Any:
        """The arguments as validated, in an object that no other function has been given.

        Raises if they cannot be copied, and a validator of the user's now refuses them.
        """
        source = self._untouched if self.began else self.checked.args
        copy = None if source is None else copy_if_users(source)
        return self.checked.fresh_args() if copy is None else copy


running: ContextVar[Step] = ContextVar("running")
"""In the handler of a tool with `http:` or `mcp:`, the call that it is handling."""
