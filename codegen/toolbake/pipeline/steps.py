"""Runs a back end's slow, pure steps: from the memo if it has them, else on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

from .collector import collector_paused
from .memo import Memo


@dataclass(frozen=True)
class StepRunner:
    """Is called like `map`, with a top-level function from text to text."""

    memo: Memo
    pool: Executor | None
    meanwhile: Callable[[], object]
    """Other work for this process, to do while the pool's workers are busy."""

    def __call__(self, step: Callable[[str], str], inputs: Sequence[str]) -> list[str]:
        name = f"{step.__module__}.{step.__qualname__}"
        keys = {text: f"{name} {text}" for text in inputs}
        outputs = {text: self.memo.get(key) for text, key in keys.items()}
        missing = [text for text, output in outputs.items() if output is None]
        futures = {t: self.pool.submit(step, t) for t in missing} if self.pool else {}
        self.meanwhile()
        for text in reversed(missing):  # the workers start from the other end
            if text not in futures or futures[text].cancel():
                with collector_paused():
                    outputs[text] = step(text)
        for text in missing:
            if outputs[text] is None:
                outputs[text] = futures[text].result()
            self.memo.put(keys[text], outputs[text])
        return [outputs[text] for text in inputs]
