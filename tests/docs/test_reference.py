"""The reference's tables are made from the compiler's own records.

TOOLBAKE_REFRESH=1 rewrites them.
"""

import argparse
import inspect
import os
import re
from typing import get_args

import pytest

from tests.support.projects import REPOSITORY
from toolbake import cli, config
from toolbake.diagnostics import Severity
from toolbake.diagnostics.ids import AREAS
from toolbake.jsonschema.keywords import NUMBER_LIMITS
from toolbake.lower import dialect as features
from toolbake.lower.dialects import DIALECTS
from toolbake.lower.targets import BUILT_IN, WIRES
from toolbake.spec.keys import CASE_KEYS, FILE_KEYS, TOOL_KEYS

RESTATED = {"allOf": "merged", "oneOf": "anyOf", "const": "enum", "$ref": "inlined"}
FOLLOWERS = {"$defs", "then", "else", "minContains", "maxContains", "contentSchema"}
REGEX = {
    value: name.lower().replace("_", " ")
    for name, value in vars(features).items()
    if name.isupper() and isinstance(value, str)
}


def table(heading, rows):
    first, *lines = (
        f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in line)} |"
        for line in [heading, *rows]
    )
    return "\n".join([first, "|---" * len(heading) + "|", *lines])


def grouped(things, key):
    """Each key with the things that have it, in the order in which the keys first come."""
    groups = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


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
    """Dialects that are alike share a column, and keywords that are alike share a row."""
    names = sorted(features.EVERY_KEYWORD - FOLLOWERS)
    columns = grouped(
        DIALECTS.values(), lambda dialect: tuple(treatment(dialect, k) for k in names)
    ).values()
    rows = grouped(names, lambda k: tuple(treatment(same[0], k) for same in columns))
    heading = [", ".join(dialect.name for dialect in same) for same in columns]
    return table(
        ["Keyword", *heading], [[code(same), *cells] for cells, same in rows.items()]
    )


def counts(limits):
    return ", ".join(f"{most:,} {what}" for what, most in limits.items())


def dialect_facts(dialect):
    regexes = [REGEX[feature] for feature in dialect.refused_regex]
    regexes += ["what Python's `re` cannot compile"] * dialect.python_regex
    ceilings = grouped(sorted(dialect.ceilings), dialect.ceilings.get)
    facts = {
        "Re-encoded": ", ".join(
            ["free-form values, maps"] * dialect.typed
            + ["optional fields"] * dialect.all_required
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
        "Most in a schema": counts(dialect.schema_limits),
        "Most in a request": counts(dialect.request_limits),
        "Highest values": "; ".join(f"{code(ks)} {n:,}" for n, ks in ceilings.items()),
        "Recursion": {
            "optional": "only through what may be left out",
            "none": "none",
        }.get(dialect.recursion),
        "Arrays": dialect.needs_items and "need `items`",
        "Tool names": dialect.tool_name != features.Dialect.tool_name
        and code([dialect.tool_name]),
        "Property names": dialect.key_name != features.Dialect.key_name
        and code([dialect.key_name]),
        "Sources": ", ".join(f"[{date}]({link})" for link, date in dialect.sources),
    }
    return "\n".join(f"- {name}: {fact}" for name, fact in facts.items() if fact)


def dialects():
    sourced = (dialect for dialect in DIALECTS.values() if dialect.sources)
    return "\n\n".join(
        f"### {', '.join(dialect.name for dialect in same)}\n\n{facts}"
        for facts, same in grouped(sourced, dialect_facts).items()
    )


def targets():
    rows = [
        [
            code([name]),
            *(code([part] * (part != name)) for part in (wire, dialect)),
            code(filter(None, [WIRES[wire].api_key_env])),
        ]
        for name, (wire, dialect) in sorted(BUILT_IN.items())
    ]
    return table(["Target", "Wire", "Dialect", "`api_key_env`"], rows)


def diagnostics():
    sections = []
    for heading, ids in AREAS.items():
        sections.append(f"## {heading}")
        for level in get_args(Severity):
            rows = [[code([id]), text] for id, (at, text) in ids.items() if at == level]
            if rows:
                sections.append(table([level.title(), "Meaning"], rows))
    return "\n\n".join(sections)


def spec_keys(keys):
    rows = [[code([name]), key.rule.wanted, key.meaning] for name, key in keys.items()]
    return table(["Key", "Value", "Meaning"], rows)


def parser_of(command):
    actions = cli._parser(command)._actions
    [subparsers] = (a for a in actions if isinstance(a, argparse._SubParsersAction))
    return subparsers.choices[command]


def spelling(action):
    """`--tool NAME`, `--force`, `[SOURCE]` or `TARGET...`, with each of an option's names."""
    value = action.metavar or action.dest.upper()
    if action.choices and not action.metavar:
        value = "|".join(action.choices)
    value = {0: "", "?": f"[{value}]", "+": f"{value}..."}.get(action.nargs, value)
    *others, last = action.option_strings or [""]
    return code([*others, f"{last} {value}".strip()])


def command_section(name, first_use):
    """An option that an earlier command has too is only named. `first_use` records those."""
    parser = parser_of(name)
    parts = [f"## {name}", f"```text\n{inspect.cleandoc(parser.description)}\n```"]
    rows, shared = [], {}
    for number, group in enumerate(parser._action_groups):
        own = []
        for action in group._group_actions:
            if action.dest in ("help", "C"):
                continue
            row = spelling(action), action.help
            owner = first_use.setdefault(row, name)
            if owner == name or not action.option_strings:
                own.append(row)
            else:
                shared.setdefault(owner, []).append(action.option_strings[-1])
        if number < 2:  # argparse's own two groups
            rows += own
        elif own:
            title = group.title[0].upper() + group.title[1:]
            parts.append(f"{title}:\n\n{table(['Option', 'Meaning'], own)}")
    if rows:
        parts.insert(2, table(["Argument", "Meaning"], rows))
    parts += [
        f"It also takes [{at}](#{at})'s {code(names)}." for at, names in shared.items()
    ]
    return "\n\n".join(parts)


def commands():
    first_use = {}
    return "\n\n".join(command_section(name, first_use) for name in cli.COMMANDS)


MADE = {
    "keywords": keywords,
    "dialects": dialects,
    "targets": targets,
    "diagnostics": diagnostics,
    "file keys": lambda: spec_keys(FILE_KEYS),
    "case keys": lambda: spec_keys(CASE_KEYS),
    "tool keys": lambda: spec_keys(TOOL_KEYS),
    "commands": commands,
}
REGION = re.compile(r"(<!-- made: ([\w ]+) -->\n).*?(<!-- end -->)", re.S)


@pytest.mark.parametrize("name", ["commands", "diagnostics", "spec", "targets"])
def test_the_page_is_current(name):
    page = REPOSITORY / f"docs/reference/{name}.md"
    text = page.read_text("utf-8")
    made, regions = REGION.subn(lambda m: f"{m[1]}{MADE[m[2]]()}\n{m[3]}", text)
    if os.environ.get("TOOLBAKE_REFRESH"):
        page.write_text(text := made, "utf-8")
    assert regions and text == made


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_a_commands_section_names_each_flag_of_its_usage(name):
    page = (REPOSITORY / "docs/reference/commands.md").read_text("utf-8")
    section = page.split(f"\n## {name}\n")[1].split("\n## ")[0]
    flags = set(re.findall(r"(?<=[\[ ])--?\w[\w-]*", parser_of(name).format_usage()))
    assert flags - set(re.findall(r"`(-[\w-]+)", section)) == {"-h", "-C"}


def test_each_config_key_has_a_row():
    page = (REPOSITORY / "docs/reference/config.md").read_text("utf-8")
    first_cells = " ".join(re.findall(r"(?m)^\|([^|]*)\|", page))
    keys = {
        *config._PROJECT_KEYS,
        *config._PYTHON_KEYS,
        *config._TARGET_KEYS,
        *config._PROVIDER_KEYS,
        *config._UPSTREAM_KEYS,
    }
    assert keys <= set(re.findall(r"`(\w+)", first_cells))
