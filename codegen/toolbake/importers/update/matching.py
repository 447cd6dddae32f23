"""Finds out which tool or type of one version of a spec is which in another, and lines them up.

The merge then meets only changes of meaning, and none of name or layout.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ...documents.spans import KeyPath
from ...jsonschema.keywords import ANNOTATIONS, BY_NAME, IN_LIST, SINGLE, map_children
from ...names import unique
from ..references import DEFS, type_named
from ..schema import in_order
from ..source_tools import SIDES, list_of, mapping_of, text_of, without
from .values import Document, fingerprint, same, types_in_use, with_types_renamed


def _paired_children(a: Any, b: Any) -> Iterator[tuple[Any, Any]]:
    """The subschemas that two schemas have in the same position."""
    if not isinstance(a, dict) or not isinstance(b, dict):
        return
    for key, value in a.items():
        other = b.get(key)
        if key in SINGLE and key in b:
            yield value, other
        elif key in BY_NAME and isinstance(value, dict) and isinstance(other, dict):
            yield from ((value[name], other[name]) for name in value if name in other)
        elif key in IN_LIST and isinstance(value, list) and isinstance(other, list):
            yield from _paired_branches(value, other)


def _paired_branches(a: list[Any], b: list[Any]) -> list[tuple[Any, Any]]:
    """Those that name the same type; the others in order, if there are as many of each."""
    shared = {type_named(x) for x in a} & {type_named(x) for x in b} - {""}
    by_name = {type_named(x): x for x in b}
    pairs = [(x, by_name[type_named(x)]) for x in a if type_named(x) in shared]
    rest_a, rest_b = ([x for x in xs if type_named(x) not in shared] for xs in (a, b))
    if len(rest_a) == len(rest_b):
        pairs += zip(rest_a, rest_b, strict=True)
    return pairs


def _matching_types(a: Document, b: Document) -> dict[str, str]:
    """For each type of `a`, the type of `b` that is used in the same places, if there is one."""
    defs_a, defs_b = mapping_of(a, "$defs"), mapping_of(b, "$defs")
    tools_a, tools_b = mapping_of(a, "tools"), mapping_of(b, "tools")
    todo = [
        (tool.get(side), tools_b[name].get(side))
        for name, tool in tools_a.items()
        if isinstance(tool, dict) and isinstance(tools_b.get(name), dict)
        for side in SIDES
    ]
    votes: Counter[tuple[str, str]] = Counter()
    seen: set[tuple[int, int]] = set()
    for x, y in todo:
        if (id(x), id(y)) in seen:
            continue
        seen.add((id(x), id(y)))
        name_x, name_y = type_named(x), type_named(y)
        if name_x in defs_a and name_y in defs_b:
            votes[name_x, name_y] += 1
        if name_x in defs_a or name_y in defs_b:
            todo.append((defs_a.get(name_x, x), defs_b.get(name_y, y)))
        todo += _paired_children(x, y)
    matched: dict[str, str] = {}
    taken: set[str] = set()
    for x, y in sorted(votes, key=lambda pair: (pair[0] != pair[1], -votes[pair])):
        if x not in matched and y not in taken:
            matched[x] = y
            taken.add(y)
    return matched


def _without_clashes(names: dict[str, str], defs: Document) -> dict[str, str]:
    """`names`, and for each other type its own name, numbered if `names` has given that away."""
    given, taken = set(names.values()), {*names.values(), *defs}
    renamed = {name: names.get(name, name) for name in defs}
    for name in (name for name in defs if name not in names and name in given):
        renamed[name] = unique(name, taken, "")
        taken.add(renamed[name])
    return renamed


class Renames:
    """The tools and types of the base that the user has given other names."""

    def __init__(self, base: Document, ours: Document) -> None:
        self.tools = _renamed_tools(base["tools"], mapping_of(ours, "tools"))
        old, new = mapping_of(base, "$defs"), mapping_of(ours, "$defs")
        matched = _matching_types(self._with_tools_renamed(base), ours)
        self.types = {a: b for a, b in matched.items() if a not in new and b not in old}
        # A type that no tool uses any more is known by what it holds.
        gone = {k: v for k, v in old.items() if k not in new and k not in self.types}
        taken = {*old, *self.types.values()}
        now = _sole_owners(without(new, taken), _content)
        for sign, name in _sole_owners(gone, _content).items():
            self.types |= {name: now[sign]} if sign in now else {}

    def path(self, path: KeyPath) -> KeyPath:
        """A path into the base, as it is in the user's spec."""
        names = {"tools": self.tools, "$defs": self.types}.get(str(path[0]), {})
        return (path[0], names.get(str(path[1]), path[1]), *path[2:])

    def base_path(self, path: KeyPath) -> KeyPath:
        """A path into the user's spec, as it is in the base."""
        names = {"tools": self.tools, "$defs": self.types}.get(str(path[0]), {})
        earlier = [old for old, new in names.items() if (new,) == path[1:2]]
        return (path[0], earlier[0], *path[2:]) if earlier else path

    def applied(self, document: Document) -> Document:
        """The base or theirs, with the user's names."""
        names = _without_clashes(self.types, mapping_of(document, "$defs"))
        return with_types_renamed(self._with_tools_renamed(document), names)

    def _with_tools_renamed(self, document: Document) -> Document:
        tools = document["tools"]
        free = {old: new for old, new in self.tools.items() if new not in tools}
        return {**document, "tools": {free.get(k, k): v for k, v in tools.items()}}


def with_curated_names(theirs: Document, base: Document, ours: Document) -> Document:
    """Theirs, with the old name for each operation that it renamed and the user had curated.

    Otherwise a new `operationId` would bring a removed tool back, or one without its `keep`.
    """
    old, own, new = base["tools"], mapping_of(ours, "tools"), theirs["tools"]
    gone = {k: t for k, t in old.items() if k not in new and mapping_of(t, "http")}
    added = {k: t for k, t in new.items() if k not in old and k not in own}
    now = _sole_owners(added, _route)
    names = {
        now[route]: name
        for route, name in _sole_owners(gone, _route).items()
        if route in now and not same(old[name], own.get(name))
    }
    return {**theirs, "tools": {names.get(k, k): tool for k, tool in new.items()}}


def _route(_: str, tool: Any) -> list[str]:
    http, mcp = mapping_of(tool, "http"), mapping_of(tool, "mcp")
    upstream = text_of(tool, "mcp") or text_of(mcp, "name")
    return [f"{http.get('method')} {http.get('path')}" if http else upstream]


def _names(name: str, tool: Any) -> list[str]:
    return [name, *map(str, list_of(tool, "aliases"))]


def _description(_: str, tool: Any) -> list[str]:
    return [text_of(tool, "description")]


def _parameters(_: str, tool: Any) -> list[str]:
    schema = mapping_of(tool, "parameters")
    return [fingerprint(schema) if schema.get("properties") else ""]


def _content(_: str, schema: Any) -> list[str]:
    return [fingerprint(schema)]


def _renamed_tools(base: Document, ours: Document) -> dict[str, str]:
    """A tool that is gone was renamed if one new tool has it as an alias, or else its route.

    A tool with no route is also known by its description or its parameters.
    """
    gone, new = without(base, ours), without(ours, base)
    renamed: dict[str, str] = {}
    signs: Callable[[str, Any], list[str]]
    for signs in _names, _route, _description, _parameters:
        if signs is _description:
            gone = {k: tool for k, tool in gone.items() if not _route(k, tool)[0]}
        was, now = _sole_owners(gone, signs), _sole_owners(new, signs)
        for sign, name in was.items():
            if name in gone and now.get(sign) in new:
                renamed[name] = now[sign]
                del gone[name], new[now[sign]]
    return renamed


def _sole_owners(
    tools: Document, signs: Callable[[str, Any], list[str]]
) -> dict[str, str]:
    pairs = [(sign, k) for k, tool in tools.items() for sign in signs(k, tool) if sign]
    counts = Counter(sign for sign, _ in pairs)
    return {sign: name for sign, name in pairs if counts[sign] == 1}


def like_base(theirs: Document, base: Document) -> tuple[Document, dict[str, str]]:
    """`theirs` with the same meaning and the base's layout, and each type's new name.

    An import names a type, and moves it to `$defs`, by what else the source holds. One new
    operation can so turn `Owner` into `Owner2`, or an inline object into a `$ref`. That would
    rename the user's classes and look like a change to every tool that uses the type.
    """
    names = _without_clashes(_matching_types(theirs, base), mapping_of(theirs, "$defs"))
    theirs = with_types_renamed(theirs, names)
    return _Placer(theirs, base).document(), names


class _Placer:
    """Puts each type inline or in `$defs`, as the base has it in that position."""

    def __init__(self, theirs: Document, base: Document) -> None:
        self._theirs, self._base = theirs, base
        self._old_defs = mapping_of(base, "$defs")
        self._defs = dict(mapping_of(theirs, "$defs"))  # as they were imported
        self._to_place = list(self._defs)

    def document(self) -> Document:
        tools = {}
        for name, tool in self._theirs["tools"].items():
            old = mapping_of(self._base["tools"], name)
            tools[name] = {
                key: self._placed(value, old.get(key)) if key in SIDES else value
                for key, value in tool.items()
            }
        # Placing one can add another, so the list grows as it is read.
        defs = {
            k: self._placed(self._defs[k], self._old_defs.get(k))
            for k in self._to_place
        }
        used = {k: defs[k] for k in sorted(types_in_use({"tools": tools}, defs))}
        head = without(self._theirs, ("$defs", "tools"))
        return {**head, **({"$defs": used} if used else {}), "tools": tools}

    def _placed(self, schema: Any, old: Any) -> Any:
        if not isinstance(schema, dict) or not isinstance(old, dict):
            return schema
        name, old_name = type_named(schema), type_named(old)
        if name and not old_name and _is_nameable(old):
            schema = self._written_out(schema, self._defs[name])
        elif old_name in self._old_defs and not name and _is_nameable(schema):
            return self._named(schema, old, old_name)
        return self._with_children_placed(schema, old)

    def _with_children_placed(self, schema: Document, old: Any) -> Document:
        olds = {id(child): other for child, other in _paired_children(schema, old)}
        return map_children(schema, lambda c: self._placed(c, olds.get(id(c))))

    def _written_out(self, reference: Document, target: Any) -> Document:
        own = without(reference, ["$ref"])
        if not isinstance(target, dict) or "$ref" in target or own.keys() - ANNOTATIONS:
            return reference
        return in_order({**target, **own})

    def _named(self, schema: Document, old: Document, name: str) -> Document:
        """A reference to `name`, unless that is by now another type."""
        old_target = self._old_defs[name]
        in_target = old_target.keys() if isinstance(old_target, dict) else set()
        own_keys = ANNOTATIONS - (in_target - old.keys())
        body = without(schema, own_keys)
        if name not in self._defs:
            self._defs[name] = body
            self._to_place.append(name)
        if same(self._defs[name], body):
            return {"$ref": DEFS + name, **without(schema, body)}
        return self._with_children_placed(schema, old_target)


def _is_nameable(schema: Document) -> bool:
    return "properties" in schema or "enum" in schema


def with_old_tools(theirs: Document, base: Document, names: list[str]) -> Document:
    """`theirs` with the base's version of some tools, which can no longer be imported."""
    kept = {name: base["tools"][name] for name in names}
    old_defs = mapping_of(base, "$defs")
    needed = {
        k: old_defs[k] for k in types_in_use({"tools": kept}, old_defs) if k in old_defs
    }
    defs = dict(sorted({**needed, **mapping_of(theirs, "$defs")}.items()))
    return {
        **theirs,
        **({"$defs": defs} if defs else {}),
        "tools": {**theirs["tools"], **kept},
    }
