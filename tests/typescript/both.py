"""One project in two languages: programs run in its TypeScript folder, and calls judged by each."""

import json
import subprocess
from contextlib import suppress
from decimal import Decimal
from functools import cache
from importlib import import_module
from pathlib import Path

from tests.support.laws import canonical
from toolbake.runtime.core.json_data import same_json

CONFIG = '[tool.toolbake.typescript]\noutput = "web"'
HERE = Path(__file__).parent
PACKAGES = HERE / "node_modules"


class Both:
    def __init__(self, package):
        assert PACKAGES.is_dir(), "run: npm install --prefix tests/typescript"
        self.python = package
        self._outcomes = {}
        self.root = Path(package.__path__[0]).parent
        (self.root / "node_modules").symlink_to(PACKAGES.resolve())
        (self.root / "package.json").write_text('{"type": "module"}')

    def command(self, *words, given=None):
        return subprocess.run(
            words,
            cwd=self.root,
            input=given,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def run(self, program, *words, given=None):
        """What a program prints, as JSON. As on an edge runtime, it may not use `eval`."""
        text = program.read_text("utf-8") if isinstance(program, Path) else program
        (self.root / "program.ts").write_text(text, "utf-8")
        flag = "--disallow-code-generation-from-strings"
        done = self.command("node", flag, "program.ts", *words, given=given)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def type_errors(self, program):
        """What `tsc --strict` says of a program and of the whole generated folder."""
        (self.root / "checked.ts").write_text(program, "utf-8")
        config = {"extends": "./web/tsconfig.json", "include": ["checked.ts", "web"]}
        (self.root / "tsconfig.json").write_text(json.dumps(config))
        done = self.command(PACKAGES / ".bin/tsc", "--strict", "--pretty", "false")
        assert bool(done.returncode) == bool(done.stdout), done.stderr
        return done.stdout

    @cache  # noqa: B019
    def tool(self, toolset, key):
        return import_module(f"{self.python.__name__}.{toolset}").TOOLS[key]

    def assert_agree(self, cases, same_faults=False):
        """Each case is (toolset, key, target, text, options). Gives Python's outcomes."""
        cases = list(dict.fromkeys((*case[:4], json.dumps(case[4])) for case in cases))
        theirs = self.run(HERE / "judge.ts", given=json.dumps(cases))
        ours = [self._shared_outcome(*case) for case in cases]
        self._outcomes.clear()
        wrong = [
            (case, python, typescript)
            for case, python, typescript in zip(cases, ours, theirs, strict=True)
            if not _agree(python, typescript, same_faults, json.loads(case[4]))
        ]
        shortest = {w[0][:2]: str(w) for w in sorted(wrong, key=lambda w: -len(str(w)))}
        shown = "\n".join(text[:600] for text in list(shortest.values())[-40:])
        assert not len(wrong), f"{len(wrong)} of {len(cases)} differ:\n{shown}"
        return ours

    @cache  # noqa: B019
    def plan(self, toolset, key, target):
        """A tool's decode plan as text. It is all that Python reads of a target to parse."""
        compiled = import_module(f"{self.python.__name__}._runtime.core.tool").compiled
        record = compiled(self.tool(toolset, key)).on_named(target) if target else {}
        return json.dumps(record.get("plan"))

    def _shared_outcome(self, toolset, key, target, text, options):
        same = toolset, key, self.plan(toolset, key, target), text, options
        if same not in self._outcomes:
            self._outcomes[same] = self._outcome(toolset, key, target, text, options)
        return self._outcomes[same]

    def _outcome(self, toolset, key, target, text, options):
        to_data = import_module(f"{self.python.__name__}._runtime.core.model").to_data
        tool = self.tool(toolset, key)
        try:
            args = tool.parse(
                text,
                target and getattr(self.python.targets, target),
                **json.loads(options),
            )
        except self.python.InvalidArguments as error:
            return {
                "faults": [
                    [list(f.path), f.message, f.suggestion] for f in error.faults
                ]
            }
        decoded = tool.dump(args)
        # Beside an undeclared key "ref", pydantic cannot tell if "$ref" was given as its default.
        extra = getattr(args, "model_extra", None)
        if extra and extra.keys() & type(args).model_fields.keys():
            on = target and getattr(self.python.targets, target)
            repair = json.loads(options).get("repair", False)
            decoded = tool._compiled.check(text, on, {}, repair, True).data
        return {"decoded": decoded, "parsed": to_data(args, defaults=True)}


def _agree(python, typescript, same_faults, options):
    if "faults" in python:
        return "faults" in typescript and (not same_faults or python == typescript)
    if "faults" in typescript:
        # Repair leaves such an integer in its quotes, and the fault is then one of type.
        told = options.get("repair") or "exactly" in typescript["faults"][0][1]
        return _is_too_exact(python) and told
    return same_json(python, typescript) or canonical(python) == canonical(typescript)


def _is_too_exact(value):
    """Whether it holds an integer that JavaScript would round."""
    if isinstance(value, (dict, list)):
        return any(
            map(_is_too_exact, value.values() if isinstance(value, dict) else value)
        )
    return type(value) is int and Decimal(repr(float(value))) != value


def on_targets(both, toolset, key, calls, targets, **options):
    """Each call as it stands and, if it is valid, as each target's model would write it."""
    tool = both.tool(toolset, key)
    for call in calls:
        text = json.dumps(call)
        yield toolset, key, None, text, options
        by_plan = {}
        for target in targets:
            yield toolset, key, target, text, options
            plan = both.plan(toolset, key, target)
            if plan not in by_plan:
                by_plan[plan] = text
                with suppress(ValueError):
                    on = getattr(both.python.targets, target)
                    by_plan[plan] = json.dumps(tool.encode(call, on))
            yield toolset, key, target, by_plan[plan], options
