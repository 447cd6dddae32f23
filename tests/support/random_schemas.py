"""Random schemas, and values that are likely to meet or just miss them. All from one seed."""

import random

KEYS = [
    *"a b c op value key type pattern from _id str content-type 城市".split(),
    *["other_keys", "x[]", "from_", "content_type", "", "$ref", "model_config"],
]
TEXTS = ["", "a", "ab", "abc", "a/b", "12", "null", '"q"', "北京", "a\n", "2026-01-02"]
NUMBERS = [0, 1, -1, 2, 3, 7, 10, 1.0, 0.5, -2.5, 2**53 + 1]
PATTERNS = ["^a", "b$", "^[a-c]+$", r"^\d+$", "^(?!a)", "a|1", r"^\p{L}+$", "^.b"]
SCALARS = ["string", "integer", "number", "boolean", "null"]
DEFS = ["A", "B"]


class Drawer:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def some(self, items, most=3, least=1):
        return self.random.sample(items, self.random.randint(least, most))

    def maybe(self, chance):
        return self.random.random() < chance

    def sprinkled(self, chance, **options):
        return {
            k: self.random.choice(v) for k, v in options.items() if self.maybe(chance)
        }

    def anything(self, depth=2):
        kind = self.random.randrange(6 if depth else 4)
        if kind == 4:
            return [self.anything(depth - 1) for _ in range(self.random.randrange(3))]
        if kind == 5:
            return {key: self.anything(depth - 1) for key in self.some(KEYS, 2, 0)}
        return self.random.choice([TEXTS, NUMBERS, [True, False], [None]][kind])

    def parameters(self):
        kind = self.random.randrange(10)
        if kind < 8:
            root = self.object(3)
        else:
            word = self.random.choice(["anyOf", "oneOf", "allOf"])
            root = {"type": "object", word: [self.object(2), self.object(2)]}
        defs = {"A": self.object(2), "B": self.schema(2, refer=False)}
        return {**root, "$defs": defs}

    def recursive_parameters(self):
        """With a union whose branches hold other unions, which lead back to it."""
        union = {"$ref": "#/$defs/B"}

        def back():
            return {"anyOf": [union, self.scalar(0)]}

        objects = [
            {"additionalProperties": back()},
            {"properties": {"a": back(), "b": {"type": "integer", "default": 1}}},
            {"oneOf": [self.with_key(key, back()) for key in "ab"]},
        ]
        branches = [
            {"type": "array", "items": back()},
            {"type": "object", **self.random.choice(objects)},
        ]
        defs = {"B": {"anyOf": [self.scalar(0), *self.some(branches, 2)]}}
        return {"type": "object", "properties": {"a": union}, "$defs": defs}

    def with_key(self, key, schema):
        closed = {"type": "object", "additionalProperties": False}
        return {**closed, "properties": {key: schema}, "required": [key]}

    def schema(self, depth, refer=True):
        """`refer=False` keeps references below a property or an item, so that cycles end."""
        makers = [self.scalar] * 4 + [self.enum] * 2 + [self.loose]
        makers += [self.reference] * refer
        if depth > 0:
            makers += [self.object, self.array] * 2 + [self.map, self.tagged]
            makers += [lambda depth: self.combined(depth, refer)] * 3
        schema = self.random.choice(makers)(depth)
        if isinstance(schema, dict) and self.maybe(0.1):
            schema["default"] = self.value(schema, {})
        if isinstance(schema, dict) and self.maybe(0.1):
            schema["description"] = self.random.choice(TEXTS)
        return schema

    def scalar(self, _):
        types = self.some(SCALARS, 1 + self.maybe(0.3) * 2)
        limits = self.sprinkled(
            0.12,
            minLength=[1, 2],
            maxLength=[0, 2],
            pattern=PATTERNS,
            format=["date", "color", "sql-identifier"],
            minimum=[0, 1, 0.5],
            exclusiveMaximum=[3, 7.5],
            multipleOf=[2, 0.5],
        )
        return {"type": types if len(types) > 1 else types[0], **limits}

    def enum(self, _):
        if self.maybe(0.2):
            return {"const": self.anything(1)}
        if self.maybe(0.5):
            return {"enum": self.some(TEXTS)}
        return {"enum": [self.anything(1) for _ in range(self.random.randint(1, 4))]}

    def loose(self, _):
        options = [
            {},
            True,
            False,
            {"type": "object"},
            {"type": "array"},
            {"minimum": 1},
        ]
        return self.random.choice([*options, {"not": {"type": "string"}}])

    def reference(self, _):
        beside = self.sprinkled(0.1, required=[["a"]], maxLength=[2], type=["object"])
        return {"$ref": f"#/$defs/{self.random.choice(DEFS)}", **beside}

    def object(self, depth):
        keys = self.some(KEYS[:5] if self.maybe(0.6) else KEYS)
        schema = {
            "type": "object",
            "properties": {key: self.schema(depth - 1) for key in keys},
            "required": [key for key in keys if self.maybe(0.4)],
        }
        schema |= self.sprinkled(
            0.4, additionalProperties=[False, False, True, self.scalar(0)]
        )
        return schema | self.sprinkled(
            0.03,
            minProperties=[1, 2],
            dependentRequired=[{keys[0]: keys[-1:]}],
            patternProperties=[{"^a": self.scalar(0)}],
            unevaluatedProperties=[False],
        )

    def map(self, depth):
        schema = {"type": "object", "additionalProperties": self.schema(depth - 1)}
        return schema | self.sprinkled(
            0.1, propertyNames=[{"maxLength": 2}], maxProperties=[1]
        )

    def array(self, depth):
        schema = {"type": "array", "items": self.schema(depth - 1)}
        if self.maybe(0.3):
            schema["prefixItems"] = [self.schema(depth - 1) for _ in range(2)]
            schema |= {"minItems": 2, "maxItems": 2} if self.maybe(0.5) else {}
        more = {"minItems": [1], "maxItems": [2], "uniqueItems": [True]}
        return schema | self.sprinkled(0.1, **more, contains=[self.scalar(0)])

    def tagged(self, depth):
        branches = []
        for tag in self.some(TEXTS, 3, 2):
            branch = self.object(depth - 1)
            branch["properties"]["op"] = {"const": tag}
            branches.append({**branch, "required": sorted({"op", *branch["required"]})})
        return {"oneOf": branches}

    def combined(self, depth, refer):
        word = self.random.choice(["anyOf", "anyOf", "oneOf", "allOf", "if"])
        members = [self.schema(depth - 1, refer) for _ in range(3)]
        if word == "if":
            return dict(zip(["if", "then", "else"], members, strict=True))
        return {word: members[: self.random.randint(2, 3)]}

    def value(self, schema, defs, depth=6):
        """One that follows the schema's outline, and now and then strays."""
        if not isinstance(schema, dict) or not depth or self.maybe(0.03):
            return self.anything()

        def below(inner):
            return self.value(inner, defs, depth - 1)

        if "$ref" in schema:
            return below(defs.get(schema["$ref"].rpartition("/")[2]))
        if "enum" in schema or "const" in schema:
            return self.random.choice(schema.get("enum", [schema.get("const")]))
        if "allOf" in schema:
            parts = [below(member) for member in schema["allOf"]]
            if all(isinstance(part, dict) for part in parts):
                return {key: value for part in parts for key, value in part.items()}
            return self.random.choice(parts)
        branches = schema.get("anyOf") or schema.get("oneOf")
        if branches := branches or [schema[w] for w in ("then", "else") if w in schema]:
            return below(self.random.choice(branches))
        types = schema.get("type", [None])
        kind = types if isinstance(types, str) else self.random.choice(types)
        if kind == "object":
            fields = {
                key: below(inner)
                for key, inner in schema.get("properties", {}).items()
                if key in schema.get("required", ()) or self.maybe(0.6)
            }
            rest = schema.get("additionalProperties", "properties" not in schema)
            others = self.some(KEYS, 2, 0) if rest or self.maybe(0.1) else []
            return {**{key: below(rest) for key in others}, **fields}
        if kind == "array":
            members = [*schema.get("prefixItems", ()), *[schema.get("items")] * 3]
            count = self.random.randint(schema.get("minItems", 0), 3)
            return [below(member) for member in members[:count]]
        known = {"string": TEXTS, "boolean": [True, False], "null": [None]}
        return self.random.choice(known.get(kind, NUMBERS)) if kind else self.anything()


def drawn_tools(seed, count, calls=40):
    """{name: (parameters, calls)}. `count` of any kind, and three with a recursive union."""
    drawer, tools = Drawer(seed), {}
    draws = [drawer.parameters] * count + [drawer.recursive_parameters] * 3
    for number, draw in enumerate(draws):
        schema = draw()
        values = (drawer.value(schema, schema["$defs"]) for _ in range(calls))
        tools[f"tool_{number}"] = schema, [v for v in values if isinstance(v, dict)]
    return tools
