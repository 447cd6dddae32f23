"""What every update must keep, checked on sources and edits drawn from a `random.Random`.

The fuzzer (tests/fuzz/merge.py) and a seeded test both call `check_one_update`.
"""

import json
import re

import yaml

from toolbake.diagnostics import Failure
from toolbake.documents import plain, read_document, read_spans
from toolbake.documents.yaml_writer import yaml_text
from toolbake.importers import spec_writer, tool_json
from toolbake.importers.update import merge_into
from toolbake.importers.update.base_file import Base
from toolbake.importers.update.matching import like_base
from toolbake.importers.update.values import same

NAMES = ["a", "b", "owner", "default", "properties", "required", "x y", "天"]
TEXTS = ["One.", "a: b # c", "Two\n# lines\n", "- x\n\n  y", "no", "😀 " * 60 + "end"]


def schema(draw, depth):
    kind = draw.randrange(6 if depth else 3)
    if kind < 2:
        return {"type": draw.choice(["string", "integer"])}
    if kind == 2:
        return {"enum": NAMES[: draw.choice([2, 4])]}
    if kind == 3:
        return {"anyOf": [schema(draw, depth - 1) for _ in range(draw.randint(1, 3))]}
    names = NAMES[: draw.randint(1, 3)] if kind == 4 else draw.sample(NAMES, 2)
    return {"type": "object", "properties": {n: schema(draw, depth - 1) for n in names}}


def tool(draw):
    fields = {name: schema(draw, 2) for name in draw.sample(NAMES, 2)}
    parameters = {"type": "object", "properties": fields}
    return {"description": draw.choice(TEXTS), "parameters": parameters}


def schemas(node):
    yield node
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ())):
        yield from schemas(child)


def changed(draw, tools, defs=()):
    """Changes tools, and types, as their author might."""
    for _ in range(draw.randrange(5)):
        roots = [*(each["parameters"] for each in tools.values()), *defs]
        node = draw.choice([node for root in roots for node in schemas(root)])
        kind, name = draw.randrange(8), draw.choice(NAMES)
        members = node.get("enum") or node.get("anyOf")
        if kind == 0:
            tools[f"tool_{draw.randrange(6)}"] = tool(draw)
        elif kind == 1 and len(tools) > 1:
            del tools[draw.choice(list(tools))]
        elif kind == 2 and "properties" in node:
            node["properties"][name] = schema(draw, 1)
        elif kind == 3 and node.get("properties"):
            del node["properties"][draw.choice(list(node["properties"]))]
        elif kind == 4 and "properties" in node:
            node["required"] = list(node["properties"])[: draw.randint(1, 2)] or ["a"]
        elif kind == 5 and members:
            new = f"v{len(members)}" if "enum" in node else schema(draw, 1)
            members.insert(draw.randint(0, len(members)), new)
        elif kind == 6 and members and len(members) > 1:
            del members[draw.randrange(len(members))]
        else:
            node["description"] = draw.choice(TEXTS)


def imported(tools):
    listed = [{"type": "function", "name": k, **each} for k, each in tools.items()]
    source = tool_json.read_tools(json.loads(json.dumps(listed)), "tools.json")
    return spec_writer.write_spec(source, lambda _: []).document


def read(text):
    return plain(read_document(text.encode(), "spec.yaml"))


def as_a_user_writes(draw, document):
    """The document in one of several styles, with comments."""
    styles = [
        yaml_text,
        lambda d: yaml.dump(d, Dumper=yaml.CSafeDumper, sort_keys=False),
        lambda d: yaml.dump(
            d, Dumper=yaml.CSafeDumper, default_flow_style=None, indent=4
        ),
        lambda d: json.dumps(d, indent=1, ensure_ascii=False),
    ]
    text = draw.choice(styles)(document)
    for number in range(6):
        lines = text.split("\n")
        at = draw.randrange(len(lines))
        above = f"{' ' * draw.randrange(12)}# note {number}\n"
        lines[at] = draw.choice([f"{lines[at]}  # note {number}", above + lines[at]])
        try:
            if same(yaml.load("\n".join(lines), yaml.CSafeLoader), document):
                text = "\n".join(lines)
        except yaml.YAMLError:
            continue  # no comment can stand there
    return text


def written_out(node, defs):
    """A value with each reference replaced by its target."""
    if isinstance(node, list):
        return [written_out(item, defs) for item in node]
    if not isinstance(node, dict):
        return node
    own = {key: written_out(value, defs) for key, value in node.items()}
    if "$ref" in own:
        return {**written_out(defs[own.pop("$ref").split("/")[-1]], defs), **own}
    return own


def meaning(document):
    return written_out(document["tools"], document.get("$defs", {}))


def notes(text):
    comments = (each.text for each in read_spans(text, "s.yaml")[1].comments)
    return sorted(each for each in comments if re.fullmatch(r"# note \d", each))


def check_one_update(draw):
    source = {f"tool_{n}": tool(draw) for n in range(3)}
    base = Base(imported(source))
    ours = json.loads(json.dumps(base.document))
    changed(draw, ours["tools"], list(ours.get("$defs", {}).values()))
    changed(draw, source)
    fresh = imported(source)
    theirs = Base(like_base(fresh, base.document)[0])
    # The base's layout changes no meaning, and a second look finds no drift.
    assert same(meaning(theirs.document), meaning(fresh))
    assert same(like_base(fresh, theirs.document)[0], theirs.document)

    def merged(text, old, new):
        return merge_into(text, "spec.yaml", old, new, frozenset())

    # If one side alone has changed, the result is that side.
    text = as_a_user_writes(draw, ours)
    assert merged(text, base, base).text == text
    unedited = merged(as_a_user_writes(draw, base.document), base, theirs)
    assert same(read(unedited.text), theirs.document) and not unedited.conflicts

    try:
        update = merged(text, base, theirs)
    except Failure as refusal:
        assert "and the source has added a" in refusal.diagnostics[0].message
        return
    result = meaning(read(update.text))  # which fails if a reference leads nowhere
    assert notes(update.text) == notes(text)
    assert update.text.count("# CONFLICT at") == len(update.conflicts)
    assert ours["tools"].keys() - base.document["tools"].keys() <= result.keys()
    assert not (base.document["tools"].keys() - ours["tools"].keys()) & result.keys()
    again = merged(update.text, update.base, theirs)
    assert same(read(again.text), read(update.text))
    assert bool(again.conflicts) == bool(update.conflicts)

    # When the source is as it was again, no tool that the user removed is back.
    back = Base(like_base(base.document, theirs.document)[0])
    result = meaning(read(merged(update.text, update.base, back).text))
    assert not (base.document["tools"].keys() - ours["tools"].keys()) & result.keys()
