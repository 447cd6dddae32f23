"""Checks a spec's keys, and its schemas' keywords, against the tables in `keys`.

What is wrong is reported and removed, so that later stages can go on.
"""

import re
from typing import Any

from ..diagnostics import Mark, did_you_mean
from ..documents import Map, Seq
from ..jsonschema import keywords as k
from ..jsonschema.formats import CHECKED_FORMATS, is_pattern
from .keys import (
    APPROVAL_KEYS,
    CASE_KEYS,
    DEFAULTS_KEYS,
    ENCODING_KEYS,
    FIELD_KEYS,
    FILE_KEYS,
    HTTP_KEYS,
    MCP_KEYS,
    SCHEMA_KEYS,
    TOOL_KEYS,
    TURN_KEYS,
    Keys,
)
from .problems import Problems

_COMMON_MISNAMES = {
    "inputSchema": "parameters",
    "input_schema": "parameters",
    "arguments": "parameters",
    "args": "parameters",
    "outputSchema": "returns",
    "definitions": "$defs",
}
_CASE_MISNAMES = {
    **dict.fromkeys(("args", "parameters"), "arguments"),
    **dict.fromkeys(("input", "query", "question", "user"), "prompt"),
    **dict.fromkeys(("expect", "expected", "expected_tool"), "tool"),
    **dict.fromkeys(("messages", "turns"), "history"),
}
_HTTP_MISNAMES = {"url": "path", "params": "query", "json": "body", "data": "body"}


def checked_spec(document: object, toolset: str, file: Mark, problems: Problems) -> Map:
    """The spec without its wrong entries; `$defs`, `defaults`, `tools` and `cases` are always there."""
    if not isinstance(document, Map):
        message = (
            "the file is empty" if document is None else "a spec must be a mapping"
        )
        problems.add("wrong-value", message, file, "start it with `tools:` or `$defs:`")
        document = Map(file)
    _drop_bad_keys(document, FILE_KEYS, problems)
    for key in ("$defs", "defaults", "tools"):
        document.setdefault(key, Map(file))
    _drop_bad_keys(document["defaults"], DEFAULTS_KEYS, problems)
    _check_approval(document["defaults"], problems)
    defs, tools = document["$defs"], document["tools"]
    for name in defs:
        defs[name] = _checked_schema(defs[name], defs.key_marks[name], name, problems)
    for name, tool in list(tools.items()):
        mark, own = tools.key_marks[name], problems.of(f"{toolset}.{name}")
        if not name.strip():
            own.add("wrong-value", "a tool needs a name", mark, "give it one")
        if not isinstance(tool, Map):
            own.wrong_value(name, "a mapping", tool, mark, "give it a `description`")
            tools[name] = Map(mark)
            continue
        _drop_bad_keys(tool, TOOL_KEYS, own)
        _check_approval(tool, own)
        if isinstance(tool.get("mcp"), Map):
            _drop_bad_keys(tool["mcp"], MCP_KEYS, own)
        for key in ("parameters", "returns"):
            if key in tool:
                tool[key] = _checked_schema(tool[key], tool.marks[key], key, own)
    cases = document.get("cases", ())
    document["cases"] = [case for case in cases if _is_valid_case(case, problems)]
    return document


def _is_valid_case(case: Map, problems: Problems) -> bool:
    if _bad_keys(case, CASE_KEYS, problems):
        return False
    fixes = {
        "prompt": "add what the user says",
        "tool": "name it, or write `tool: null`",
    }
    if missing := [key for key in fixes if key not in case]:
        message = f'a case needs a "{missing[0]}"'
        problems.add("wrong-value", message, case.mark, fixes[missing[0]])
        return False
    for index, turn in enumerate(case.get("history", ())):
        if _bad_keys(turn, TURN_KEYS, problems):
            return False
        _drop_bad_keys(turn, TURN_KEYS, problems)  # those that start with "x-"
        kinds = [{"assistant"}, {"tool", "result"}, {"tool", "arguments", "result"}]
        if turn.keys() != {"user"} and not (index and turn.keys() in kinds):
            message = "a turn has `user`, `assistant`, or `tool` with its `result`"
            fix = "start each turn with a dash"
            if turn.keys() in kinds:
                message, fix = "the user must speak first", "add a turn with `user`"
            problems.add("wrong-value", message, turn.mark, fix)
            return False
    return True


def condition_of(entry: Map) -> Map | bool | None:
    """The schema under `approval: {when: ...}`, of a tool or of `defaults`."""
    approval = entry.get("approval")
    return approval["when"] if isinstance(approval, Map) else None


def _check_approval(entry: Map, problems: Problems) -> None:
    if not isinstance(approval := entry.get("approval"), Map):
        return
    had_keys = any(not key.startswith("x-") for key in approval)
    _drop_bad_keys(approval, APPROVAL_KEYS, problems)
    if "when" not in approval:
        if not had_keys:
            fix = "add `when:` with a schema, or write `approval: true`"
            problems.add("wrong-value", '"approval" needs a "when"', approval.mark, fix)
        entry["approval"] = True
        return
    mark = approval.marks["when"]
    approval["when"] = _checked_schema(approval["when"], mark, "when", problems)
    for node in k.walk(approval["when"]):
        for word in sorted(k.SLOTS.intersection(node)):
            message = f'"{word}" means nothing in a condition'
            problems.add("bad-slot", message, mark, "move it to the parameters")


def is_valid_http(http: Map, problems: Problems) -> bool:
    """Report each key below `http` that is unknown, missing or of the wrong kind."""
    if _has_bad_keys(http, HTTP_KEYS, problems):
        return False
    for key, example in (("method", "GET"), ("path", "/tickets")):
        if key not in http:
            fix = f"add one, such as `{key}: {example}`"
            problems.add("bad-route", f'"http" needs a "{key}"', http.mark, fix)
            return False
    return True


def _has_bad_keys(given: Map, keys: Keys, problems: Problems) -> bool:
    """Of `http`, or of an encoding below it. Nothing is removed: tools may share one by an anchor."""
    bad = _bad_keys(given, keys, problems)
    name, inner = (
        ("encoding", ENCODING_KEYS) if keys is HTTP_KEYS else ("fields", FIELD_KEYS)
    )
    members = () if name in bad else given.get(name, {}).values()
    return any([bad, *(_has_bad_keys(each, inner, problems) for each in members)])


def _drop_bad_keys(given: Map, keys: Keys, problems: Problems) -> None:
    extensions = (name for name in given if name.startswith("x-"))
    for name in (*_bad_keys(given, keys, problems), *extensions):
        del given[name]


def _bad_keys(given: Map, keys: Keys, problems: Problems) -> list[str]:
    """Report each key that the table lacks, or whose value breaks its rule, and give these."""
    bad = []
    for name, value in given.items():
        if name in keys:
            if not _meets_rule(given, name, keys, problems):
                bad.append(name)
        elif not name.startswith("x-"):
            message, fix = f'"{name}" is not a key here', _key_fix(name, value, keys)
            problems.add("unknown-key", message, given.key_marks[name], fix)
            bad.append(name)
    return bad


def _meets_rule(given: Map, name: str, keys: Keys, problems: Problems) -> bool:
    rule, value = keys[name].rule, given[name]
    if rule.accepts(value):
        return True
    fix = _value_fix(name, value)
    if isinstance(value, str):
        words = (word for word in rule.schema.get("enum", ()) if isinstance(word, str))
        fix = did_you_mean(value, words)
    problems.wrong_value(name, rule.wanted, value, given.marks[name], fix)
    return False


def _key_fix(name: str, value: Any, keys: Keys) -> str:
    fix = f"the keys are {', '.join(keys)}"
    if keys is TOOL_KEYS and name in k.KEYWORDS:
        fix = 'indent it under "parameters"'
    elif keys is APPROVAL_KEYS and name in k.KEYWORDS:
        fix = 'indent it under "when"'
    elif keys is FILE_KEYS and name in ("openapi", "swagger"):
        fix = "move this file out of the specs folder, and give it to `toolbake import`"
    elif keys is FILE_KEYS and isinstance(value, Map) and value.keys() & TOOL_KEYS:
        fix = 'if it is a tool, indent it under "tools"'
    elif keys is TOOL_KEYS and name == "cases":
        return 'move it to the top level, beside "tools"'
    elif keys is TURN_KEYS and name in ("role", "content"):
        return "write a turn as `user: TEXT` or `assistant: TEXT`"
    misnames = _HTTP_MISNAMES if keys is HTTP_KEYS else _COMMON_MISNAMES
    misnames = _CASE_MISNAMES if keys is CASE_KEYS else misnames
    return did_you_mean(misnames.get(name, name), keys, fix)


def _value_fix(name: str, value: Any) -> str:
    if name == "tools" and isinstance(value, list):
        return "key each tool by its name, with no dashes"
    if name == "cases":
        return "start each case with a dash, as in `- prompt: ...`"
    if name == "accept":
        return "give each argument a list, as in `city: [Beijing, 北京]`"
    if name == "required" and isinstance(value, bool):
        return "list the property's name under its object's `required`"
    if name == "required" and isinstance(value, list):
        return "quote a name that looks like a number, true, false or null"
    if name.startswith("exclusive") and isinstance(value, bool):
        return "give the bound itself, as JSON Schema 2020-12 does"
    if name == "$ref" and value is None:
        return 'put it in quotes: an unquoted "#" starts a comment'
    return ""


_OUT_OF_SCOPE = {
    "$id": "remove it, and refer to the schema by its place in $defs",
    "$dynamicRef": "use $ref",
    "$dynamicAnchor": "use $anchor",
    "$vocabulary": "remove it",
}
_OLD_FORMS = {
    "definitions": 'did you mean "$defs"?',
    "nullable": "add null to the types: `type: [string, null]`",
    "example": "write `examples: [...]`",
    "optional": "remove it: a property is optional unless `required` lists it",
    "dependencies": 'use "dependentRequired" or "dependentSchemas"',
    "additionalItems": 'use "prefixItems" with "items"',
}
_REGEX_FIXES = {
    "\\Z": "write $ for the end",
    "\\A": "write ^ for the start",
    **dict.fromkeys(
        ("\\w-", "\\d-", "\\s-"), "in a class, put a literal - last or write \\-"
    ),
}
_TYPE_NAMES = {
    "str": "string",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "dict": "object",
    "list": "array",
    "tuple": "array",
}


def _checked_schema(value: Any, mark: Mark, key: str, problems: Problems) -> Map | bool:
    """`value` with its bad keywords removed in place; `true` if it is no schema at all."""
    if isinstance(value, bool):
        return value
    if not isinstance(value, Map):
        fix = ""
        if isinstance(value, str) and _TYPE_NAMES.get(value, value) in k.TYPES:
            fix = f"write `{{type: {_TYPE_NAMES.get(value, value)}}}`"
        elif isinstance(value, list):
            fixes = {"items": 'use "prefixItems" for a tuple'}
            fix = fixes.get(key, "check the indentation")
        if key == "when":
            fix = "write it as in `{properties: {amount: {exclusiveMinimum: 100}}}`"
        problems.wrong_value(key, "a schema", value, mark, fix)
        return True
    for name in list(value):
        if not _check_keyword(value, name, problems):
            del value[name]
    _warn_of_near_misses(value, problems)
    return value


def _check_keyword(schema: Map, key: str, problems: Problems) -> bool:
    """Whether it stays in the schema. Its value is put in its usual form."""
    value, mark = schema[key], schema.marks[key]
    if key not in SCHEMA_KEYS:
        # pydantic and OpenAPI write `discriminator`, which only repeats what the branches say.
        if not key.startswith("x-") and key != "discriminator":
            _report_unknown_keyword(schema, key, problems)
        return False
    if not _meets_rule(schema, key, SCHEMA_KEYS, problems):
        return False
    if key in k.SINGLE:
        schema[key] = _checked_schema(value, mark, key, problems)
    elif key in k.IN_LIST:
        value[:] = [
            _checked_schema(member, at, key, problems)
            for member, at in zip(value, value.marks, strict=True)
        ]
    elif key in k.BY_NAME:
        for name in list(value):
            at = value.key_marks[name]
            value[name] = _checked_schema(value[name], at, name, problems)
            if key == "patternProperties" and not _is_regex(name, at, problems):
                del value[name]
    elif key in k.COUNTS:
        schema[key] = int(value)
    elif key == "type":
        return _normalize_type(schema, problems)
    elif key == "hidden":
        return bool(value)
    elif key == "pattern":
        return _is_regex(value, mark, problems)
    elif key == "required":
        schema[key] = list(dict.fromkeys(value))
    elif key == "dependentRequired":
        schema[key] = {
            name: list(dict.fromkeys(names)) for name, names in value.items()
        }
    elif key == "errorMessage" and isinstance(value, Map):
        known = {*schema, "type", "additionalProperties"}  # these two may be implied
        for name in (name for name in value if name not in known):
            fix = did_you_mean(name, known, "name a keyword of the same schema")
            message = f'there is no "{name}" here for this message'
            problems.add("unknown-keyword", message, value.key_marks[name], fix)
    return True


def _report_unknown_keyword(schema: Map, key: str, problems: Problems) -> None:
    mark = schema.key_marks[key]
    if key in _OUT_OF_SCOPE:
        message = f'a tool spec cannot hold "{key}"'
        problems.add("unsupported-keyword", message, mark, _OUT_OF_SCOPE[key])
        return
    otherwise = 'remove it, or start it with "x-" to keep it as a comment'
    if schema[key] is None:
        otherwise = "inside {braces}, quote text that holds a comma"
    elif isinstance(schema[key], dict):
        otherwise = 'if it is a property, move it under "properties"'
    fix = _OLD_FORMS.get(key) or did_you_mean(key, SCHEMA_KEYS, otherwise)
    problems.add("unknown-keyword", f'"{key}" is not a keyword', mark, fix)


def _normalize_type(schema: Map, problems: Problems) -> bool:
    value, mark = schema["type"], schema.marks["type"]
    given = value if isinstance(value, list) else [value]
    marks = value.marks if isinstance(value, Seq) else [mark] * len(given)
    names = ["null" if name is None else name for name in given]
    bad = [(n, at) for n, at in zip(names, marks, strict=True) if n not in k.TYPES]
    for name, at in bad or ([] if names else [(value, mark)]):
        fix = f"use {', '.join(k.TYPES)}"
        if isinstance(name, str):
            fix = did_you_mean(_TYPE_NAMES.get(name, name), k.TYPES, fix)
            if name in CHECKED_FORMATS:
                fix = f"write `type: string, format: {name}`"
        elif isinstance(name, dict):
            fix = 'if "type" is a property, move it under "properties"'
        problems.wrong_value("type", "a JSON type", name, at, fix)
    if bad or not names:
        return False
    names = list(dict.fromkeys(names))
    schema["type"] = names if len(names) > 1 else names[0]
    return True


def _is_regex(pattern: str, mark: Mark, problems: Problems) -> bool:
    if not is_pattern(pattern):
        fixes = (fix for sign, fix in _REGEX_FIXES.items() if sign in pattern)
        fix = next(fixes, "write an ECMA-262 regex, and check its brackets")
        problems.add("bad-pattern", "this is not a valid regex", mark, fix)
    return is_pattern(pattern)


# For each type, what bounds it from below and from above.
_BOUNDS = {
    "string": ("minLength", "maxLength"),
    "number": ("minimum", "maximum"),
    "integer": ("minimum", "maximum"),
    "array": ("minItems", "maxItems"),
    "object": ("minProperties", "maxProperties"),
}
_SIDES = {word: side for pair in _BOUNDS.values() for side, word in enumerate(pair)}


def _warn_of_near_misses(schema: Map, problems: Problems) -> None:
    """For valid JSON Schema that most likely lost a check to a typo."""
    format = schema.get("format")
    if format and format not in CHECKED_FORMATS and (fix := _meant_format(format)):
        message = f'format "{format}" is not checked'
        problems.add("unknown-format", message, schema.marks["format"], fix)

    types = k.types_of(schema)
    for word in (word for word in schema if word in _SIDES and types):
        meant = [_BOUNDS[type][_SIDES[word]] for type in types if type in _BOUNDS]
        if word not in meant:
            message = f'"{word}" checks nothing on {" or ".join(types)}'
            fix = f'did you mean "{meant[0]}"?' if meant else "remove it"
            problems.add("idle-keyword", message, schema.key_marks[word], fix)

    listed, required = schema.get("properties", {}), schema.get("required", ())
    optional = listed.keys() - required
    for name in (name for name in required if optional and name not in listed):
        if fix := did_you_mean(name, optional):
            message = f'"{name}" is required, but is not one of the properties'
            problems.add("unlisted-required", message, schema.marks["required"], fix)


def _meant_format(name: str) -> str:
    plain = re.sub(r"[\W_]", "", name.lower())
    plain = {"url": "uri", "guid": "uuid"}.get(plain, plain)
    meant = (known for known in CHECKED_FORMATS if known.replace("-", "") == plain)
    return next((f'did you mean "{known}"?' for known in meant), "")
