"""Compiles one spec file. Each is built by itself, so they can be cached and shared among cores."""

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from ..backends.python.models import RunUnits
from ..backends.python.module import toolset_files
from ..backends.python.naming import RESERVED_CLASSES, toolset_problem
from ..backends.python.real_types import unknown_definitions
from ..backends.records.files import tool_lines
from ..backends.toolset import (
    ToolsetOnTarget,
    ToolText,
    data_files,
    target_summaries,
    tool_text,
)
from ..cache import digest
from ..config import Config
from ..diagnostics import Diagnostic, has_errors
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import LoweredTool, TargetSummary
from ..lower.targets import ResolvedTarget, resolve_targets
from ..lower.toolset import Lowerer, size_diagnostics, tool_diagnostics
from ..output import Output
from ..spec.files import SpecFolder, module_of
from ..spec.toolset import load_toolset
from . import handover
from . import memo as memos
from .builtin import builtin_files
from .memo import Fingerprints, Memo
from .project import ToolSummary, allow_deep_schemas, tool_summaries

PYTHON, TYPESCRIPT = "python", "typescript"
BUILTIN = ""
"""Stands for a spec's path in the unit of toolbake's own tools, so that a worker can compile it."""


class Unit(NamedTuple):
    """All that is kept of a compiled file. Its text is in the output or the staging folder."""

    diagnostics: list[Diagnostic]
    reads: Mapping[str, str | None]
    """The digest of each spec that it depends on."""
    files: dict[str, dict[str, str]]
    """The digest of each file that it gives, by language and name. Empty after an error."""
    tallies: Mapping[str, TargetSummary]
    members: list[ToolSummary]
    contested: list[str]
    """Its tool names that were spelled to keep clear of another file's."""


class Job(NamedTuple):
    """What the files of one build have in common."""

    config: Config
    specs: Mapping[str, bytes]
    outputs: Mapping[str, Output]
    """By language."""
    with_notes: bool
    key: str
    """A digest of all that the output depends on, other than the specs."""


def stage_files(
    output: Output, files: Iterable[tuple[str, str | bytes]]
) -> dict[str, str]:
    digests = {}
    for name, text in files:
        output.stage(name, data := text.encode() if isinstance(text, str) else text)
        digests[name] = digest(data)
    return digests


class Compiler:
    def __init__(self, job: Job) -> None:
        allow_deep_schemas()
        self._job = job
        self._targets = resolve_targets(job.config.targets)
        self._folder = SpecFolder(job.config.specs, job.specs, job.specs.__getitem__)

    def unit(
        self, path: str, contested: Collection[str], pool: Executor | None = None
    ) -> Unit:
        """A large spec shares its work with the processes of `pool`."""
        job = self._job
        if path == BUILTIN:
            files = stage_files(job.outputs[PYTHON], builtin_files(job.config))
            return Unit([], {}, {PYTHON: files}, {}, [], [])
        if len(job.specs[path]) < memos.LARGE_SPEC:
            with _collector_paused():
                return self._unit(path, contested, None, None)
        with (
            _collector_paused(collect=False),
            Memo(job.config.root, module_of(path), job.key) as memo,
        ):
            unit = self._unit(path, contested, memo, pool)
            if unit.files:
                memo.drop_unused()
            return unit

    def _unit(
        self,
        path: str,
        contested: Collection[str],
        memo: Memo | None,
        pool: Executor | None,
    ) -> Unit:
        job = self._job
        given = handover.take(job.config, path, job.specs[path]) if memo else None
        loaded, ready = given or (
            load_toolset(self._folder, path, RESERVED_CLASSES),
            {},
        )
        self._folder.forget(path)
        toolset, diagnostics = loaded.toolset, self._shown(loaded.diagnostics)
        if not toolset or any(toolset_problem(module_of(p)) for p in loaded.reads):
            return Unit(diagnostics, {}, {}, {}, [], [])
        reads = {read: digest(job.specs[read]) for read in loaded.reads}
        if toolset.cases and not (toolset.tools or toolset.defs):
            nothing: dict[str, dict[str, str]] = {PYTHON: {}}  # cases give no module
            failed = has_errors(diagnostics)
            return Unit(diagnostics, reads, {} if failed else nothing, {}, [], [])
        diagnostics += unknown_definitions(job.config.python, toolset)
        lowerer, python = Lowerer(toolset, contested), job.outputs[PYTHON]
        files: dict[str, dict[str, str]] = {language: {} for language in job.outputs}

        def lower(tool: ToolSpec, target: ResolvedTarget) -> LoweredTool:
            known = ready.pop((tool.name, target.endpoint.name), None)
            return known if known and not contested else lowerer.tool(tool, target)

        @cache
        def stage_data() -> dict[str, TargetSummary]:
            if TYPESCRIPT in job.outputs:
                files[TYPESCRIPT] = self._stage_typescript(toolset, lowerer)
            texts = list(self._tool_texts(toolset, lowerer, lower, memo, diagnostics))
            summaries = target_summaries(texts)
            if texts:
                endpoints = [target.endpoint for target in self._targets]
                data = data_files(toolset, endpoints, texts, summaries)
                files[PYTHON].update(stage_files(python, data))
            return summaries

        run: RunUnits = MemoizedMap(memo, pool, stage_data) if memo else map
        sources = toolset_files(toolset, job.config.python, run)
        files[PYTHON].update(stage_files(python, sources))
        summaries = stage_data()
        if has_errors(diagnostics):
            return Unit(diagnostics, {}, {}, {}, [], [])
        return Unit(
            diagnostics=diagnostics,
            reads=reads,
            files=files,
            tallies=summaries,
            members=tool_summaries(toolset),
            contested=sorted(contested),
        )

    def _stage_typescript(
        self, toolset: ToolsetSpec, lowerer: Lowerer
    ) -> dict[str, str]:
        from ..backends import typescript

        targets = [
            ToolsetOnTarget(toolset, target.endpoint, lowerer.tools(target))
            for target in self._targets
        ]
        sources = typescript.toolset_files(toolset, targets)
        return stage_files(self._job.outputs[TYPESCRIPT], sources)

    def _shown(self, diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
        leveled = self._job.config.levels.apply(diagnostics)
        return [d for d in leveled if self._job.with_notes or d.severity != "note"]

    def _tool_texts(
        self,
        toolset: ToolsetSpec,
        lowerer: Lowerer,
        lower: Callable[[ToolSpec, ResolvedTarget], LoweredTool],
        memo: Memo | None,
        diagnostics: list[Diagnostic],
    ) -> Iterator[ToolText]:
        """Lower each tool that has changed, and add what that has to say to `diagnostics`."""
        fingerprints, targets = Fingerprints(), self._targets
        # Each tool's records repeat these.
        topic = toolset.description, toolset.keywords
        for tool in toolset.tools:
            if memo:
                around = [lowerer.surroundings(tool, target) for target in targets]
                key = fingerprints.of(tool, around)
                if stored := memo.get(key):
                    if stored["topic"] != topic:
                        stored["text"]["records"] |= tool_lines(toolset, tool, [])
                    yield stored["text"]
                    continue
            lowered = [(target, lower(tool, target)) for target in targets]
            text = tool_text(toolset, tool, [(t.endpoint, low) for t, low in lowered])
            shown = self._shown(
                d for t, low in lowered for d in tool_diagnostics(toolset, t, tool, low)
            )
            diagnostics += shown
            # A diagnostic has a line, which an edit above it would move.
            if memo and not shown:
                memo.put(key, {"topic": topic, "text": text})
            yield text
        diagnostics += self._shown(
            d for t in targets for d in size_diagnostics(toolset, t)
        )


@dataclass(frozen=True)
class MemoizedMap:
    """Like `map`, for a slow, pure, top-level function from text to text.

    A result comes from the memo if that has it. The others are shared among the cores.
    """

    memo: Memo
    pool: Executor | None
    meanwhile: Callable[[], object]
    """Other work for this process, to do while the pool's workers are busy."""

    def __call__(self, work: Callable[[str], str], inputs: Sequence[str]) -> list[str]:
        name = f"{work.__module__}.{work.__qualname__}"
        keys = {text: f"{name} {text}" for text in inputs}
        outputs = {text: self.memo.get(key) for text, key in keys.items()}
        missing = [text for text, output in outputs.items() if output is None]
        futures = {t: self.pool.submit(work, t) for t in missing} if self.pool else {}
        self.meanwhile()
        for text in reversed(missing):  # the workers start from the other end
            if text not in futures or futures[text].cancel():
                with _collector_paused():
                    outputs[text] = work(text)
        for text in missing:
            if outputs[text] is None:
                outputs[text] = futures[text].result()
            self.memo.put(keys[text], outputs[text])
        return [outputs[text] for text in inputs]


@contextmanager
def _collector_paused(collect: bool = True) -> Iterator[None]:
    """Keep the garbage collector from walking the growing trees, for a quarter of a build's time.

    Afterwards, collect among the objects that were made meanwhile.
    Without `collect` they are left for the next time, which a process that ends is spared.
    """
    was_enabled = gc.isenabled()
    if not collect and gc.get_freeze_count():
        gc.unfreeze()
        gc.collect()
    gc.disable()
    gc.freeze()
    try:
        yield
    finally:
        if collect:
            gc.collect()
        else:
            gc.freeze()
        if was_enabled and collect:
            gc.unfreeze()
        if was_enabled:
            gc.enable()
