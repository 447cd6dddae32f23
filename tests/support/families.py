"""Made-up OpenAPI descriptions, each of a family of subtypes that hold their base at many places."""

import itertools

_WORDS = """text number date range list image table link quote video code chart map form button
panel tab card badge menu note file audio timer""".split()
_PLACES = "condition primary fallback before after target".split()


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def family(
    base,
    *,
    count=12,
    places=2,
    style="allOf",
    holds=(),
    described=True,
    own=1,
    common=1,
):
    """The schemas of a base with `count` subtypes, each of which holds a base at `places` places.

    `style` is how the union is written: "allOf" for subtypes that extend a base with a
    discriminator, "named" for a base that is a `oneOf`, "both" for a `oneOf` of subtypes that
    extend their common fields, and "inline" for a `oneOf` at each place.
    `holds` names the bases that are held in turn, by default its own. A subtype has `own`
    further fields, and the base has `common` ones.
    """
    names = [f"{word.title()}{base}" for word in _WORDS[:count]]

    def about(text):
        return {"description": text} if described else {}

    def plain(word, count):
        text = "is explained here, at about the length that is usual in an API."
        return {
            f"{word}{n}": {
                "type": "string",
                **about(f"The {word} {n} of {base} {text}"),
            }
            for n in range(count)
        }

    def union(held):
        if style != "inline":
            return ref(held)
        return {"oneOf": [ref(name.removesuffix(base) + held) for name in names]}

    schemas, held = {}, itertools.cycle(holds or [base])
    inherited = plain("label", common)
    for word, name in zip(_WORDS, names, strict=False):
        fields = plain(word, own)
        for number, place in enumerate(_PLACES[:places]):
            one = union(next(held))
            many = {"type": "array", "items": one, **about(f"The {place} of {word}.")}
            fields[f"{place}{word.title()}"] = many if number % 2 else one
        part = {"type": "object", "properties": fields, **about(f"A {word} {base}.")}
        if style == "allOf":
            schemas[name] = {"allOf": [ref(base), part]}
        elif style == "both":
            schemas[name] = {"allOf": [ref(f"{base}Fields"), part]}
        else:
            tag = {"kind": {"type": "string", "enum": [name]}}
            schemas[name] = part | {"properties": tag | inherited | fields}
            schemas[name]["required"] = ["kind"]
    tagged = {"discriminator": {"propertyName": "kind"}, **about(f"Any {base}.")}
    kind = {"type": "string", **about(f"One of {', '.join(names)}.")}
    parent = holding(kind=kind, **inherited) | {"required": ["kind"]}
    if style == "allOf":
        schemas[base] = parent | tagged
    else:
        schemas[base] = {"oneOf": list(map(ref, names)), **tagged}
        schemas[f"{base}Fields"] = parent
    return schemas


def api(schemas, body):
    """A description with one operation, `save`, which takes this body."""
    content = {"application/json": {"schema": body}}
    operation = {
        "operationId": "save",
        "summary": "Save it.",
        "requestBody": {"required": True, "content": content},
        "responses": {"204": {"description": "Saved."}},
    }
    return {
        "openapi": "3.0.3",
        "info": {"title": "Made up", "version": "1"},
        "paths": {"/things": {"post": operation}},
        "components": {"schemas": schemas},
    }


def holding(**fields):
    return {"type": "object", "properties": fields}
