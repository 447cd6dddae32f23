"""The tools of one revision of the specs, compiled for one target and tied to no handler.

They are compiled afresh, so an eval needs no `generate` first, and no layer of the runtime.
"""

import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NoReturn

from ..diagnostics import Diagnostic, Failure, did_you_mean
from ..ir import ToolSpec
from ..ir.cases import Case, EarlierCall
from ..jsonschema.keywords import walk
from ..loading import Package, open_package
from ..pipeline.build import build_elsewhere
from ..pipeline.project import Project
from ..runtime.core.calls import Target
from ..runtime.core.tool import Tool, compiled
from ..runtime.toolbox.toolbox import Toolbox
from ..spec.cases import call_fault, slot_schemas
from ..spec.files import SpecFolder
from ..spec.values import fault

# The model never sees a `valueFrom` value, so any that fits will do.
_STAND_INS: tuple[Any, ...] = (
    *("made-up", "a", "1", "made-up" * 8, "a@example.com", "https://example.com/"),
    *("123e4567-e89b-42d3-a456-426614174000", "2030-01-31", "2030-01-31T12:00:00Z"),
    *(1, True, None, {}, [], ["made-up"], [1]),
)


def label_of(tool: Tool[Any, Any]) -> str:
    return f"{compiled(tool).toolset.name}.{tool.name}"


def specs_by_label(project: Project) -> dict[str, ToolSpec]:
    return {f"{s.name}.{t.name}": t for s in project.toolsets for t in s.tools}


@contextmanager
def compiled_tools(
    project: Project,
    folder: SpecFolder,
    offered: Collection[str],
    values: Mapping[str, Any],
) -> Iterator["Tools"]:
    """`project` was loaded from `folder`, and has one target or none."""
    with tempfile.TemporaryDirectory() as name:
        output = build_elsewhere(project.config, folder, Path(name))
        with open_package(Path(name), output, "build-failed") as package:
            yield Tools(project, package, offered, values)


class Tools:
    """`offered` are labels. `values` fill the slots that a case leaves open."""

    def __init__(
        self,
        project: Project,
        package: Package,
        offered: Collection[str],
        values: Mapping[str, Any],
    ) -> None:
        self._package, self._project = package, project
        self.specs = specs_by_label(project)
        every = (tool for s in package.toolsets for tool in package.tools(s).values())
        self.by_label: dict[str, Tool[Any, Any]] = {label_of(t): t for t in every}
        self.offered = [label for label in self.specs if label in offered]
        try:
            self._toolbox = Toolbox(
                [self.by_label[n].bind(_never) for n in self.offered]
            )
        except ValueError as error:
            message, _, fix = str(error).partition("; ")
            fix += ", or choose the tools with --only"
            raise Failure(
                Diagnostic("probe-too-many-tools", message, None, fix)
            ) from None
        self._slots = slot_schemas(self.specs[label] for label in self.offered)
        self._values = values
        self._filled: dict[str, Toolbox] = {}

    @property
    def target(self) -> Target:
        [only] = self._project.targets
        target: Target = getattr(self._package.module.targets, only.endpoint.name)
        return target

    @property
    def without_values(self) -> Toolbox:
        return self._toolbox

    def toolbox(self, case: Case) -> Toolbox:
        """With the case's host values."""
        given = {**self._values, **case.given}
        for slot in self.specs[case.tool].enum_slots if case.tool else ():
            if slot.name not in given:
                raise _no_value(
                    case, slot.name, f'{case.tool} needs the list "{slot.name}"'
                )
        if (key := repr(case.given)) not in self._filled:
            values = {name: self._value(case, name, given) for name in self._slots}
            self._filled[key] = self._toolbox.given(**values)
        return self._filled[key]

    def _value(self, case: Case, slot: str, given: Mapping[str, Any]) -> Any:
        schemas = self._slots[slot]
        named = [
            value
            for node in walk(schemas[0])
            for word in ("const", "minimum", "enum", "examples")
            if word in node
            for value in (node[word] if word in ("enum", "examples") else [node[word]])
        ]
        is_list = any(
            s.name == slot for n in self.offered for s in self.specs[n].enum_slots
        )
        stand_ins = [[]] if is_list else [*named, *_STAND_INS]
        for value in [given[slot]] if slot in given else stand_ins:
            if not any(fault(schema, value) for schema in schemas):
                return value
        problem = "does not fit" if slot in given else "is needed"
        raise _no_value(case, slot, f'a value for the slot "{slot}" {problem}')

    def counterpart(self, case: Case, today: Mapping[str, ToolSpec]) -> Case | None:
        """One of today's cases in the names of these earlier tools. None if it cannot be asked."""

        def earlier(label: str) -> str:
            return earlier_label(label, today[label], self.specs) or label

        then = replace(
            case,
            tool=case.tool and earlier(case.tool),
            forbidden=tuple(map(earlier, case.forbidden)),
            allowed=tuple(map(earlier, case.allowed)),
            history=tuple(
                replace(t, tool=earlier(t.tool)) if isinstance(t, EarlierCall) else t
                for t in case.history
            ),
        )
        if then.tool and then.tool not in self.specs:
            return None
        return then if not self._project.targets or self._fits(then) else None

    def _fits(self, case: Case) -> bool:
        """Whether a model could pass it. Else a renamed argument would look like progress."""
        for turn in (t for t in case.history if isinstance(t, EarlierCall)):
            tool = self.specs.get(turn.tool)
            if tool is None or call_fault(tool, turn.arguments, {}, is_whole=True):
                return False
        for name, values in case.wanted:
            tool = self.specs[case.tool or ""]
            if all(call_fault(tool, {name: value}, {}) for value in values):
                return False
        try:
            self.toolbox(case)
        except Failure:
            return False
        return True


def earlier_label(
    label: str, tool: ToolSpec, earlier: Mapping[str, ToolSpec]
) -> str | None:
    """A tool is known again in another file, or by a name that is now its alias."""
    if label in earlier:
        return label
    names = {tool.name, *tool.aliases}
    return next((key for key, old in earlier.items() if old.name in names), None)


def shared_values(
    cases: Sequence[Case], specs: Mapping[str, ToolSpec], options: Mapping[str, Any]
) -> dict[str, Any]:
    """For a case that leaves a slot open: the command line's value, or the first case's."""
    known = slot_schemas(specs.values())
    for slot in (slot for slot in options if slot not in known):
        fix = did_you_mean(slot, known, "name a `valueFrom` or an `enumFrom`")
        raise Failure(
            Diagnostic("bad-value", f'no tool has the slot "{slot}"', None, fix)
        )
    return {k: v for case in reversed(cases) for k, v in case.given.items()} | dict(
        options
    )


def _no_value(case: Case, slot: str, message: str) -> Failure:
    fix = f"write `given: {{{slot}: ...}}` in one case, or give --json-value {slot}=VAR"
    return Failure(Diagnostic("bad-value", message, case.mark, fix))


def _never(_: object) -> NoReturn:
    raise AssertionError("an eval runs no handler")
