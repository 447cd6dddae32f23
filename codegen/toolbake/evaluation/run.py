"""Asks every case of each revision, as often as it is to be repeated, and several at once."""

from collections.abc import Callable, Sequence
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import NamedTuple, TypeAlias

from ..ir.cases import Case
from ..probe.exchange import Reply
from ..runtime.agent.wires.data import Object
from .asking import Model
from .replies import ProviderError, Replies
from .results import Attempt
from .tools import Tools

Question: TypeAlias = tuple[Tools, Case]


class _Step(NamedTuple):
    question: int
    repeat: int


class _NotKept(Exception):
    """Holds the key of the request."""


class Run:
    """Making one judges what the kept replies answer, and sends nothing."""

    def __init__(
        self, model: Model, replies: Replies, questions: Sequence[Question], repeat: int
    ) -> None:
        self._model, self._replies = model, replies
        self._questions, self._repeat = questions, repeat
        self._attempts: dict[_Step, Attempt] = {}
        self._open: list[_Step] = []
        keys = set()
        for number in range(repeat):
            for index, (tools, case) in enumerate(questions):
                step = _Step(index, number)
                try:
                    kept = partial(self._kept, number)
                    self._attempts[step] = model.ask(tools, case, kept)
                except _NotKept as missing:
                    self._open.append(step)
                    keys.add(missing.args)
        self.kept = len(self._attempts)
        """The attempts that need no request."""
        self.requests = len(keys)
        """How many are needed, if the model does not search."""

    def _kept(self, repeat: int, request: Object) -> Reply:
        key = self._replies.key(request, repeat)
        if (reply := self._replies.kept(key)) is None:
            raise _NotKept(key)
        return reply

    def finish(
        self, concurrency: int, progress: Callable[[int, int], None]
    ) -> list[list[Attempt]]:
        """The attempts at each question."""
        # Unlike an executor's, its threads do not hold up Ctrl-C until their replies come.
        with ThreadPool(concurrency) as pool:
            progress(0, len(self._open))
            for done, _ in enumerate(pool.imap_unordered(self._ask, self._open), 1):
                progress(done, len(self._open))
        return [
            [self._attempts[_Step(index, number)] for number in range(self._repeat)]
            for index in range(len(self._questions))
        ]

    def _ask(self, step: _Step) -> None:
        send = partial(self._replies.get, repeat=step.repeat)
        try:
            attempt = self._model.ask(*self._questions[step.question], send)
        except ProviderError as error:
            attempt = Attempt(outcome="error", reason=error.diagnostics[0].message)
        self._attempts[step] = attempt
