"""`toolbake import --update` and `--check`: read each spec's recorded source again."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from ...backends.python.naming import RESERVED_CLASSES
from ...config import Config
from ...diagnostics import Diagnostic, Failure, Mark, did_you_mean, has_errors
from ...documents import Map, TextFile, read_document
from ...importers.curation import Curation
from ...importers.flattening import has_body
from ...importers.source_tools import Place, bad_record, mapping_of, shown, text_of
from ...importers.sources import Source, TagsNeedOpenAPI, from_record, read_source
from ...importers.spec_writer import write_spec
from ...importers.update import merge_into
from ...importers.update.base_file import (
    Base,
    base_path,
    base_text,
    changes,
    new_tools,
    read_base,
)
from ...importers.update.matching import like_base, with_old_tools
from ...importers.update.merge import marks_of, restored
from ...importers.update.values import same, value_at
from ...locate import spec_files
from ...names import module_name
from ...output import write_whole
from ..printing import print_diagnostics, print_failure, printable
from .python_types import map_python_types
from .trial_build import TrialBuild

_MAX_LINES = 200  # of changes that are printed for one spec, beside its new tools


def update_specs(
    config: Config,
    toolset: str | None,
    only_check: bool,
    headers: Mapping[str, str],
    timeout: float | None,
    curation: Curation,
) -> int:
    """`headers` and `timeout` override the recorded ones, and `curation` is added to the record.

    One failure stops no other spec.
    """
    paths = [config.specs / file for file in spec_files(config.specs)]
    failed = False
    for path in _chosen(paths, toolset):
        try:
            document = read_document(path.read_bytes(), str(path))
            source = _recorded_source(config, path, document, headers)
            source = replace(source, timeout=timeout or source.timeout)
            effect = text_of(mapping_of(document, "defaults"), "effect") or "write"
            del document  # it can be large, and the merge reads the spec again
            failed |= _update(config, path, source, curation, effect, paths, only_check)
        except (Failure, OSError) as error:
            print_failure(error)
            failed = True
    return int(failed)


def _chosen(paths: list[Path], toolset: str | None) -> list[Path]:
    by_name = {module_name(path.stem): path for path in paths}
    if toolset is None:
        message, fix = "no spec records a source", "run `toolbake import SOURCE` first"
        chosen = [path for path in paths if _is_imported(path)]
    else:
        message = f'there is no toolset "{toolset}"'
        fix = did_you_mean(
            toolset, by_name, "give the name of a spec that was imported"
        )
        chosen = [
            path for name, path in by_name.items() if name == module_name(toolset)
        ]
    if not chosen:
        raise bad_record(message, None, fix)
    return chosen


def _is_imported(path: Path) -> bool:
    """A base file alone is not enough: the user may have removed `source` to stop updates."""
    if "source" not in TextFile.read(path).text:
        return False
    try:
        document = read_document(path.read_bytes(), str(path))
    except Failure:
        return base_path(path).exists()  # its syntax error is then reported
    return isinstance(document, dict) and "source" in document


def _recorded_source(
    config: Config, path: Path, document: object, headers: Mapping[str, str]
) -> Source:
    if not isinstance(document, Map) or "source" not in document:
        message = "this spec has no `source`"
        fix = "only a spec that `toolbake import` wrote can be updated"
        raise bad_record(message, Mark(str(path)), fix)
    place = Place(document.key_marks["source"], [])
    source = from_record(document, config.root, headers, place)
    print_diagnostics(place.notes)
    return source


def _update(
    config: Config,
    path: Path,
    source: Source,
    added: Curation,
    usual_effect: str,
    paths: list[Path],
    only_check: bool,
) -> bool:
    """Whether the command fails for this spec. A tool that states no effect has `usual_effect`."""
    file, base = str(path), read_base(path)
    trial = TrialBuild(config, path.relative_to(config.specs).as_posix())
    curation = source.curation.extended(added)
    is_new_curation = curation != source.curation
    source = replace(source, curation=curation)
    theirs, classes, notes = _import_again(source, base, trial, Mark(file))
    spec = TextFile.read(path)  # only now, as a source can be slow to answer
    if source.kind == "python":
        theirs = _with_same_safeguards(theirs, base, spec.text, file)
    new = new_tools(base, theirs, usual_effect)
    others = changes(base, theirs)
    changed = bool(new or others)
    conflicts = marks_of(spec.text, file)
    print(printable(_summary(file, new, others, is_new_curation)), flush=True)
    if changed or added.record():
        print_diagnostics(note for note in notes if _is_news(note, base, theirs, added))
    if only_check:
        print_diagnostics(problems := _drift(path, changed, conflicts))
        return bool(problems)
    # An earlier import's repeated names are no change of the source, but an update drops them.
    if not (changed or conflicts or is_new_curation) and same(
        base.document, theirs.document
    ):
        return False

    update = merge_into(
        spec.text,
        file,
        base,
        theirs,
        _used_elsewhere(path, paths),
        curation.record() if is_new_curation else {},
    )
    verdict = trial.check(update.text)
    errors = [each for each in verdict if each.severity == "error"]
    if TextFile.read(path) != spec or read_base(path) != base:
        message = "the spec changed while it was being merged, so nothing was written"
        raise Failure(
            Diagnostic("import-conflict", message, Mark(file), "update again")
        )
    # The spec goes first: if the base is then not written, the next update finds no harm.
    write_whole(path, spec.encoded(update.text))
    write_whole(base_path(path), base_text(update.base).encode())
    trial.hand_over()
    place, settings = Place(Mark(file), []), ""
    if source.kind == "python":
        names = update.type_names
        known = {names[k] for k in base.document.get("$defs", ()) if k in names}
        mapped = {names[k]: value for k, value in classes.items() if k in names}
        settings = map_python_types(config, path, mapped, place, known)
    print_diagnostics(problems := [*place.notes, *update.conflicts, *errors])
    count = len(update.conflicts)
    outcome = f", with {count} conflict{'s' * (count != 1)}." if count else "."
    following = "" if has_errors(problems) else " Next: toolbake generate"
    lines = trial.cost, settings, f"Updated {file}{outcome}{following}"
    print(printable("\n".join(filter(None, lines))))
    return has_errors(problems) or not {*theirs.left_out} <= {*base.left_out}


def _import_again(
    source: Source, base: Base, trial: TrialBuild, mark: Mark
) -> tuple[Base, dict[str, str], tuple[Diagnostic, ...]]:
    """The source as it is now, in the base's layout; the Python class of its types; its notes."""
    try:
        imported = write_spec(read_source(source), trial.check, RESERVED_CLASSES)
    except TagsNeedOpenAPI:
        message, fix = "`tags` is only for OpenAPI", "choose by name with `tools`"
        raise bad_record(message, mark, fix) from None
    if not imported.document["tools"]:
        message = "the source now gives no tool, so the spec is as it was"
        fix = "check the source, and `tools` and `tags` in the spec's `source`"
        errors = (each for each in imported.diagnostics if each.severity == "error")
        raise Failure(*errors, Diagnostic("import-bad-source", message, mark, fix))
    document, names = like_base(
        imported.document, restored(base.document, base.dropped)
    )
    # A tool that the source has broken keeps its last good version.
    broken = [
        n
        for n in imported.left_out
        if n in base.document["tools"] and n not in document["tools"]
    ]
    theirs = Base(with_old_tools(document, base.document, broken), imported.left_out)
    classes = {names[name]: cls for name, cls in imported.python_classes.items()}
    return theirs, classes, imported.diagnostics


def _with_same_safeguards(theirs: Base, base: Base, text: str, file: str) -> Base:
    """An update from Python lifts no limit and no approval. A note names each that it could.

    A function stops asking for approval when the spec has taken that over.
    """
    ours = read_document(text.encode(), file)
    place = Place(Mark(file), [])
    old, new = (mapping_of(each.document, "defaults") for each in (base, theirs))
    keys = [
        f"{key}: {shown(value)}"
        for key, value in new.items()
        if mapping_of(ours, "defaults").get(key, ...) == old.get(key, ...) != value
    ]
    if keys:
        message = "the spec keeps its limits, which are not those of its functions"
        fix = f"for theirs, put {', '.join(keys)} in `defaults`"
        place.at(ours, "defaults").say("import-changed", message, fix)
    tools = {name: dict(tool) for name, tool in theirs.document["tools"].items()}
    for name, tool in tools.items():
        before = mapping_of(base.document["tools"], name)
        own = mapping_of(mapping_of(ours, "tools"), name)
        in_force = {**mapping_of(ours, "defaults"), **own}
        is_destructive = in_force.get("effect") == "destructive"
        if "approval" in before and "approval" not in tool:
            tool["approval"] = before["approval"]
            if own.get("approval"):
                message = f"tool {shown(name)} keeps its approval, which the source no longer asks for"
                fix = "remove it if no call needs it"
                place.at(own, "approval").say("import-changed", message, fix)
        # A tool's own key would narrow what the user has said in another way.
        is_new = mapping_of(tool, "approval") and not mapping_of(before, "approval")
        if is_new and (is_destructive or in_force.get("approval")):
            tool["approval"] = True
        if is_destructive and "effect" not in before and tool.get("effect") == "write":
            del tool["effect"]
    print_diagnostics(place.notes)
    document = {**theirs.document, "defaults": old, "tools": tools}
    return theirs._replace(document=document)


def _is_news(note: Diagnostic, base: Base, theirs: Base, added: Curation) -> bool:
    """An update repeats no note that an earlier import gave, but for what the host must supply."""
    old, new = (value_at(v.document, ("tools", note.tool)) for v in (base, theirs))
    if note.id == "import-effect":
        return text_of(old, "effect") != text_of(new, "effect")
    if note.id == "import-changed":
        return not same(base.document["tools"], theirs.document["tools"])
    if note.id == "import-not-flat":
        return added.flatten or has_body(old) != has_body(new)
    return note.severity != "note" or note.id == "import-host-value"


def _summary(file: str, new: list[str], others: list[str], has_options: bool) -> str:
    if not new and not others:
        return f"{file}: the source has not changed."
    more = len(others) - _MAX_LINES
    lines = [*new, *others[:_MAX_LINES], *([f"and {more:,} more"] if more > 0 else [])]
    what = "with these options, the import" if has_options else "the source"
    return "\n  ".join([f"{file}: {what} has changed:", *lines])


def _drift(path: Path, changed: bool, conflicts: dict[str, Mark]) -> list[Diagnostic]:
    fix = "choose a value, and delete the comment above it"
    problems = [
        Diagnostic("import-conflict", f"{label}: a conflict is not resolved", mark, fix)
        for label, mark in conflicts.items()
    ]
    if changed:
        message = "the spec is behind its source"
        fix = f"run `toolbake import --update {module_name(path.stem)}`"
        problems.append(Diagnostic("import-outdated", message, Mark(str(path)), fix))
    return problems


def _used_elsewhere(spec: Path, paths: list[Path]) -> frozenset[str]:
    """The spec's types that other specs refer to. An update removes none of them."""
    reference = re.compile(rf"{re.escape(spec.name)}#/\$defs/(\w+)")
    texts = (TextFile.read(path).text for path in paths if path != spec)
    return frozenset(name for text in texts for name in reference.findall(text))
