"""Finds what a tool's types repeat, so that it can be sent once.

A spec says `allOf: [Base, ...]` in a few words, but in the IR each subtype holds a copy of its
base, and each place that lists the subtypes has its own copies of them all.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from os.path import commonprefix

from ...ir import Defs, Field, Info, Object, Ref, Rule, Shape, Type, Union
from ...ir.queries import is_null, reachable_shape, references, tags
from ...ir.rewrite import map_children, nodes, rewrite, with_info, with_outer_info
from ...names import class_name, unique
from ..dialect import ANY_SCHEMA
from ..printer import Printer
from .merging import constraints, documentation

_PRINTER = Printer(ANY_SCHEMA, pointer=str)
_WITHOUT_NAMES = Printer(ANY_SCHEMA, pointer=lambda name: "")
_LONGEST_NAME = 40
_NOTE = 16  # about the length of "See note 12."
_WORTH_SHARING = 100  # characters saved


def share_unions(shape: Shape, named: Collection[str]) -> Shape:
    """A union of objects that stands at several places becomes one definition.

    `named` are the spec's own definitions, which stay. The others were named after their places.
    """
    if sum(map(_is_choice, nodes(shape))) < 2:
        return shape
    apart, unions = _with_unions_defined(shape, named)
    first = _first_alike(apart.defs, named)
    reached = nodes(reachable_shape(apart.root, apart.defs))
    uses = Counter(first[node.name] for node in reached if isinstance(node, Ref))
    if all(uses[first[name]] < 2 for name in unions):
        return shape
    return _renamed(apart, first, named)


def _is_choice(node: Type) -> bool:
    return (
        isinstance(node, Union)
        and sum(not is_null(variant) for variant in node.variants) > 1
        and any(isinstance(variant, Ref) for variant in node.variants)
    )


def _with_unions_defined(
    shape: Shape, named: Collection[str]
) -> tuple[Shape, list[str]]:
    """The shape in a form in which copies are alike, and the names of the added definitions.

    Each union is a definition, less its null and what its place says of it. A list or a union
    that only had a name in order to recur is written in its place.
    """
    unions: dict[str, Type] = {}
    unnamed: dict[str, Type] = {}

    def visit(node: Type) -> Type:
        if isinstance(node, Ref):
            return reference(node)
        node = map_children(node, visit)
        if not (isinstance(node, Union) and _is_choice(node)):
            return node
        variants = tuple(v for v in node.variants if not is_null(v))
        nulls = tuple(filter(is_null, node.variants))
        place = Info(where=node.info.where, mark=node.info.mark)
        own, name = place if nulls else constraints(node.info), str(len(unions))
        unions[name] = Union(variants, node.exclusive, own)
        if nulls:
            return Union((Ref(name, place), *nulls), False, node.info)
        return Ref(name, documentation(node.info))

    def reference(node: Ref) -> Type:
        name, target = node.name, shape.defs[node.name]
        if name in named or (isinstance(target, Object) and target.fields):
            return Ref(name, _beyond(node.info, target.info))
        if name not in unnamed:
            unnamed[name] = Ref(name)  # if it holds itself, it keeps its name there
            unnamed[name] = visit(target)
        return with_outer_info(node.info, unnamed[name])

    defs = {
        name: map_children(node, visit) if isinstance(node, Union) else visit(node)
        for name, node in shape.defs.items()
    }
    return Shape(visit(shape.root), defs | unions), list(unions)


def _beyond(info: Info, target: Info) -> Info:
    """What a reference says that its definition does not."""
    if not (info.description or info.annotations):
        return info
    said = set(map(repr, target.annotations))
    return replace(
        info,
        description="" if info.description == target.description else info.description,
        annotations=tuple(pair for pair in info.annotations if repr(pair) not in said),
    )


def _first_alike(defs: Defs, named: Collection[str]) -> dict[str, str]:
    """For each definition, the first that is the same at any depth. Recursion is allowed.

    Those that print alike are taken to be the same, until what they refer to tells them apart.
    """
    below = {name: references(node) for name, node in defs.items()}
    keys: dict[str, object] = {
        name: repr(_WITHOUT_NAMES.schema(defs[name]))
        for name in sorted(defs, key=lambda name: name not in named)
    }
    count = 0
    while True:
        by_key: dict[object, str] = {}
        first = {name: by_key.setdefault(key, name) for name, key in keys.items()}
        if len(by_key) == count:
            return first | {name: name for name in named}
        count = len(by_key)
        keys = {name: (first[name], *map(first.get, below[name])) for name in keys}


def _renamed(shape: Shape, names: dict[str, str], named: Collection[str]) -> Shape:
    """Of definitions that get one name, the one that has it already is kept."""

    def change(node: Type) -> Type:
        if not isinstance(node, Ref):
            return node
        return Ref(names[node.name], _beyond(node.info, shape.defs[node.name].info))

    kept = {names[name]: node for name, node in shape.defs.items()}
    kept |= {name: node for name, node in shape.defs.items() if names[name] == name}
    shape = rewrite(Shape(shape.root, kept), change)
    # A rule may be all that refers to one of the spec's own.
    roots = Union((shape.root, *(Ref(name) for name in kept if name in named)))
    return Shape(shape.root, reachable_shape(roots, shape.defs).defs)


def shorten_names(shape: Shape, named: Collection[str]) -> Shape:
    """Names made of a path, such as `SaveArgsBodyWhereTextFilter`, become `TextFilter`."""
    names = {name: name for name in shape.defs if name in named}
    taken = set(names)
    # A union is named after its variants, so they come first.
    for name in sorted(shape.defs, key=lambda n: isinstance(shape.defs[n], Union)):
        if name not in names:
            stem = _stem(shape.defs[name], shape.defs, names)
            names[name] = unique(class_name(stem)[:_LONGEST_NAME], taken, "")
            taken.add(names[name])
    return _renamed(shape, names, named)


def _stem(node: Type, defs: Defs, names: dict[str, str]) -> str:
    """An object's tag, the words that a union's variants end in, or else the field's name."""
    if isinstance(node, Object):
        for values in tags(node, defs).values():
            if len(values) == 1 and isinstance(values[0], str):
                return values[0].rpartition(".")[2]
    variants = references(node) if isinstance(node, Union) else []
    field = re.sub(r"(\[\d*\]|\.\*)+$", "", node.info.where).rpartition(".")[2]
    return _common_ending([names.get(name, "") for name in variants]) or field


def _common_ending(names: list[str]) -> str:
    """`TextFilter` and `DateFilter` give `Filter`. A single name gives nothing."""
    if len(names) < 2:
        return ""
    ending = commonprefix([name[::-1] for name in names])[::-1]
    return re.sub(r"^[^A-Z]*", "", ending)


def descriptions_as_notes(
    shape: Shape, written: Collection[str]
) -> tuple[Shape, list[str]]:
    """Each long description that recurs becomes `See note 1.` Also gives the notes.

    A subtype's description is its own followed by its base's, each one of those `written`.
    """

    def parts(text: str) -> Iterator[str]:
        start = 0
        for end in re.finditer("\n", "" if text in written else text):
            if text[start : end.start()] in written:
                yield text[start : end.start()]
                start = end.end()
        yield text[start:]

    counts = Counter(
        part for node in nodes(shape) for part in parts(node.info.description)
    )
    notes = [
        text
        for text, count in counts.items()
        if (count - 1) * len(text) - (count + 1) * _NOTE > _WORTH_SHARING
    ]
    pointers = {text: f"See note {n}." for n, text in enumerate(notes, 1)}

    def change(node: Type) -> Type:
        text = "\n".join(pointers.get(p, p) for p in parts(node.info.description))
        return with_info(node, replace(node.info, description=text))

    lines = [f"Note {n}: {text}" for n, text in enumerate(notes, 1)]
    return rewrite(shape, change) if notes else shape, lines


def with_bases(defs: Defs) -> tuple[Defs, set[str]]:
    """For words only: fields that several objects share are a definition, as in `{...} and Base`.

    Also gives the names of the objects that extend one.
    """
    objects = {name: node for name, node in defs.items() if isinstance(node, Object)}
    holders: dict[str, list[str]] = defaultdict(list)
    fields: dict[str, Field] = {}
    for name, node in objects.items():
        for field in node.fields:
            key = f"{field.name}{field.required}{_PRINTER.schema(field.type)}"
            holders[key].append(name)
            fields[key] = field
    by_holders: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for key, names in holders.items():
        by_holders[tuple(names)].append(key)

    bases: dict[str, Type] = {}
    extended: dict[str, list[str]] = defaultdict(list)
    for group, keys in by_holders.items():
        base = unique(f"{_common_ending(list(group))}Base", {*defs, *bases}, "")
        saved = sum(map(len, keys)) - 3 * len(base)
        if (len(group) - 1) * saved > _WORTH_SHARING:
            bases[base] = Object(tuple(fields[key] for key in keys), None)
            inherited = {fields[key].name for key in keys}
            for name in group:
                own = (f for f in objects[name].fields if f.name not in inherited)
                objects[name] = replace(objects[name], fields=tuple(own))
                extended[name].append(base)
    for name, parents in extended.items():
        info = objects[name].info
        rules = (*info.rules, *(Rule({"allOf": [{"$ref": p}]}) for p in parents))
        objects[name] = with_info(objects[name], replace(info, rules=rules))
    return {**defs, **objects, **bases}, set(extended)
