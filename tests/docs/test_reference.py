"""The reference's tables are made from the compiler's own records.

TOOLBAKE_REFRESH=1 rewrites them.
"""

import os
import re

import pytest

from tests.support.projects import REPOSITORY, Project
from toolbake.cli import COMMANDS
from toolbake.diagnostics.ids import AREAS
from toolbake.jsonschema.keywords import NUMBER_LIMITS
from toolbake.lower import dialect as features
from toolbake.lower.dialects import DIALECTS
from toolbake.lower.targets import BUILT_IN, WIRES
from toolbake.spec.keys import FILE_KEYS, TOOL_KEYS

RESTATED = {"allOf": "merged", "oneOf": "anyOf", "const": "enum", "$ref": "inlined"}
FOLLOWERS = {"$defs", "then", "else", "minContains", "maxContains", "contentSchema"}
REGEX = {
    value: name.lower().replace("_", " ")
    for name, value in vars(features).items()
    if name.isupper() and isinstance(value, str)
}


def table(heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n".join(
        f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |"
        for line in lines
    )


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def treatment(dialect, keyword):
    if keyword == "additionalProperties" and dialect.typed:
        return "pairs"
    if keyword not in dialect.keywords:
        lacks_unions = keyword == "oneOf" and "anyOf" not in dialect.keywords
        return "words" if lacks_unions else RESTATED.get(keyword, "words")
    partly = {
        "format": dialect.formats is not None,
        "pattern": dialect.refused_regex or dialect.python_regex,
        "enum": len(dialect.enum_kinds) < 6 or dialect.refused_member,
        "$ref": dialect.inlines or dialect.recursion != "any",
    }
    partly |= dict.fromkeys(NUMBER_LIMITS, dialect.whole_ranges)
    if keyword == "const" and not dialect.as_written:
        return "enum"
    return "some" if partly.get(keyword) or keyword in dialect.ceilings else "yes"


def keywords():
    rows = {}
    for keyword in sorted(features.EVERY_KEYWORD - FOLLOWERS):
        cells = tuple(treatment(dialect, keyword) for dialect in DIALECTS.values())
        rows.setdefault(cells, []).append(keyword)
    return table(
        ["Keyword", *DIALECTS], [[code(names), *cells] for cells, names in rows.items()]
    )


def dialect_facts(dialect):
    regexes = [REGEX[feature] for feature in dialect.refused_regex]
    regexes += ["what Python's `re` cannot compile"] * dialect.python_regex
    limits = [f"{n:,} {what} a schema" for what, n in dialect.schema_limits.items()]
    limits += [f"{n:,} {what} a request" for what, n in dialect.request_limits.items()]
    facts = {
        "Re-encodings": ", ".join(
            ["free-form values as JSON text, maps as pairs"] * dialect.typed
            + ["every property required"] * dialect.all_required
        ),
        "Formats": code(sorted(dialect.formats or ())),
        "No pattern with": ", ".join(regexes),
        "Patterns": dialect.regex_subset
        and "only anchored ones, of plain characters and classes"
        or not dialect.escapes_in_patterns
        and "only anchored ones that match no quote, backslash or control character",
        "Lengths": dialect.refused_beside_length
        and "no limit beside a pattern with a repeated group",
        "Bounds": dialect.short_numbers and "at most 16 digits and one decimal",
        "Ranges": dialect.whole_ranges
        and "bounds only on an integer, and whole; no range that is empty",
        "Enums of": len(dialect.enum_kinds) < 6
        and ", ".join(sorted(dialect.enum_kinds)),
        "No enum member that matches": dialect.refused_member
        and code([dialect.refused_member]),
        "At most": ", ".join(
            [*limits, *(f"`{k}` {n:,}" for k, n in sorted(dialect.ceilings.items()))]
        ),
        "Recursion": {
            "optional": "only through what may be left out",
            "none": "none",
        }.get(dialect.recursion),
        "Arrays": dialect.needs_items and "each has `items`",
        "Tool names": dialect.tool_name != features.Dialect.tool_name
        and code([dialect.tool_name]),
        "Property names": dialect.key_name != features.Dialect.key_name
        and code([dialect.key_name]),
        "Sources": ", ".join(f"<{link}> ({date})" for link, date in dialect.sources),
    }
    return "\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact)


def dialects():
    sourced = (dialect for dialect in DIALECTS.values() if dialect.sources)
    return "\n\n".join(f"### {d.name}\n\n{dialect_facts(d)}" for d in sourced)


def targets():
    rows = [
        [
            code([name]),
            code([wire]),
            code([dialect]),
            code(filter(None, [WIRES[wire].api_key_env])),
        ]
        for name, (wire, dialect) in sorted(BUILT_IN.items())
    ]
    return table(["Target", "Wire", "Dialect", "`api_key_env`"], rows)


def diagnostics():
    sections = []
    for heading, ids in AREAS.items():
        rows = [[code([id]), *entry] for id, entry in ids.items()]
        sections += f"## {heading}", table(["Id", "Level", "Meaning"], rows)
    return "\n\n".join(sections)


def spec_keys(keys):
    rows = [[code([name]), key.rule.wanted, key.meaning] for name, key in keys.items()]
    return table(["Key", "Value", "Meaning"], rows)


def commands():
    helps = {name: Project(REPOSITORY).run(name, "--help").out for name in COMMANDS}
    return "\n\n".join(
        f"## {name}\n\n```text\n{text}```" for name, text in helps.items()
    )


MADE = {
    "keywords": keywords,
    "dialects": dialects,
    "targets": targets,
    "diagnostics": diagnostics,
    "file keys": lambda: spec_keys(FILE_KEYS),
    "tool keys": lambda: spec_keys(TOOL_KEYS),
    "commands": commands,
}
REGION = re.compile(r"(<!-- made: ([\w ]+) -->\n).*?(<!-- end -->)", re.S)


@pytest.mark.parametrize("name", ["commands", "diagnostics", "spec", "targets"])
def test_the_page_is_current(name, monkeypatch):
    monkeypatch.setenv("COLUMNS", "96")
    page = REPOSITORY / f"docs/reference/{name}.md"
    text = page.read_text("utf-8")
    made, regions = REGION.subn(lambda m: f"{m[1]}{MADE[m[2]]()}\n{m[3]}", text)
    if os.environ.get("TOOLBAKE_REFRESH"):
        page.write_text(text := made, "utf-8")
    # argparse lays out its help a little differently in each version of Python.
    assert regions and set(text.split()) == set(made.split())
