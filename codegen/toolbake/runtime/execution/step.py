"""The state of one call on its way through a run."""

import logging
from typing import Any, NamedTuple, Protocol

from ..arguments.faults import Repair
from ..calls import Call, CallEvent, Result
from ..tools.compiled import CheckedCall
from .catalogue import Entry
from .copies import copy_if_users
from .driver import Driver
from .outputs import Output
from .window import Window
from .workers import Job

log = logging.getLogger("toolbake")


class Decision(NamedTuple):
    """A person's answer to a call that needs approval."""

    approved: bool
    reason: str | None = None


class Listener(Protocol):
    def emit(self, event: CallEvent) -> None:
        """Pass an event on, from any thread."""

    async def flush(self, driver: Driver) -> None:
        """Wait until the events so far have been taken."""


class Step:
    __slots__ = (
        "_untouched",
        "abandoned",
        "approval_queue",
        "began",
        "call",
        "checked",
        "decision",
        "entry",
        "handler_result",
        "listener",
        "may_ask",
        "name_repairs",
        "outcome_unknown",
        "output",
        "refusal",
        "repairs",
        "result",
        "skip",
    )
    checked: CheckedCall
    _untouched: Any

    def __init__(
        self, call: Call, entry: Entry | None, repairs: tuple[Repair, ...]
    ) -> None:
        self.call = call
        self.entry = entry
        self.name_repairs = self.repairs = repairs

        # Set before the call's turn comes.
        self.listener: Listener | None = None
        self.decision: Decision | None = None
        """Takes the place of the Toolbox's `approve`."""
        self.may_ask = True
        """Whether the Toolbox's `approve` is asked, if there is no decision."""
        self.refusal: Result | None = None
        """The result, if the call was found invalid ahead of its turn."""
        self.skip: str | None = None
        """Why the call must not run."""
        self.approval_queue: Window | None = None
        """Makes the calls of a turn ask for approval one at a time."""

        # Set as the call goes on.
        self.began = False
        """Its handler has been called."""
        self.abandoned: list[Job] = []
        """Attempts that were still running when the call stopped waiting for them."""
        self.output: Output | None = None
        self.handler_result: Result | None = None
        """The result as the last attempt left it, before the `around` hook."""
        self.outcome_unknown = False
        """It is a write that may or may not have happened."""
        self.result: Result | None = None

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
