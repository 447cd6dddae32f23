"""Fuzzes the repair of arguments: python -m tests.fuzz.repair -max_total_time=600

The fuzzer's bytes edit the text of a call. Whatever the text, repair either refuses it
with faults or gives a valid call, and it never changes a call that was valid.
"""

import json
import sys

import atheris

from tests.arguments.conftest import SHOP
from tests.fuzz.package import instrumented_package
from tests.support import laws

_TARGETS = ["openai", "openai_strict", "gemini_openapi"]
_CALLS = [
    ("find", {"word": "a\n", "tags": ["b"], "size": {"cm": 1, "a b": True}}),
    ("find", {"word": "", "stock": {"a": 1}, "extra": {"b": [1.5]}, "owner": None}),
    ("find", {"word": "a", "grid": [[1]], "order": "us", "id": 9007199254740993}),
    ("filter", {"by": {"op": "all", "of": [{"op": "is", "n": 1}]}}),
    ("user", {"id": 1}),
]
_PIECES = [*'",:[]{}\\\n\t .-0eu', '""', "null", "true", "```", '\\"', "\ud800", ".0"]


def _edited(text: str, data: atheris.FuzzedDataProvider) -> str:
    for _ in range(data.ConsumeIntInRange(0, 6)):
        start = data.ConsumeIntInRange(0, len(text))
        end = data.ConsumeIntInRange(start, len(text))
        part = text[start:end]
        edits = [
            data.PickValueInList(_PIECES) + part,
            data.ConsumeUnicode(4) + part,
            json.dumps(part),
            part.swapcase(),
            part[1:-1],
            "",
        ]
        text = text[:start] + data.PickValueInList(edits) + text[end:]
    return text


def _check(package, raw: bytes) -> None:
    data = atheris.FuzzedDataProvider(raw)
    name, call = data.PickValueInList(_CALLS)
    tool = package.shop.TOOLS[name]
    target = getattr(package.targets, data.PickValueInList(_TARGETS))
    text = _edited(json.dumps(tool.encode(call, target)), data)
    as_written = laws.parsed(tool, text, target)
    try:
        repaired = tool.dump(tool.parse(text, target, repair=True))
    except package.InvalidArguments as error:
        assert error.faults and as_written is None
        str(error).encode()
    else:
        assert as_written in (None, repaired)
        assert laws.parsed(tool, repaired) == repaired


def main() -> None:
    with instrumented_package({"shop": SHOP}, _TARGETS) as package:
        atheris.Setup(sys.argv, lambda raw: _check(package, raw))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
