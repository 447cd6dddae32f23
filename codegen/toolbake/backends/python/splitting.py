"""Shares a large toolset's types among files, so that a call imports only the classes it needs.

A type goes with its only user. One that several use gets a file of its own, and the tools'
own types are packed a few to a file, beside others that need the same files.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from ...jsonschema.graph import components
from ...names import unique
from .models import TypeSource
from .source_text import runs_of

_MOST_TYPES_IN_ONE_MODULE = (
    200  # pydantic takes about a tenth of a second to make these
)
_TOOLS_PER_FILE = 8
_MAX_IMPORT_DEPTH = 40  # each nested import takes several frames of Python's stack


def split(
    types: Sequence[TypeSource], entries: Collection[str]
) -> dict[str, list[TypeSource]]:
    """The types of each file, by module name; empty if they should stay in one module.

    `entries` are the tools' arguments and results.
    """
    if len(types) <= _MOST_TYPES_IN_ONE_MODULE:
        return {}
    names = {source.name for source in types}
    uses = {s.name: [used for used in s.uses if used in names] for s in types}
    owners = _owners(uses, entries)
    needs = {name: set[str]() for name in reversed(owners) if owners[name] == name}
    for name, owner in owners.items():
        needs[owner].update(
            owners[used] for used in uses[name] if owners[used] != owner
        )
    depths: dict[str, int] = {}
    for owner, needed in needs.items():
        depths[owner] = 1 + max((depths[other] for other in needed), default=0)
    if max(depths.values()) > _MAX_IMPORT_DEPTH:
        return {}
    modules = _modules(needs)
    files = defaultdict(list)
    for source in types:
        files[modules[owners[source.name]]].append(source)
    return files


def _owners(uses: dict[str, list[str]], entries: Collection[str]) -> dict[str, str]:
    """For each type, the one whose file it is in. Each comes before those that it uses."""
    owners: dict[str, str] = {}
    users: dict[str, set[str]] = defaultdict(set)
    for cycle in reversed(list(components(uses, uses.__getitem__))):
        above = set().union(*(users[name] for name in cycle))
        alone = len(above) != 1 or any(name in entries for name in cycle)
        owner = min(cycle) if alone else min(above)
        for name in cycle:
            owners[name] = owner
            for used in uses[name]:
                users[used].add(owner)
    return owners


def _modules(needs: dict[str, set[str]]) -> dict[str, str]:
    shared = set().union(*needs.values())
    alike = defaultdict(list)
    for owner in sorted(needs.keys() - shared):
        alike[frozenset(needs[owner])].append(owner)
    packs = [[owner] for owner in sorted(shared)]
    packs += (
        run
        for owners in alike.values()
        for run in runs_of(owners, str, _TOOLS_PER_FILE)
    )
    modules: dict[str, str] = {}
    taken = {"handlers"}
    for pack in packs:
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z0-9]*", pack[0])
        # Short, for Windows' limit on paths; with an ending, so that none is a keyword or `con`.
        stem = "_".join(words).lower()[:44].rstrip("_")
        module = unique(f"{stem}_types".lstrip("_"), taken)
        taken.add(module)
        modules |= dict.fromkeys(pack, module)
    return modules
