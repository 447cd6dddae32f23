"""After a Python import, sets `[tool.toolbake.python]` so that handlers get the old types.

A function that took an `Order` and a `date` still gets an `Order` and a `date`.
"""

import re
from collections.abc import Container, Mapping
from pathlib import Path
from typing import Any

import tomlkit

from ...config import Config
from ...documents import TextFile, read_document
from ...importers.source_tools import Place, mapping_of
from ...locate import CONFIG_FILE, spec_files
from ...names import module_name
from ...output import write_whole

_TABLE = "[tool.toolbake.python]"
_REAL_FORMAT = re.compile(
    r"""\bformat["']?\s*:\s*["']?(iso-)?(date|time|uuid|decimal)\b"""
)


def map_python_types(
    config: Config,
    spec: Path,
    classes: Mapping[str, str],
    place: Place,
    earlier: Container[str] | None = None,
) -> str:
    """Maps `classes`, by their names in `$defs`, and returns a line that says so.

    An update gives the names of the `earlier` import: the user may have unmapped those.
    """
    path, toolset = config.root / CONFIG_FILE, module_name(spec.stem)
    # The spec comes first, so that the config is read just before it is written.
    defined = mapping_of(read_document(spec.read_bytes(), str(spec)), "$defs")
    before = TextFile.read(path) if path.exists() else TextFile()
    document = tomlkit.parse(before.text)
    current = document.get("tool", {}).get("toolbake", {}).get("python", {})
    mapped = dict(current.get("types", {}))
    stale = [
        k
        for k in mapped
        if k.partition(".")[0] == toolset and k.partition(".")[2] not in defined
    ]
    wanted = {
        f"{toolset}.{name}": cls
        for name, cls in classes.items()
        if (earlier is None or name not in earlier)
        and mapped.get(f"{toolset}.{name}") != cls
    }
    formats = _should_turn_formats_on(config, spec, current.get("formats"), place)
    if not (stale or wanted or formats):
        return ""
    table = _table(document, "tool", "toolbake", "python")
    if formats:
        table["formats"] = True
    for key in stale:
        del table["types"][key]
    for key, cls in wanted.items():
        _table(table, "types")[key] = cls
    write_whole(path, before.encoded(tomlkit.dumps(document)))
    did = [*["formats = true"] * formats, *wanted, *(f"no {key}" for key in stale)]
    return f"Set {_TABLE} in {path}: {', '.join(did)}"


def _has_real_format(spec: Path) -> bool:
    return bool(_REAL_FORMAT.search(TextFile.read(spec).text))


def _should_turn_formats_on(
    config: Config, spec: Path, setting: bool | None, place: Place
) -> bool:
    """The setting is the whole project's, so it must not change what other handlers get."""
    if setting or not _has_real_format(spec):
        return False
    others = (config.specs / file for file in spec_files(config.specs))
    affected = [p for p in others if p != spec and _has_real_format(p)]
    if setting is None and not affected:
        return True
    message = "dates, times, UUIDs and decimals will reach its handlers as text"
    fix = f"set `formats = true` in {_TABLE}"
    if affected:
        fix += f", which also changes the handlers of {affected[0]}"
    place.say("import-unmapped", message, fix)
    return False


def _table(parent: Any, *names: str) -> Any:
    """The table at that path, made if it is missing."""
    for name in names:
        if name not in parent:
            is_inline = isinstance(parent, tomlkit.items.InlineTable)
            parent[name] = tomlkit.inline_table() if is_inline else {}
        parent = parent[name]
    return parent
