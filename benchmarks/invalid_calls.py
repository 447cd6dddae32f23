"""The cost of a large invalid call, beside a valid call of the same size to the same tool.

Time is the best of a few runs, with the sides taking turns. Memory is how far one call raises
the peak resident size of a new process, since most of it is not on Python's heap.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from timeit import timeit
from typing import Any, NamedTuple

from benchmarks.rows import Row

_PACKAGE = "invalid_calls_bench"
_ITEMS = 300_000
_ROUNDS = 3
_INTEGER, _TEXT = {"type": "integer"}, {"type": "string"}


def _list(item: object, **limits: object) -> dict[str, Any]:
    return {"type": "array", "items": item, **limits}


def _object(**fields: object) -> dict[str, Any]:
    return {"type": "object", "required": list(fields), "properties": fields}


_ROW = _object(a=_INTEGER, b=_INTEGER)
_VARIANTS = [_object(**{key: _INTEGER}) for key in "abc"]
_MAP = {"type": "object", "additionalProperties": _INTEGER}
_SCHEMAS = {
    "list": _list(_INTEGER),
    "unique": _list(_INTEGER, uniqueItems=True),
    "contains": _list(_INTEGER, contains={"const": 0}),
    "map": _MAP,
    "rows": _list(_ROW),
    "grid": _list(_list(_INTEGER)),
    "any_of": _list({"anyOf": _VARIANTS}),
    "one_of": {"oneOf": [_list(_INTEGER, minItems=1), _list({"type": "boolean"})]},
    "keys": _object(closed=_VARIANTS[0], union={"anyOf": _VARIANTS}, map=_MAP),
    "deep": {"$ref": "#/$defs/Nest"},
    "text": _object(text=_TEXT, list=_list(_INTEGER)),
    "dates": _list({**_TEXT, "format": "date"}),
}
_NEST = _list({"anyOf": [_INTEGER, {"$ref": "#/$defs/Nest"}]})


class Case(NamedTuple):
    tool: str
    valid: str
    invalid: str
    """Each is the JSON text of the tool's one argument."""
    target: str = "openai"


def _cases() -> dict[str, Case]:
    def many(item: str, last: str = "", count: int = _ITEMS) -> str:
        return f"[{f'{item},' * (count - 1)}{last or item}]"

    def keys(value: str, last: str = "") -> str:
        members = "".join(f'"k{n}":{value},' for n in range(_ITEMS // 3))
        return f'{{{members}"z":{last or value}}}'

    def pairs(value: str) -> str:
        items = (f'{{"key":"k{n}","value":{value}}}' for n in range(_ITEMS // 3))
        return f"[{','.join(items)}]"

    def held(closed: str = '{"a":1}', union: str = '{"a":1}', map: str = "{}") -> str:
        return f'{{"closed":{closed},"union":{union},"map":{map}}}'

    def nested(inner: str) -> str:
        return "[" * 50 + inner + "]" * 50

    def texts(text: str = '""', items: str = "[]") -> str:
        return f'{{"text":{text},"list":{items}}}'

    numbers, members, row = many("123"), keys("123"), '{"a":1,"b":123}'
    rows, bad_row = many(row, count=_ITEMS // 3), '{"a":1,"b":"x"}'
    bad_rows = many(bad_row, count=_ITEMS // 3)
    counted = json.dumps(list(range(_ITEMS)))
    words = json.dumps("a, " * _ITEMS * 3)
    return {
        "Bad items": Case("list", numbers, many('"x"')),
        "Quoted numbers": Case("list", numbers, many('"1"', '"x"')),
        "Lists for numbers": Case("list", numbers, many("[1]")),
        "Inexact numbers": Case("list", many("1.0e+2"), many("1e-400")),
        "One bad item, last": Case("list", numbers, many("123", '"x"')),
        "Cut-off text": Case("list", numbers, numbers[:-1]),
        "One repeat, last": Case("unique", counted, f"{counted[:-1]},0]"),
        "No item for `contains`": Case("contains", many("123", "0"), numbers),
        "Bad members": Case("map", members, keys('"x"')),
        "One bad member, last": Case("map", members, keys("123", '"x"')),
        "Undeclared keys": Case("keys", held(map=members), held(closed=members)),
        "Undeclared keys, `anyOf`": Case(
            "keys", held(map=members), held(union=members)
        ),
        "Bad rows": Case("rows", rows, bad_rows),
        "Empty rows": Case("rows", rows, many("{}", count=len(rows) // 3)),
        "One bad row, last": Case("rows", rows, many(row, bad_row, _ITEMS // 3)),
        "Bad lists in a list": Case(
            "grid", *(many(many(v, count=500), count=600) for v in ("123", '"x"'))
        ),
        "Bad items, `anyOf`": Case("any_of", many('{"c":123}'), many('{"c":"x"}')),
        "Bad items, `oneOf`": Case("one_of", numbers, many('"x"')),
        "One bad item, 50 deep": Case(
            "deep", nested(numbers), nested(many("123", '"x"'))
        ),
        "A string for a list": Case("text", texts(words), texts(items=words)),
        "Dates that Python lacks": Case(
            "dates", *(many(f'"{y}-01-01"', count=_ITEMS // 3) for y in (2027, "0000"))
        ),
        "Bad rows, strict": Case("rows", rows, bad_rows, "openai_strict"),
        "Bad pairs, strict": Case("map", pairs("123"), pairs('"x"'), "openai_strict"),
    }


def rows(folder: Path) -> Iterator[Row]:
    project = _compiled(folder)
    for name, case in _cases().items():
        for repair in (False, True):
            work = f"{name}, with repair" if repair else name
            sides = [_call(project, case, valid, repair) for valid in (False, True)]
            assert [side() for side in sides] == ["invalid", "ok"], work
            rounds = [
                [timeit(s, number=1) * 1e3 for s in sides] for _ in range(_ROUNDS)
            ]
            ours, peer = map(min, zip(*rounds, strict=True))
            yield Row(work, ours, peer, "ms", "a valid call")
        if sys.platform == "linux":
            ours, peer = (_megabytes(project, name, valid) for valid in (False, True))
            yield Row(f"{work}: memory", ours, peer, "MB", "a valid call")


def _call(project: Path, case: Case, valid: bool, repair: bool) -> Callable[[], str]:
    """A function that runs the call in a Toolbox, and gives its status."""
    sys.path.append(str(project))
    package = import_module(_PACKAGE)
    tool = package.bench.TOOLS[case.tool]
    target = getattr(package.targets, case.target)
    with suppress(ValueError):  # loads and builds what every call needs
        tool.parse('{"it":true}', target, repair=repair)
    policy = {"*": {"timeout": None, "repair": repair}}
    tools = package.Toolbox(tool.bind(lambda _: "Done."), policy=policy)
    text = f'{{"it":{case.valid if valid else case.invalid}}}'
    calls = [package.Call(case.tool, text, "id", target)]
    return lambda: str(tools.run(calls)[0].status)


def _megabytes(project: Path, name: str, valid: bool) -> float:
    command = [sys.executable, "-m", __name__, str(project), name, str(valid)]
    # A fixed threshold makes glibc give large blocks back, so that none is there to reuse.
    environment = {"MALLOC_MMAP_THRESHOLD_": "65536"}
    return float(subprocess.check_output(command, env=environment))


def _print_megabytes(project: str, name: str, valid: str) -> None:
    def peak() -> int:
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])

    call = _call(Path(project), _cases()[name], valid == "True", repair=True)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak anew
    before = peak()
    call()
    print((peak() - before) / 1000)


def _compiled(folder: Path) -> Path:
    project = folder / "invalid_calls"
    (project / "specs").mkdir(parents=True)
    tools = {
        name: {"description": "Takes it.", "parameters": _object(it=schema)}
        for name, schema in _SCHEMAS.items()
    }
    spec = json.dumps({"closed": True, "$defs": {"Nest": _NEST}, "tools": tools})
    (project / "specs" / "bench.yaml").write_text(spec)
    (project / "pyproject.toml").write_text(
        f'[tool.toolbake]\noutput = "{_PACKAGE}"\n'
        'targets = ["openai", "openai_strict"]\n[tool.toolbake.python]\nformats = true\n'
    )
    command = [str(Path(sys.executable).with_name("toolbake")), "generate"]
    subprocess.run(command, cwd=project, check=True, stdout=subprocess.DEVNULL)
    return project


if __name__ == "__main__":
    _print_megabytes(*sys.argv[1:])
