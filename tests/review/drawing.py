"""Random schemas over a few keys and numbers, random edits to them, and values to try on both."""

import copy
import itertools

KEYS = "abc"
SCALARS = [None, True, False, -1, 0, 1, 2, 3, 4, 6, 0.5, 2.5]
SCALARS += ["", "a", "b", "ab", "abc", "2030-01-31"]
TYPES = ["string", "integer", "number", "boolean", "null", "array", "object"]
LIMITS = {
    **dict.fromkeys(["minimum", "exclusiveMinimum"], [-1, 0, 0.5, 1, 2]),
    **dict.fromkeys(["maximum", "exclusiveMaximum"], [1, 2, 2.5, 3, 4]),
    **dict.fromkeys(["minLength", "minItems", "minProperties"], [0, 1, 2]),
    **dict.fromkeys(["maxLength", "maxItems", "maxProperties"], [0, 1, 2]),
    "multipleOf": [0.5, 1, 2, 3],
    "pattern": ["^a", "b$", "^[ab]*$"],
    "format": ["date", "email", "colour"],
    "uniqueItems": [True, False],
}
TWINS = {"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"}
TWINS |= {twin: word for word, twin in TWINS.items()}
FITTING = {
    "string": "minLength maxLength pattern format",
    "integer": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
    "number": "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf",
    "array": "minItems maxItems uniqueItems",
    "object": "minProperties maxProperties",
}


class Drawer:
    """Unless `silent`, each object that lists properties says what other keys may hold."""

    def __init__(self, rng, silent):
        self.rng, self.silent = rng, silent

    def some(self, items, least=1, most=3):
        return self.rng.sample(list(items), self.rng.randint(least, most))

    def object(self, depth):
        rng = self.rng
        fields = {key: self.value(depth - 1) for key in self.some(KEYS, 1, 2)}
        found = {"type": "object", "properties": fields}
        found["required"] = self.some(fields, 0, 1)
        if not self.silent or rng.random() < 0.3:
            found["additionalProperties"] = rng.choice(
                [False, False, True, self.schema(0)]
            )
        return found

    def value(self, depth):
        if self.rng.random() < 0.15:
            return {"$ref": self.rng.choice(["#", "#/$defs/T"])}
        return self.schema(depth)

    def schema(self, depth):
        rng, roll = self.rng, self.rng.random()
        if roll < 0.05:
            return rng.choice([True, False, {}, {"type": self.some(TYPES)}])
        if roll < 0.2:
            return {"enum": self.some([*SCALARS, [1], {"a": 1}], 1, 4)}
        if depth > 0 and roll < 0.4:
            word = rng.choice(["anyOf", "anyOf", "oneOf", "oneOf", "allOf"])
            return {word: [self.schema(depth - 1) for _ in range(rng.randint(2, 3))]}
        if depth > 0 and roll < 0.6:
            found = self.object(depth)
        elif depth > 0 and roll < 0.7:
            found = {"type": "array", "items": self.value(depth - 1)}
        else:
            found = {"type": rng.choice(TYPES)}
        for _ in range(rng.randint(0, 2)):
            found |= self.keyword(found, depth)
        return found

    def keyword(self, schema, depth):
        rng = self.rng
        if depth > 0 and rng.random() < 0.3:
            inner = self.schema(0)
            return rng.choice(
                [
                    {"not": inner},
                    {"if": inner, "then": self.schema(0)},
                    {"if": {"required": ["a"]}, "then": {"required": ["b"]}},
                    {"dependentRequired": {"a": self.some("bc", 1, 2)}},
                    {"oneOf": [{"required": [key]} for key in self.some(KEYS, 2, 2)]},
                    {"patternProperties": {"^[ab]": inner}},
                    {"propertyNames": {"enum": self.some(KEYS)}},
                    {"unevaluatedProperties": inner},
                    {"prefixItems": [inner]},
                    {"contains": inner},
                    {"unevaluatedItems": inner},
                ]
            )
        word = rng.choice(
            FITTING.get(str(schema.get("type")), " ".join(LIMITS)).split()
        )
        return {word: rng.choice(LIMITS[word])}

    def root(self):
        return self.object(3) | {"$defs": {"T": self.schema(1)}}

    def edited(self, root):
        root = copy.deepcopy(root)
        for _ in range(self.rng.choice([1, 1, 2])):
            self.edit(self.rng.choice(list(subschemas(root))), root)
        return root

    def edit(self, node, root):
        rng, roll = self.rng, self.rng.random()
        kept = ["$defs", "type", "properties"] if node is root else []
        kept += [] if self.silent else ["additionalProperties"]
        words = [word for word in node if word not in kept]
        lists = [w for w in ("enum", "anyOf", "oneOf", "required") if w in node]
        if (limits := [w for w in words if w in LIMITS]) and rng.random() < 0.4:
            word = rng.choice(limits)
            if word in TWINS and rng.random() < 0.5:
                node[TWINS[word]] = node.pop(word)
            else:
                node[word] = rng.choice(LIMITS[word])
        elif roll < 0.2 and words:
            del node[rng.choice(words)]
        elif roll < 0.45 and lists:
            word = rng.choice(lists)
            more = {"enum": rng.choice(SCALARS), "required": rng.choice(KEYS)}
            new = more[word] if word in more else self.schema(1)
            if len(node[word]) > 1 and rng.random() < 0.5:
                node[word].pop(rng.randrange(len(node[word])))
            elif new not in node[word]:
                node[word].append(new)
            elif word == "anyOf":
                node["oneOf"] = node.pop(word)
        elif roll < 0.6 and "properties" in node:
            node["properties"][rng.choice(KEYS)] = self.value(1)
        elif roll < 0.7 and "properties" in node:
            node["additionalProperties"] = rng.choice([True, False, self.schema(0)])
        elif roll < 0.75 and node is not root:
            old, word = dict(node), rng.choice(["anyOf", "oneOf"])
            node.clear()
            node[word] = [old, self.schema(0)]
        elif roll < 0.85 and node is not root:
            node["type"] = self.some(TYPES, 1, 2)
        else:
            node |= self.keyword(node, 1)


def subschemas(node):
    if isinstance(node, dict):
        yield node
        for word, value in node.items():
            if word in ("properties", "patternProperties", "$defs"):
                below = list(value.values())
            elif word == "enum":
                below = []
            else:
                below = value if isinstance(value, list) else [value]
            for child in below:
                yield from subschemas(child)


def universe(rng):
    """Objects: each with one key in full, and a sample of those with more."""
    small = [None, 1, 2.5, "a"]
    members = [*SCALARS, [], {}]
    members += [[v] for v in SCALARS] + [{k: v} for k in KEYS for v in SCALARS]
    members += [list(v) for n in (2, 3) for v in itertools.product(small[1:], repeat=n)]
    members += [{"a": x, k: y} for k in "bc" for x in small for y in small]
    members += [[{k: v}] for k in KEYS for v in small]
    members += [{k: {j: v}} for k in KEYS for j in KEYS for v in small]
    found = [{}, *({key: member} for key in "abcd" for member in members)]
    for _ in range(1500):
        pool = rng.choice([SCALARS, members])
        found.append({k: rng.choice(pool) for k in rng.sample(KEYS, rng.randint(2, 3))})
    return found
