"""A user's project in a temporary folder, and the command run in it."""

import contextlib
import io
import json
import re
from pathlib import Path
from typing import NamedTuple

from tests.support.speed import add_bytecode
from toolbake.cli import main

REPOSITORY = Path(__file__).resolve().parents[2]


class Done(NamedTuple):
    code: int
    out: str
    err: str


class Project:
    def __init__(self, root):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def configure(self, targets, more=""):
        listed = json.dumps(list(targets))
        self.write("pyproject.toml", f"[tool.toolbake]\ntargets = {listed}\n{more}\n")

    def write_specs(self, specs):
        for name, spec in specs.items():
            if not isinstance(spec, (str, bytes)):
                spec = json.dumps(spec, indent=1, ensure_ascii=False)
                # To YAML these are line breaks, or may not be written raw.
                spec = re.sub(
                    "[\x7f-\x9f\u2028\u2029]", lambda m: json.dumps(m[0])[1:-1], spec
                )
            self.write(f"specs/{name}.yaml", spec)

    def run(self, *argv):
        """The command, in this process."""
        out, err = io.StringIO(), io.StringIO()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
        ):
            try:
                code = main([str(word) for word in argv])
            except SystemExit as exit:
                code = exit.code
        if code == 0 and argv[:1] == ("generate",):
            for runtime in self.root.glob("*/_runtime"):
                add_bytecode(runtime)
        return Done(code, out.getvalue(), err.getvalue())

    def files(self, folder="generated"):
        """The bytes of each file below a folder, bytecode aside."""
        top = self.root / folder
        return {
            path.relative_to(top).as_posix(): path.read_bytes()
            for path in sorted(top.rglob("*"))
            if path.is_file() and "__pycache__" not in path.parts
        }
