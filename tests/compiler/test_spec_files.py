"""Which files count as specs, and that their names and numbers are read as written."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from toolbake.documents import read_document
from toolbake.locate import spec_files

SPEC = "tools: {t: {}}"


def test_linked_folders_are_read_once_and_loops_end(project):
    for name in ("specs/a", "specs/own/b", "team/inner/c", "team/d", "compose"):
        project.write(f"{name}.yaml", SPEC)
    links = {
        "specs/first": "../team/inner",
        "specs/team": "../team",
        "specs/team_again": "../team",
        "specs/alias": "own",
        "specs/own/up": "..",
        "specs/root": "..",
        "specs/itself": "itself",
        "team/back": "../specs",
        "team/inner/loop": ".",
    }
    for link, target in links.items():
        (project.root / link).symlink_to(target)
    expected = ["a.yaml", "first/c.yaml", "own/b.yaml", "team/d.yaml"]
    assert spec_files(project.root / "specs") == expected


def test_a_linked_folder_is_built_and_its_loss_is_told(project):
    project.configure(["openai"])
    project.write_specs({"a": "tools: {a: {}}"})
    project.write("team/b.yaml", SPEC)
    (project.root / "specs/team").symlink_to("../team")
    assert project.run("generate").code == 0
    assert "b.py" in project.files()
    (project.root / "team").rename(project.root / "gone")
    assert "specs/team: warning[broken-link]" in project.run("generate").err


def test_file_names_are_utf8_in_any_locale(project):
    project.configure(["openai"])
    project.write_specs({"天气": SPEC})
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [Path(sys.executable).with_name("toolbake"), "generate"]
    subprocess.run(command, cwd=project.root, env=os.environ | ascii_only, check=True)
    assert "天气.py" in project.files()
    assert project.run("check").code == 0


@pytest.mark.parametrize("file", ["s.yaml", "s.json"])
@pytest.mark.parametrize(
    ("text", "written", "warned"),
    [
        ("9007199254740993.0", "9007199254740993", False),
        ("1.8446744073709551615e19", "18446744073709551615", False),
        ("18446744073709551615", "18446744073709551615", False),
        ("1.7976931348623157e308", "1.7976931348623157e+308", False),
        ("0.10", "0.1", False),
        ("2.0", "2.0", False),
        ("0.99999999999999999999", "1.0", True),
        ("1e-400", "0.0", True),
    ],
)
def test_a_number_is_exact_or_its_rounding_is_told(file, text, written, warned):
    warnings = []
    [value] = read_document(f"[{text}]".encode(), file, warnings)
    assert json.dumps(value) == written
    assert [(w.id, w.mark.column) for w in warnings] == [("rounded-number", 2)] * warned


def test_json_positions_count_line_breaks_wherever_they_stand():
    document = read_document(b'{"a"\r\n :\n\n  [1\n,\t2\n],\n\n "b": null}', "s.json")
    marks = (
        *document.key_marks.values(),
        *document.marks.values(),
        *document["a"].marks,
    )
    assert [mark[1:] for mark in marks] == [
        (1, 2),
        (8, 2),
        (4, 3),
        (8, 7),
        (4, 4),
        (5, 3),
    ]
