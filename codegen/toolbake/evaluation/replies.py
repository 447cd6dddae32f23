"""Gets the reply to a request, and pays for it once.

A reply is kept in the build cache, under a digest of the address, the request and the number of
the repeat. An error is never kept. Threads can share all of this.
"""

import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .. import cache
from ..diagnostics import Diagnostic, Failure
from ..probe.exchange import Channel, Reply
from ..probe.refusals import error_cause, is_out_of_credit, status_text, turn_of
from ..runtime.agent.wires.wire import Turn
from ..runtime.core.redaction import LONG

NOT_ASKED = "not asked, since an earlier error ended the run"
FIRST_WAIT = 1.0
"""Seconds before a second try, unless the server names a time. It doubles with each."""
_LONGEST_WAIT = 120
# By status, how often a request is tried again. Six waits outlast a limit by the minute.
_RETRIES = {429: 6, **dict.fromkeys((500, 502, 503, 504, 529), 2)}
_MOST_ERRORS_IN_A_ROW = 10
# After one of these, no other request would fare better.
_FINAL = {
    "probe-bad-url",
    "probe-expired-key",
    "probe-missing-key",
    "probe-quota",
    "probe-refused-key",
    "probe-unknown-model",
}


class ProviderError(Failure):
    """No answer came that could be judged."""


def turn_in(channel: Channel, reply: Reply) -> Turn | None:
    """None where the provider says only that its model wrote a malformed call."""
    problem = (
        error_cause(channel, reply) if reply.refused or reply.data is None else None
    )
    if problem and problem.id == "probe-invalid-call":
        return None
    if problem or reply.refused:
        message = f"the request was refused ({status_text(channel, reply)})"
        fix = f"`toolbake probe {channel.endpoint.name}` finds a tool that is at fault"
        raise Failure(problem or Diagnostic("probe-refused", message, None, fix))
    turn = turn_of(channel, reply)
    if turn.ending == "failed" and "malformed" in turn.reason.lower():
        return None
    if turn.ending not in ("whole", "paused", "refused"):
        message = (
            f"the model's turn ended with {channel.quoted(turn.reason) or 'an error'}"
        )
        fix = (
            "raise the limit on tokens with --option"
            if turn.ending == "cut_off"
            else "try again"
        )
        raise Failure(Diagnostic("eval-unfinished", message, None, fix))
    return turn


class Replies:
    """With `fresh`, those of earlier runs are not used. `tell` is told of each wait."""

    def __init__(
        self, channel: Channel, root: Path, fresh: bool, tell: Callable[[str], None]
    ) -> None:
        self.channel = channel
        self.problems: dict[Diagnostic, None] = {}
        self._root, self._fresh, self._tell = root, fresh, tell
        self._got: dict[str, Reply] = {}
        self._locks: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)
        self._lock = threading.Lock()
        self._resume_at = 0.0
        self._failing: set[str] = set()
        """The requests that have failed since the last good reply, whatever their repeat."""
        self._given_up: Diagnostic | None = None

    @property
    def paid(self) -> int:
        """How many replies this run has got from the endpoint."""
        return len(self._got)

    def key(self, request: dict[str, Any], repeat: int) -> str:
        return cache.digest(json.dumps([self.channel.url, request, repeat]).encode())

    def kept(self, key: str) -> Reply | None:
        if key in self._got or self._fresh:
            return self._got.get(key)
        match cache.load(self._root, f"replies/{key}"):
            case [int(status), str(text)]:
                return Reply(status, text, json.loads(text))
        return None

    def get(self, request: dict[str, Any], repeat: int) -> Reply:
        """One that `turn_in` takes. Raises ProviderError."""
        key = self.key(request, repeat)
        with self._lock:
            lock = self._locks[key]
        with lock:  # two revisions, or two cases, may make the same request
            if reply := self.kept(key):
                return reply
            try:
                reply = self._send(request)
                turn_in(self.channel, reply)
            except ProviderError:
                raise
            except Failure as failure:
                self._note(failure.diagnostics[0], request)
                raise ProviderError(*failure.diagnostics) from None
            self._failing.clear()
            self._got[key] = reply
            is_secret = len(self.channel.key) >= LONG  # and not a word such as "ollama"
            leaks = is_secret and self.channel.without_key(reply.text) != reply.text
            if reply.data is not None and not leaks:
                cache.save(self._root, f"replies/{key}", [reply.status, reply.text])
            return reply

    def _send(self, request: dict[str, Any]) -> Reply:
        tries, paid = Counter[int](), self.paid
        while True:
            while (left := self._resume_at - time.monotonic()) > 0:
                time.sleep(left)
            if cause := self._given_up:
                raise ProviderError(cause._replace(message=NOT_ASKED))
            status = (reply := self.channel.send(request)).status
            if self.paid > paid:  # others get through, so this one's turn will come
                tries[429], paid = 0, self.paid
            wait = FIRST_WAIT * 2 ** tries[status] if reply.wait is None else reply.wait
            is_last = tries[status] >= _RETRIES.get(status, 0) or wait > _LONGEST_WAIT
            if is_last or is_out_of_credit(reply):
                return reply
            tries[status] += 1
            if status != 429:
                time.sleep(wait)
                continue
            with self._lock:  # all threads wait, since the limit is the account's
                if self._resume_at <= time.monotonic():
                    self._tell(
                        f"The endpoint's rate limit is reached; waiting {wait:g} s."
                    )
                self._resume_at = max(self._resume_at, time.monotonic() + wait)

    def _note(self, problem: Diagnostic, request: dict[str, Any]) -> None:
        with self._lock:
            self.problems[problem] = None
            self._failing.add(self.key(request, 0))
            if problem.id in _FINAL or len(self._failing) >= _MOST_ERRORS_IN_A_ROW:
                self._given_up = problem
