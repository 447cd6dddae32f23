"""`toolbake import SOURCE`: writes a new spec, and the base for its later updates."""

import os
import re
from pathlib import Path
from urllib.parse import quote

from ...backends.python.naming import RESERVED_CLASSES, toolset_name, toolset_problem
from ...config import Config
from ...diagnostics import Diagnostic, Failure, Mark, has_errors
from ...documents.yaml_writer import yaml_text
from ...importers.source_tools import Place, bad_source
from ...importers.sources import Source, read_new_source, to_record
from ...importers.spec_writer import write_spec
from ...importers.update.base_file import Base, base_path, base_text
from ...locate import spec_files
from ...names import module_name
from ...output import write_whole
from ..printing import print_diagnostics, printable
from .python_types import map_python_types
from .trial_build import TrialBuild


def write_new_spec(
    config: Config, source: Source, name: str | None, force: bool
) -> int:
    if name is not None:
        _destination(config, name, force)  # refuse before any slow work
    source, offered = read_new_source(source)
    path = _destination(config, name or toolset_name(offered.name), force)
    place = Place(Mark(str(path)), [])
    record = to_record(source, config.root, module_name(path.stem), place)
    editor_schema = os.path.relpath(config.output / "spec.schema.json", path.parent)
    head = f"# yaml-language-server: $schema={quote(Path(editor_schema).as_posix())}\n"
    head += yaml_text({"source": record}) if record else ""
    trial = TrialBuild(config, path.relative_to(config.specs).as_posix())

    spec = write_spec(offered, lambda text: trial.check(head + text), RESERVED_CLASSES)
    print_diagnostics(spec.diagnostics)
    count = len(spec.document["tools"])
    if not count:
        message = "found no tool to import, so nothing was written"
        fix = "" if offered.tools else "see `toolbake import --help` for what SOURCE is"
        raise bad_source(message, None, fix)

    _destination(config, path.stem, force)  # one may have been saved meanwhile
    if record:
        base = Base(spec.document, spec.left_out)
        write_whole(base_path(path), base_text(base).encode())
    write_whole(path, (head + spec.text).encode())
    trial.hand_over()
    settings = ""
    if source.kind == "python":
        settings = map_python_types(config, path, spec.python_classes, place)
    print_diagnostics(place.notes)
    left_out = f", {len(spec.left_out)} left out" if spec.left_out else ""
    wrote = f"Wrote {path}: {count} tool{'s' * (count != 1)}{left_out}."
    lines = trial.cost, settings, f"{wrote} Next: toolbake generate"
    print(printable("\n".join(filter(None, lines))))
    return int(has_errors(spec.diagnostics))


def _destination(config: Config, name: str, force: bool) -> Path:
    module = module_name(name)
    problem = toolset_problem(module)
    if problem or not re.fullmatch(r"[^\W\d_][\w-]{0,79}", name):
        message = problem or f'"{name}" cannot name a toolset'
        fix = f"try --name {toolset_name(name)}"
        raise Failure(Diagnostic("import-bad-name", message, None, fix))
    for file in spec_files(config.specs):
        if module_name(Path(file).stem) == module:
            if force:
                return config.specs / file
            message = f'the toolset "{module}" exists'
            fix = "choose another --name, or replace it with --force"
            mark = Mark(str(config.specs / file))
            raise Failure(Diagnostic("import-spec-exists", message, mark, fix))
    return config.specs / f"{name}.yaml"
