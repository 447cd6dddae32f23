"""Fuzzes the reader of config: python -m tests.fuzz.config -max_total_time=600

The fuzzer's bytes edit a `[tool.toolbake]` table or its text, and give the upstreams' variables
their values. Only diagnostics may come out, and none shows a variable's value. A value stays
within its word or header. Nothing is started or sent.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["toolbake"]):
    from toolbake.cli.addresses import addresses_of
    from toolbake.command_lines import join_command, split_command
    from toolbake.config import load_config
    from toolbake.diagnostics import Failure
    from toolbake.lower.targets import resolve_targets

from tests.fuzz.edits import edited, text

TARGET = {"wire": "anthropic", "dialect": "anthropic_strict", "max_strict_tools": 9}
API = {"url": "http://127.0.0.1/${A}?k=${B}", "headers": {"X-Key": "Bearer ${A}"}}
SERVER = {"command": "./run '${A}' --b=$${B}", "env": {"K": "${B}"}, "handshake": True}
SEEDS = [
    {"upstream": {"api": API, "server": SERVER}},
    {"upstream": {"api": {"url": "${A}"}, "server": {"command": ["${A}", "${B}"]}}},
    {"targets": ["own", "mcp"], "target": {"own": TARGET}, "token_budget": 1},
    {
        "python": {"include": ["agent"], "runtime": "a.b", "types": {"a.B": "c:D"}},
        "typescript": {"output": "web"},
        "diagnostics": {"bad-default": "error"},
        "tool_diagnostics": {"a.b": {}},
    },
]
WORDS = [
    *"version specs output providers target upstream drop base_url api_key_env".split(),
    *"url headers command env Cookie token --key http:// 127.0.0.1 [::1]".split(),
    *"${A} ${B} $${A} ${UNSET} ${é} ${ } $ ' \" \\ / .. : @ ? # = & % [ - é".split(),
    *("", " ", "\n", "\0", "a" * 300),
]
LONG = [b"[" * 5000, b"9" * 5000, b".a" * 1100]
VALUE = "hush-hush"


def toml(value):
    if isinstance(value, dict):
        return f"{{{', '.join(f'{toml(k)} = {toml(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    if isinstance(value, str | bool):
        return json.dumps(value, ensure_ascii=False)
    return repr(value) if isinstance(value, int | float) else "1979-05-27"


def read(root):
    config = load_config(root)
    resolve_targets(config.targets)
    for name, upstream in config.upstreams.items():
        options = argparse.Namespace(toolbox=name, url=None, command=None)
        options.parser = argparse.ArgumentParser()
        if "," in name:  # no toolset has such a name
            continue
        [address] = addresses_of(options, config)
        assert len(address.command) == len(upstream.command)
        assert all(value.isprintable() for value in address.headers.values())
        for windows in (False, True):
            line = join_command(address.command, windows)
            assert split_command(line, windows) == address.command


def one(root, data):
    choices = atheris.FuzzedDataProvider(data)
    for name in "AB":
        value = text(choices, WORDS) + VALUE + text(choices, WORDS)
        os.environb[name.encode()] = value.replace("\0", "").encode(errors="replace")
    table = choices.PickValueInList(SEEDS)
    table = edited(table, choices, WORDS, choices.ConsumeIntInRange(0, 3))
    source = f"[tool]\ntoolbake = {toml(table)}\n".encode(errors="replace")
    at = choices.ConsumeIntInRange(0, len(source))
    if choices.ConsumeIntInRange(0, 7) == 7:
        piece = choices.PickValueInList([choices.ConsumeBytes(2), *LONG])
        source = source[:at] + piece + source[at:]
    (root / "pyproject.toml").write_bytes(source)
    try:
        read(root)
    except Failure as failure:
        assert failure.diagnostics and VALUE not in repr(failure.diagnostics), source
    except Exception:
        print(source, file=sys.stderr)
        raise


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        options = [sys.argv[0], "-len_control=0", "-max_len=160", *sys.argv[1:]]
        atheris.Setup(options, lambda data: one(Path(folder), data))
        atheris.Fuzz()
