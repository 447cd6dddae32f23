"""Ask a target's model each of the specs' `cases`, and check the calls that it makes.

  toolbake eval openai --repeat 3 --against main
  toolbake eval --search

Requests may be billed. Their replies are kept, so an unchanged case is not asked again.
No handler runs. With --search and no target, no model is asked: a case passes if search
finds its tool.

The exit status is 1 if a case fails, and else 3 if the provider left one unanswered.
"""

import argparse
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from fractions import Fraction
from logging import NullHandler, getLogger
from typing import Any

from ...config import Config, TargetSetting, load_config
from ...diagnostics import Diagnostic, Failure, Mark, has_errors
from ...diagnostics.levels import Levels
from ...evaluation import scores
from ...evaluation.asking import Model, search_alone
from ...evaluation.junit import junit_xml
from ...evaluation.replies import Replies
from ...evaluation.results import Attempt, CaseResult, Results
from ...evaluation.run import Question, Run
from ...evaluation.tools import (
    Tools,
    compiled_tools,
    earlier_label,
    shared_values,
    specs_by_label,
)
from ...ir.cases import Case
from ...output import write_whole
from ...pipeline.project import (
    Project,
    find_target,
    find_tool,
    load_project,
    spec_folder,
)
from ...probe.exchange import open_channel
from ...review.project import fatal_errors
from ...review.revision import specs_at
from ..options import host_values
from ..printing import print_diagnostics
from .options import add_options
from .printing import announce, asking_progress, print_results, tell

_PROVIDER_ERROR = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add_options(parser)


def run(options: argparse.Namespace) -> int:
    if not (options.target or options.search):
        options.parser.error("name a TARGET, or give --search to ask no model")
    config = _for_one_target(load_config(), options.target)
    project = load_project(config, folder := spec_folder(config))
    if has_errors(project.diagnostics):
        raise Failure(*(d for d in project.diagnostics if d.severity == "error"))
    print_diagnostics(d for d in project.diagnostics if d.id == "bad-case")
    offered = _offered(project, options.only)
    cases = _cases(project, offered, with_null=bool(options.target))
    every = [case for toolset in project.toolsets for case in toolset.cases]
    values = shared_values(every, specs_by_label(project), host_values(options))
    replies = None
    if options.target:
        endpoint = project.targets[0].endpoint
        model = options.model or endpoint.model or ""
        try:
            channel = open_channel(endpoint, model, options.timeout)
        except Failure as failure:
            print_diagnostics(failure.diagnostics)
            return _PROVIDER_ERROR
        replies = Replies(channel, config.root, options.fresh, tell)

    with ExitStack() as stack:
        today = stack.enter_context(compiled_tools(project, folder, offered, values))
        questions: list[Question] = [(today, case) for _, case in cases]
        earlier: dict[int, int] = {}  # from each case to its second question
        if options.against:
            old = stack.enter_context(_earlier_tools(config, today, values, options))
            for index, (_, case) in enumerate(cases):
                if then := old.counterpart(case, today.specs):
                    earlier[index] = len(questions)
                    questions.append((old, then))
        attempts = _attempts(questions, len(cases), replies, options)
    before = {index: attempts[other] for index, other in earlier.items()}
    results = _results(cases, attempts, before, replies, options)

    print_results(results, replies.paid if replies else None)
    print_diagnostics(replies.problems if replies else ())
    if options.json:
        data = json.dumps(results.model_dump(), ensure_ascii=False, indent=2)
        write_whole(options.json, f"{data}\n".encode(errors="backslashreplace"))
    if options.junit:
        write_whole(options.junit, junit_xml(results))
    return _status(results, options.threshold)


def _for_one_target(config: Config, name: str | None) -> Config:
    if name is None:
        return replace(config, targets=())
    if not (own := [target for target in config.targets if target.name == name]):
        find_target(replace(load_project(config), diagnostics=[]), name)
    return replace(config, targets=(*own,) or (TargetSetting(name, Mark("")),))


def _offered(project: Project, only: Sequence[str]) -> set[str]:
    """The labels of the tools that `--only` names, or of all."""
    labels = {s.name: [f"{s.name}.{t.name}" for t in s.tools] for s in project.toolsets}
    offered = set()
    for name in only or labels:
        if name in labels:
            offered.update(labels[name])
        else:
            toolset, tool = find_tool(project, name)
            offered.add(f"{toolset.name}.{tool.name}")
    return offered


def _cases(
    project: Project, offered: set[str], with_null: bool
) -> list[tuple[str, Case]]:
    """With its toolset, each case whose tool is offered. One with no tool goes with its file."""
    in_use = {label.partition(".")[0] for label in offered}
    cases = [
        (toolset.name, case)
        for toolset in project.toolsets
        for case in toolset.cases
        if case.tool in offered
        or (
            with_null
            and not case.tool
            and (toolset.name in in_use or not toolset.tools)
        )
    ]
    if not (cases and offered):
        message = "no spec has a case for these tools"
        fix = "beside `tools`, write `cases: [{prompt: TEXT, tool: NAME}]`"
        raise Failure(Diagnostic("eval-no-cases", message, None, fix))
    return cases


@contextmanager
def _earlier_tools(
    config: Config, today: Tools, values: Mapping[str, Any], options: argparse.Namespace
) -> Iterator[Tools]:
    """That revision's tools, for today's target. Its own cases and warnings do not count."""
    levels = Levels(dict.fromkeys(("bad-case", "bad-example"), "ignore"))
    config, folder = replace(config, levels=levels), specs_at(config, options.against)
    with ExitStack() as stack:
        try:
            project = load_project(config, folder)
            if errors := fatal_errors(project):
                raise Failure(*errors)
            specs = specs_by_label(project)
            same = {earlier_label(n, today.specs[n], specs) for n in today.offered}
            offered = [
                label
                for label in specs
                if not options.only
                or label in same
                or label.partition(".")[0] in options.only
            ]
            if not offered:
                fix = "name a revision that has them"
                raise Failure(
                    Diagnostic("bad-revision", "there are no such tools", None, fix)
                )
            tools = stack.enter_context(
                compiled_tools(project, folder, offered, values)
            )
        except Failure as failure:
            raise Failure(
                *(_at(options.against, d) for d in failure.diagnostics)
            ) from None
        yield tools


def _at(revision: str, problem: Diagnostic) -> Diagnostic:
    """Its line is not that of the file on disk."""
    place = f"{revision}:{problem.mark}" if problem.mark else revision
    return problem._replace(mark=None, message=f"at {place}: {problem.message}")


def _attempts(
    questions: Sequence[Question],
    cases: int,
    replies: Replies | None,
    options: argparse.Namespace,
) -> list[list[Attempt]]:
    if replies is None:
        return [[search_alone(*question)] for question in questions]
    # A Conversation logs what the results say anyway.
    getLogger("toolbake").addHandler(quiet := NullHandler())
    try:
        model = Model(replies.channel, dict(options.option), options.search)
        asking = Run(model, replies, questions, options.repeat)
        announce(model, asking, cases)
        with asking_progress() as progress:
            return asking.finish(options.concurrency, progress)
    finally:
        getLogger("toolbake").removeHandler(quiet)


def _results(
    cases: Sequence[tuple[str, Case]],
    attempts: Sequence[list[Attempt]],
    before: Mapping[int, list[Attempt]],
    replies: Replies | None,
    options: argparse.Namespace,
) -> Results:
    listed = [
        CaseResult(
            place=f"{case.mark.file}:{case.mark.line}",
            toolset=toolset,
            prompt=case.prompt,
            tool=case.tool,
            attempts=attempts[index],
            before=before.get(index),
            change=scores.change(attempts[index], before.get(index, ())),
        )
        for index, (toolset, case) in enumerate(cases)
    ]
    own = [attempt for case in listed for attempt in case.attempts]
    asked = replies is not None
    return Results(
        toolbake_eval=1,
        target=options.target,
        model=replies.channel.model if replies else None,
        search=options.search,
        cases=listed,
        rates=scores.rates([(case.tool, case.attempts) for case in listed], asked),
        confused=scores.confusions(listed),
        input_tokens=sum(attempt.input_tokens for attempt in own),
        output_tokens=sum(attempt.output_tokens for attempt in own),
        against=(
            scores.comparison(listed, options.against, asked)
            if options.against
            else None
        ),
    )


def _status(results: Results, threshold: Fraction) -> int:
    """1 only if the threshold is missed whatever the unanswered attempts would have been."""
    own = [attempt for case in results.cases for attempt in case.attempts]
    passed, judged = scores.tally(own)
    if len(own) - (judged - passed) < threshold * len(own):
        return 1
    every = [*own, *(a for case in results.cases for a in case.before or ())]
    return _PROVIDER_ERROR if any(a.outcome == "error" for a in every) else 0
