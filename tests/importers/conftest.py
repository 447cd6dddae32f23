import importlib
import json
import sys
from dataclasses import dataclass

import jsonschema_rs
import pytest
import yaml


@dataclass
class Imported:
    code: int
    err: str
    text: str

    @property
    def spec(self):
        return yaml.load(self.text, yaml.CSafeLoader)

    @property
    def tools(self):
        return self.spec["tools"]

    def accepts(self, tool, value, side="parameters"):
        """jsonschema-rs's verdict on `value`, by the spec that was written."""
        schema = {**self.tools[tool][side], "$defs": self.spec.get("$defs", {})}
        return jsonschema_rs.is_valid(schema, value, validate_formats=True)


@pytest.fixture
def importing(project, monkeypatch):
    """Run `toolbake import` on a source, or on data that is first written to a file."""
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(source, *flags):
        if not isinstance(source, str):
            project.write("source.json", json.dumps(source, indent=1))
            source = "source.json"
        spec = project.root / "specs/got.yaml"
        spec.unlink(missing_ok=True)
        done = project.run("import", source, "--name", "got", *flags)
        return Imported(
            done.code, done.err, spec.read_text("utf-8") if spec.exists() else ""
        )

    return run


@pytest.fixture
def importing_python(project, importing):
    """Import NAME from a module of this text, which is forgotten afterwards."""

    def run(text, name):
        sys.modules.pop("users_tools", None)
        project.write("users_tools.py", text)
        importlib.invalidate_caches()
        return importing(f"users_tools:{name}")

    yield run
    sys.modules.pop("users_tools", None)
