"""The report page. Specs and evals reach it only as JSON data, which its script shows as text.

A tool's spec and wire JSON are compressed together, and unpacked when it is opened: its targets
differ little, so this keeps a page of a thousand tools small.
"""

import base64
import gzip
import hashlib
import json
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..backends.rendering import environment
from ..backends.reports import grouped
from ..diagnostics import Mark
from ..documents import read_spans
from ..evaluation.results import Results
from ..ir import ToolsetSpec, ToolSpec
from ..ir.lowered import LoweredTool
from ..locate import TEMPLATES
from ..pipeline.project import Project
from ..spec.files import SpecFolder
from ..text import decode_text
from .project import ToolOnTarget, tools_on_target
from .report_evals import evals_data

_SETTINGS = ("prefix", "closed", "defaults")
_SCRIPTS = ("elements", "charts", "place", "evals", "detail", "page")


def report_page(
    project: Project, folder: SpecFolder, evals: Mapping[Path, Results]
) -> str:
    """`folder` is the one that `project` was loaded from."""
    specs = _SpecTexts(folder, project.toolsets)
    tools = []
    for toolset in project.toolsets:
        columns = [
            tools_on_target(project, toolset, target) for target in project.targets
        ]
        for index, tool in enumerate(toolset.tools):
            cells = [column[index] for column in columns]
            tools.append(_row(toolset, tool, cells, specs.of(toolset, tool)))
    style, *scripts = (
        (TEMPLATES / "report" / name).read_text("utf-8")
        for name in ("page.css", *(f"{script}.js" for script in _SCRIPTS))
    )
    script = "".join(scripts)
    return (
        environment(autoescape=True)
        .get_template("report/page.html.jinja")
        .render(
            data={
                "targets": [t.endpoint.name for t in project.targets],
                "tools": tools,
                "evals": evals_data(evals),
            },
            style=style,
            script=script,
            style_hash=_base64(hashlib.sha256(style.encode()).digest()),
            script_hash=_base64(hashlib.sha256(script.encode()).digest()),
        )
    )


def _row(
    toolset: ToolsetSpec, tool: ToolSpec, cells: list[ToolOnTarget], spec: str
) -> dict[str, Any]:
    detail = {
        "place": f"{toolset.file}:{tool.mark.line}",
        "spec": spec,
        # As text, since JavaScript would reorder keys that are numbers, and round large ones.
        "wires": [json.dumps(c.entry, ensure_ascii=False, indent=2) for c in cells],
        "reasons": [_reasons(cell.lowered) for cell in cells],
    }
    return {
        "toolset": toolset.name,
        "name": tool.name,
        "description": tool.description,
        "effect": tool.policy.effect,
        "words": [
            tool.title,
            *toolset.keywords,
            *tool.offered.schema.get("properties", ()),
        ],
        "status": [
            "refused" if c.lowered.refusals else c.lowered.status for c in cells
        ],
        "tokens": [cell.tokens for cell in cells],
        "detail": _base64(gzip.compress(json.dumps(detail).encode(), 6, mtime=0)),
    }


def _reasons(lowered: LoweredTool) -> list[tuple[str, list[str]]]:
    """Each sentence once, with the fields that it is about."""
    refusals = (f"The provider would refuse {reason}." for reason in lowered.refusals)
    return [
        *((sentence, []) for sentence in refusals),
        *((r.sentence, [f for f in r.fields if f]) for r in grouped(lowered.changes)),
    ]


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


class _SpecTexts:
    def __init__(self, folder: SpecFolder, toolsets: list[ToolsetSpec]) -> None:
        self._folder = folder
        self._spans = cache(
            lambda path: read_spans(decode_text(folder.read(path)), path)[1]
        )
        self._toolsets = {toolset.name: toolset for toolset in toolsets}

    def of(self, toolset: ToolsetSpec, tool: ToolSpec) -> str:
        """The tool as it is written, then all that it relies on: its file's settings, the
        named types that it uses, and the content of each YAML anchor that those refer to.
        """
        settings = self._folder.file(toolset.file).spec.key_marks
        entries = [
            ("", toolset.file, tool.mark),
            *(
                ("Settings", toolset.file, settings[key])
                for key in _SETTINGS
                if key in settings
            ),
            *self._types(toolset, tool),
        ]
        texts = []
        for heading, path, key in entries:  # grows meanwhile
            spans = self._spans(path)
            texts.append(f"# {heading} of {path}\n" * bool(heading) + spans.quoted(key))
            for anchor in spans.anchors_used(key):
                shown = (other for _, file, other in entries if file == path)
                if not any(spans.holds(other, anchor) for other in shown):
                    entries.append(("Anchor", path, anchor))
        return "\n\n".join(texts)

    def _types(
        self, toolset: ToolsetSpec, tool: ToolSpec
    ) -> Iterator[tuple[str, str, Mark]]:
        parts = filter(None, (tool.parameters, tool.returns))
        for name in dict.fromkeys(name for part in parts for name in part.shape.defs):
            module, own = toolset.imported.get(name, (toolset.name, name))
            home = self._toolsets[module]
            file = self._folder.file(home.file)
            for key in (key for key, made in home.definitions.items() if made == own):
                yield "$defs", file.path, file.spec["$defs"].key_marks[key]
