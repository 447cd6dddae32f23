"""The specs folder: its files, each read and checked when first asked for."""

import os
import posixpath
import re
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from ..diagnostics import Diagnostic, Failure, Mark
from ..documents import MAX_BYTES, Map, read_document
from ..jsonschema.keywords import walk
from ..locate import files_below, spec_files
from ..names import class_name, module_name, unique
from ..text import decode_text
from .problems import Problems
from .structure import checked_spec, condition_of


@dataclass(frozen=True)
class SpecFile:
    path: str
    """Below the specs folder."""
    module: str
    spec: Map
    problems: tuple[Diagnostic, ...]
    readable: bool

    def classes(self, reserved: Collection[str]) -> dict[str, str]:
        """The class name of each of its `$defs`. It depends on no other file, and on no tool."""
        names: dict[str, str] = {}
        taken = set(reserved)
        for name in self.spec["$defs"]:
            wanted = class_name(name)
            names[name] = unique(wanted + "_" * (wanted in reserved), taken, "")
            taken.add(names[name])
        return names

    @cached_property
    def mentioned_files(self) -> list[str]:
        tools = self.spec["tools"].values()
        parts = (tool.get(key) for tool in tools for key in ("parameters", "returns"))
        conditions = map(condition_of, (self.spec["defaults"], *tools))
        roots = (*self.spec["$defs"].values(), *parts, *conditions)
        refs = (node["$ref"] for root in roots for node in walk(root) if "$ref" in node)
        return sorted(
            {self.path_named_by(ref.partition("#")[0]) for ref in refs} - {self.path}
        )

    def path_named_by(self, reference: str) -> str:
        """The path that the file part of a reference names."""
        if not reference:
            return self.path
        folder = posixpath.dirname(self.path)
        return posixpath.normpath(posixpath.join(folder, unquote(reference)))


class SpecFolder:
    """`paths` and `read` stand in for the disk: for a git revision, or a file not yet written."""

    def __init__(
        self,
        folder: Path,
        paths: Iterable[str] | None = None,
        read: Callable[[str], bytes] | None = None,
    ) -> None:
        self.folder = folder
        self.paths = dict.fromkeys(spec_files(folder) if paths is None else paths)
        self.read = read or self._from_disk
        self._files: dict[str, SpecFile] = {}

    def _from_disk(self, path: str) -> bytes:
        with open(self.folder / path, "rb") as file:
            return file.read(min(os.fstat(file.fileno()).st_size, MAX_BYTES) + 1)

    def file(self, path: str) -> SpecFile:
        if path not in self._files:
            self._files[path] = self._load(path)
        return self._files[path]

    def forget(self, path: str) -> None:
        self._files.pop(path, None)

    def mark(self, path: str) -> Mark:
        return Mark((self.folder / path).as_posix(), 1, 1)

    def _load(self, path: str) -> SpecFile:
        mark, module, problems = self.mark(path), module_of(path), Problems()
        data, readable = self.read(path), True
        try:
            document = read_document(data, mark.file, problems.diagnostics)
        except Failure as failure:
            problems.diagnostics.extend(failure.diagnostics)
            document, readable = Map(mark), False
        spec = checked_spec(document, module, mark, problems)
        return SpecFile(
            path,
            module,
            spec,
            tuple(_with_likely_causes(problems.diagnostics, data)),
            readable,
        )

    def name_problems(
        self, toolset_problem: Callable[[str], str]
    ) -> Iterator[Diagnostic]:
        """`toolset_problem` says why a back end cannot take a name."""
        owners: dict[str, str] = {}
        for path in self.paths:
            module = module_of(path)
            problem = toolset_problem(module)
            if owners.setdefault(module, path) != path:
                problem = f'{owners[module]} also gives the module "{module}"'
            if sys.getfilesystemencoding() != "utf-8" and re.search(
                "[\udc80-\udcff]", path
            ):
                message = "this name cannot be read in the current locale"
                fix = "set PYTHONUTF8=1"
                yield Diagnostic("bad-toolset-name", message, self.mark(path), fix)
            elif problem:
                yield Diagnostic(
                    "bad-toolset-name", problem, self.mark(path), "rename the file"
                )


def broken_links(folder: Path) -> Iterator[Diagnostic]:
    """Links that lead nowhere. One may stand for a folder of specs that is not checked out."""
    for path in (folder / name for name in files_below(folder)):
        if not os.path.exists(path):
            message = "this link leads nowhere, so no spec is read through it"
            mark, fix = Mark(path.as_posix()), "restore its target, or remove it"
            yield Diagnostic("broken-link", message, mark, fix, "warning")


def module_of(path: str) -> str:
    return module_name(re.sub(r"\.[^.]*$", "", posixpath.basename(path)))


# What is often behind a YAML error, and its fix.
_TYPOS = {
    r"^(<{7}|>{7})( |$)": "resolve the merge conflict",
    r"^```": "remove the Markdown fence",
    r"\$ref: +(?=#)": 'put the reference in quotes: an unquoted "#" starts a comment',
    r"^[ -]*[\w$]+(?=：)|[{,] *[\w$]+(?=：)": 'write ": " in place of the full-width colon',
    r"^[ -]*([\w$]+:)?(?=[\xa0\u3000])": "replace the no-break or full-width space with a plain one",
}


def _with_likely_causes(
    diagnostics: Iterable[Diagnostic], data: bytes
) -> Iterator[Diagnostic]:
    """Point each error at a known typo on or above its line, since the parser notices one late."""
    lines: list[str] = []
    for problem in diagnostics:
        if problem.severity == "error" and problem.mark and problem.mark.line:
            lines = lines or decode_text(data, "replace").split("\n")
            last = min(problem.mark.line, len(lines))
            typos = (
                (Mark(problem.mark.file, number, typo.end() + 1), fix)
                for number in range(1 if problem.id == "syntax" else last, last + 1)
                for pattern, fix in _TYPOS.items()
                if (typo := re.search(pattern, lines[number - 1]))
            )
            mark, fix = next(typos, (problem.mark, problem.fix))
            problem = problem._replace(mark=mark, fix=fix)
        yield problem
