"""Calls drawn from a schema with a seeded generator. A validator sorts them afterwards."""

import copy

FORMATS = {
    "date-time": "2026-03-01T09:30:00Z",
    "date": "2026-03-01",
    "email": "a@example.com",
    "uri": "https://example.com/a",
    "uuid": "123e4567-e89b-12d3-a456-426614174000",
}
ANYTHING = [
    None,
    True,
    0,
    -3,
    2.5,
    "",
    "城 x",
    [],
    [1, "a", None],
    {},
    {"k": {"a": None}},
]


def drawn(schema, definitions, draw, depth=0):
    """A value that probably fits, with only the keys that the schema declares."""
    node = _flat(schema, definitions, draw)
    if "const" in node or "enum" in node:
        return draw.choice(node.get("enum") or [node["const"]])
    kind = node.get("type", "object" if "properties" in node else None)
    kind = draw.choice(kind) if isinstance(kind, list) else kind

    def below(part):
        return drawn(part, definitions, draw, depth + 1)

    room = depth < 6
    if kind == "object" and "properties" in node:
        needed = node.get("required", [])
        share = room / (1 + depth / 2) * 0.8
        fields = node["properties"].items()
        return {k: below(v) for k, v in fields if k in needed or draw.random() < share}
    if kind == "object":
        rest = node.get("additionalProperties", True)
        keys = draw.sample(
            ["a", "b c", "键"], draw.randint(0, 2 * (room and rest is not False))
        )
        return {key: below(rest) for key in keys} if depth else {}
    if kind == "array":
        count = node.get("minItems", 0) + draw.randint(0, 2 * room)
        return [below(node.get("items", {})) for _ in range(count)]
    if kind == "string":
        return FORMATS.get(
            node.get("format"), draw.choice(["abc", "城市", "null", "{}"])
        )
    if kind in ("integer", "number"):
        fraction = draw.choice([0, 0.5]) if kind == "number" else 0
        value = node.get("minimum", -1) + draw.randint(0, 3) + fraction
        return min(value, node.get("maximum", value))
    return draw.choice({"boolean": [True, False], "null": [None]}.get(kind, ANYTHING))


def _flat(schema, definitions, draw):
    """The schema merged with what it refers to, all of `allOf` and one of each union."""
    if not isinstance(schema, dict):
        return {}
    parts = [*schema.get("allOf", [])]
    parts += [draw.choice(schema[key]) for key in ("anyOf", "oneOf") if key in schema]
    if "$ref" in schema:
        parts.append(definitions[schema["$ref"].removeprefix("#/$defs/")])
    node = dict(schema)
    for part in (_flat(part, definitions, draw) for part in parts):
        for key, value in part.items():
            if key == "properties":
                value = {**node.get(key, {}), **value}
            node[key] = [*node.get(key, []), *value] if key == "required" else value
    return node


def spoiled(call, draw):
    """The call with one value replaced or removed, or with one key more."""
    call = copy.deepcopy(call)
    holders = [call]
    for holder in holders:
        members = holder.values() if isinstance(holder, dict) else holder
        holders += [
            member for member in members if member and isinstance(member, dict | list)
        ]
    holder = draw.choice(holders)
    key = draw.choice(
        [*holder, "extra"] if isinstance(holder, dict) else range(len(holder))
    )
    holder[key] = draw.choice(ANYTHING)
    if draw.random() < 0.25:
        del holder[key]
    return call
