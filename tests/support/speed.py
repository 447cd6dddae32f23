"""Spares the tests work that is the same in each of their hundreds of builds."""

import argparse
import gc
import marshal
import os
from dataclasses import replace
from functools import cache
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from pathlib import Path

from toolbake import cache as build_cache
from toolbake.backends.python import package
from toolbake.locate import COMPILER
from toolbake.pipeline import unit

_SOURCE = f"{COMPILER}{os.sep}"
_RUNTIME = COMPILER / "runtime"
_CHECKED_BY_HASH = (0b11).to_bytes(4, "little")  # PEP 552


def remember_what_builds_share():
    """These depend on their arguments and on the compiler's source alone."""
    imported, digest, builtin = (
        package._imported,
        build_cache.file_digest,
        unit.builtin_files,
    )
    source_digest, builtins = cache(digest), {}

    def file_digest(path):
        return (source_digest if str(path).startswith(_SOURCE) else digest)(path)

    def builtin_files(config):
        targets = [replace(target, mark=None) for target in config.targets]
        key = repr((targets, config.python.runtime, config.python.include))
        if key not in builtins:
            builtins[key] = list(builtin(config))
        return iter(builtins[key])

    build_cache.file_digest, unit.builtin_files = file_digest, builtin_files
    package._imported = cache(lambda module: list(imported(module)))
    package._exports = cache(package._exports)
    package.formatted = cache(package.formatted)
    argparse._ = cache(argparse._)  # it looks on the disk for each text's translation


def collect_young_objects_only():
    """With every SDK loaded, one full collection takes a second.

    So what is frozen stays frozen. The compiler would thaw it after each spec.
    """
    gc.set_threshold(50_000)
    gc.unfreeze = lambda: None


def add_bytecode(runtime):
    """Gives a copy of the runtime its bytecode, which Python ignores for a file that differs."""
    for name, bytecode in _bytecode().items():
        if (source := runtime / name).exists():
            cached = Path(cache_from_source(source))
            cached.parent.mkdir(exist_ok=True)
            cached.write_bytes(bytecode)


@cache
def _bytecode():
    files = {}
    for path in _RUNTIME.rglob("*.py"):
        code = SourceFileLoader(path.stem, str(path)).get_code(path.stem)
        head = MAGIC_NUMBER + _CHECKED_BY_HASH + source_hash(path.read_bytes())
        files[path.relative_to(_RUNTIME)] = head + marshal.dumps(code)
    return files
