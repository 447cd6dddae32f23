"""The state of one call on its way through a run."""

import logging
from typing import Any, NamedTuple, Protocol

from ..arguments.faults import Repair
from ..calls import Call, CallEvent, Result
from ..tools.compiled import CheckedCall
from .catalogue import Entry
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
    """An attribute is set only by a call that needs it, as most calls need few."""

    # Set before the call's turn comes.
    listener: Listener | None = None
    decision: Decision | None = None
    """Takes the place of the Toolbox's `approve`."""
    may_ask = True
    """Whether the Toolbox's `approve` is asked, if there is no decision."""
    refusal: Result | None = None
    """The result, if the call was found invalid ahead of its turn."""
    skip: str | None = None
    """Why the call must not run."""
    approval_queue: Window | None = None
    """Makes the calls of a turn ask for approval one at a time."""

    # Set as the call goes on.
    name_repairs: tuple[Repair, ...] = ()
    repairs: tuple[Repair, ...] = ()
    checked: CheckedCall
    _args_taken = False
    began = False
    """Its handler has been called."""
    output: Output | None = None
    handler_result: Result | None = None
    """The result as the last attempt left it, before the `around` hook."""
    outcome_unknown = False
    """It is a write that may or may not have happened."""
    result: Result | None = None

    def __init__(
        self, call: Call, entry: Entry | None, repairs: tuple[Repair, ...]
    ) -> None:
        self.call = call
        self.entry = entry
        if repairs:
            self.name_repairs = self.repairs = repairs
        self.abandoned: list[Job] = []
        """Attempts that were still running when the call stopped waiting for them."""

    def own_args(self) -> Any:
        """The arguments as validated, in an object that no other function has been given."""
        if self._args_taken:
            return self.checked.fresh_args()
        self._args_taken = True
        return self.checked.args
