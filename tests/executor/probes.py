"""Handlers and helpers that record what the executor did."""

import threading
import time
from contextlib import contextmanager


def statuses(results):
    return [result.status for result in results]


def until(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.002)


def as_async(function):
    async def wrapper(*args):
        return function(*args)

    return wrapper


class Script:
    """A handler that raises or returns each given outcome in turn, then its call count."""

    def __init__(self, *outcomes):
        self.outcomes = list(outcomes)
        self.seen = []

    def __call__(self, args):
        self.seen.append(args)
        if not self.outcomes:
            return len(self.seen)
        outcome = self.outcomes.pop(0)
        if isinstance(outcome, BaseException):
            raise outcome
        return outcome() if callable(outcome) else outcome


class Gauge:
    """Which handlers run at the same time."""

    def __init__(self):
        self.lock = threading.Lock()
        self.running = []
        self.moments = []

    @contextmanager
    def during(self, name):
        with self.lock:
            self.running.append(name)
            self.moments.append(list(self.running))
        try:
            yield
        finally:
            with self.lock:
                self.running.remove(name)

    def handler(self, name, seconds=0.01):
        def handle(args):
            with self.during(name):
                time.sleep(seconds)
            return args.n

        return handle

    @property
    def started(self):
        return [moment[-1] for moment in self.moments]

    @property
    def peak(self):
        return max(map(len, self.moments))
