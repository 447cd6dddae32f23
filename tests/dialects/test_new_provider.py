"""One record is enough: the example of architecture.md, added to a copy of the compiler."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from tests.support.pages import blocks
from tests.support.projects import REPOSITORY


def test_the_record_of_the_manual_makes_a_target(project):
    (record,) = (b for b in blocks(REPOSITORY / "docs/architecture.md") if b.tested_by)
    for folder in ("codegen", "templates"):
        shutil.copytree(REPOSITORY / folder, project.root / folder)
    shutil.copy(
        Path(__file__).with_name("specs") / "shapes.yaml", project.root / "specs"
    )
    source = project.read("codegen/toolbake/lower/dialects.py")
    project.write(
        "codegen/toolbake/lower/dialects.py",
        source.replace("DIALECTS = {", f"{record.text}DIALECTS = {{"),
    )
    project.configure(["acme"])
    subprocess.run(
        [
            sys.executable,
            "-c",
            "from toolbake.cli import main; exit(main(['generate']))",
        ],
        check=True,
        env={**os.environ, "PYTHONPATH": "codegen"},
    )
    sent = json.loads(project.read("generated/schemas/acme/shapes.json"))
    fields = sent[2]["function"]["parameters"]["properties"]
    assert (fields["map"]["type"], fields["any"]["type"]) == ("array", "string")
