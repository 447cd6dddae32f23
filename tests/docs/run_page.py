"""Runs the examples of one page, in the working folder.

A block with a `title` is written to that file. Python blocks run in one namespace. In a console
block each `$ command` is run, and the lines below it must come in its output, in order; `...`
stands for anything. A command that fails must show some of what it prints.
"""

import importlib
import re
import subprocess
import sys
from pathlib import Path

sys.path[:1] = [str(Path.cwd()), str(Path(__file__).resolve().parents[2])]

from tests.support.pages import blocks  # noqa: E402


def run_console(text):
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M
    ):
        done = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        printed = done.stdout.decode()
        assert shown.strip() or not done.returncode, f"$ {command}\n{printed}"
        assert "Traceback" not in printed, f"$ {command}\n{printed}"
        at = 0
        for piece in filter(None, map(str.strip, re.split(r"\.\.\.|\n", shown))):
            at = printed.find(piece, at)
            assert at >= 0, f"$ {command}\nshould print {piece!r}:\n{printed}"
            at += len(piece)


def forget_generated():
    """A command may have generated again."""
    for name in [name for name in sys.modules if name.split(".")[0] == "generated"]:
        del sys.modules[name]
    importlib.invalidate_caches()


def main(page):
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block.title:
            Path(block.title).parent.mkdir(parents=True, exist_ok=True)
            Path(block.title).write_text(block.text, "utf-8")
            importlib.invalidate_caches()
        elif block.tested_by:
            continue
        elif block.language == "python":
            exec(compile(block.text, page, "exec"), namespace)
        elif block.language == "console":
            run_console(block.text)
            if "generate" in block.text:
                forget_generated()


main(sys.argv[1])
