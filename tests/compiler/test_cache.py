"""The build cache saves work, and never gives a stale answer."""

import os
import pickle
import shutil

import pytest

from toolbake import cache
from toolbake.cli.import_.trial_build import TrialBuild
from toolbake.config import load_config
from toolbake.pipeline import handover, memo, unit
from toolbake.pipeline.unit import Compiler

COMMON = "$defs: {Name: {type: string, maxLength: 10}}\n"
USES = "tools: {greet: {parameters: {properties: {a: {$ref: 'common.yaml#/$defs/Name'}}}}}\n"
ALONE = "tools: {a.b: {parameters: {properties: {a: {type: string, default: 1}}}}}\n"


@pytest.fixture
def compiled(project, monkeypatch):
    """Generate, and give the files that had to be compiled for it."""
    seen, original = [], Compiler.unit
    monkeypatch.setattr(
        Compiler,
        "unit",
        lambda self, path, *rest: seen.append(path) or original(self, path, *rest),
    )

    def generate():
        seen.clear()
        done = project.run("generate")
        assert done.code == 0, done.err
        assert "warning[bad-default]" in done.err
        return sorted({path.removesuffix(".yaml") for path in seen if path})

    project.configure(["openai"])
    project.write_specs({"common": COMMON, "uses": USES, "alone": ALONE})
    assert generate() == ALL
    return generate


ALL = ["alone", "common", "uses"]


def test_nothing_changed_compiles_nothing(compiled, project):
    assert compiled() == []
    assert project.read(".toolbake_cache/.gitignore") == "*\n"


def test_a_shared_type_rebuilds_its_users_though_size_and_time_are_the_same(
    compiled, project
):
    path = project.root / "specs/common.yaml"
    stat = path.stat()
    path.write_text(COMMON.replace("10", "20"))
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert compiled() == ["common", "uses"]
    assert '"maxLength": 20' in project.read("generated/schemas/openai/uses.json")


def test_a_removed_shared_file_is_an_error(compiled, project):
    (project.root / "specs/common.yaml").unlink()
    assert "error[unresolved-reference]" in project.run("generate").err


def test_config_and_the_provider_file_rebuild_all(compiled, project):
    project.write("pyproject.toml", '[tool.toolbake]\nproviders = "p.json"\n')
    for model in ("one", "two"):
        project.write("p.json", f'{{"providers": {{"a": {{"model": "{model}"}}}}}}')
        assert compiled() == ALL
        assert f'model="{model}"' in project.read("generated/targets.py")


def test_a_template_rebuilds_all(compiled, tmp_path, monkeypatch):
    copy = shutil.copytree(cache.TEMPLATES, tmp_path / "templates")
    monkeypatch.setattr(cache, "TEMPLATES", copy)
    assert compiled() == []
    (copy / "header.jinja").write_text("# changed\n")
    assert compiled() == ALL


def test_a_dependencys_version_rebuilds_all(compiled, tmp_path, monkeypatch):
    (tmp_path / "site/black-99.0.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert compiled() == ALL


@pytest.mark.parametrize(
    ("name", "again"), [("uses.py", ["uses"]), ("_runtime/toolbox/toolbox.py", [])]
)
def test_an_edited_output_is_mended(compiled, project, name, again):
    before = project.files()
    project.write(f"generated/{name}", "edited")
    assert compiled() == again
    assert project.files() == before


@pytest.mark.parametrize("damage", [b"", b"junk", b"0\n[]"])
def test_a_damaged_cache_only_costs_time(compiled, project, damage):
    for name in ("stamp", "units"):
        project.write(f".toolbake_cache/{name}", damage)
    assert compiled() == ALL


def test_a_tool_of_another_file_can_contest_a_wire_name(compiled, project):
    before = project.files()
    assert '"a_b"' in project.read("generated/schemas/openai/alone.json")
    project.write_specs({"other": "tools: {a_b: {}}"})
    assert compiled() == ["alone", "other"]
    assert '"a_b"' not in project.read("generated/schemas/openai/alone.json")
    (project.root / "specs/other.yaml").unlink()
    assert compiled() == ["alone"]
    assert project.files() == before


LARGE = """\
description: The desk.
defaults: {after: [nothing]}
$defs:
  Note: {type: object, properties: {text: {type: string, pattern: "^a", description: Text.}}}
tools:
  first:
    description: The first.
    parameters: {properties: {note: {$ref: "#/$defs/Note"}, n: {type: integer, description: A count.}}}
  a.b:
    parameters: {properties: {tags: {type: object, additionalProperties: {type: string}}}}
    returns: {$ref: "#/$defs/Note"}
  last:
    parameters: {properties: {q: {description: Query., type: string, default: 1, maxLength: 5, errorMessage: Short.}}}
"""
MANY = "".join(f"  t{number}: {{}}\n" for number in range(19))


@pytest.fixture
def large(project, monkeypatch):
    """A spec whose tools are cached one by one. Gives the tools that a build works on."""
    seen, tool_text = [], unit.tool_text
    monkeypatch.setattr(memo, "LARGE_SPEC", 0)
    monkeypatch.setattr(
        unit,
        "tool_text",
        lambda toolset, tool, on: seen.append(tool.key) or tool_text(toolset, tool, on),
    )
    more = '[tool.toolbake.tool_diagnostics]\nlast = {constraint-moved = "warning"}'
    project.configure(["gemini", "anthropic_strict", "mcp"], more)
    project.write_specs({"s": LARGE})
    assert project.run("generate").code == 0
    seen.clear()
    return seen


def assert_same_as_a_clean_build(project, done):
    files = project.files()
    for folder in ("generated", ".toolbake_cache"):
        shutil.rmtree(project.root / folder)
    clean = project.run("generate")
    assert (done.code, done.err) == (0, clean.err)
    assert done.out.splitlines()[1:] == clean.out.splitlines()[1:]
    assert files == project.files()


# `last` is always worked on: it has a warning, whose line may have moved.
@pytest.mark.parametrize(
    ("old", "new", "again"),
    [
        ("The first.", "|\n      Two\n      lines.", ["first"]),
        ("A count.", "How many.", ["first"]),
        ("Text.", "Words.", ["first", "a.b"]),
        ("The desk.", "The shop.", []),
        ("The first.", "The first.\n    effect: read", ["first"]),
        ("Short.", "Brief.", []),
        ("  last:", "  a_b: {}\n  last:", ["a.b", "a_b"]),
        ("  a.b:", f"{MANY}  a.b:", [*(f"t{n}" for n in range(19)), "a.b"]),
    ],
    ids=range(8),
)
def test_an_edit_of_a_large_spec_redoes_its_tools_alone(
    large, project, old, new, again
):
    project.write_specs({"s": LARGE.replace(old, new)})
    done = project.run("generate")
    assert large == [*again, "last"]
    assert "warning[constraint-moved]" in done.err or "t18" in again
    assert_same_as_a_clean_build(project, done)


@pytest.mark.external
@pytest.mark.parametrize("at", [0, 33, 100, -1])
def test_a_damaged_memo_only_costs_time(large, project, at):
    path = project.root / ".toolbake_cache/s.memo"
    data = bytearray(path.read_bytes())
    data[at] ^= 1
    path.write_bytes(data)
    project.write_specs({"s": f"# A comment.\n{LARGE}"})
    assert_same_as_a_clean_build(project, project.run("generate"))


@pytest.mark.external
def test_the_memo_does_not_grow_with_edits(large, project):
    path = project.root / ".toolbake_cache/s.memo"
    size = path.stat().st_size
    for number in range(4):
        project.write_specs({"s": LARGE.replace("Text.", f"Text{number}")})
        project.run("generate")
    assert path.stat().st_size < 1.6 * size


HANDED = """
closed: true
$defs:
  Pick: {oneOf: [{const: 1}, {type: array, prefixItems: [{}]}], not: {enum: [[2]]}}
tools:
  a.b:
    timeout: 5
    http: {method: GET, path: "/{id}"}
    parameters:
      required: [id]
      properties:
        id: {type: string, enumFrom: ids}
        user: {type: string, valueFrom: user}
        limit: {type: string, default: 1}
  pick:
    mcp: pick
    parameters: {properties: {one: {$ref: "#/$defs/Pick"}}}
    returns: {$ref: "#/$defs/Pick"}
"""


@pytest.fixture
def handed_over(project, monkeypatch):
    """A spec that `import` has just compiled. Gives the specs that a build then reads."""
    seen, load = [], unit.load_toolset
    monkeypatch.setattr(memo, "LARGE_SPEC", 0)
    monkeypatch.setattr(unit, "load_toolset", lambda *a: seen.append(a[1]) or load(*a))
    monkeypatch.chdir(project.root)
    project.configure(["gemini", "anthropic_strict", "mcp"])
    project.write_specs({"s": HANDED})
    trial = TrialBuild(load_config(), "s.yaml")
    trial.check(HANDED)
    trial.hand_over()
    return seen


def test_the_build_after_an_import_does_not_read_the_spec_again(handed_over, project):
    done = project.run("generate")
    assert handed_over == []
    assert "warning[bad-default]" in done.err
    assert not list(project.root.glob(".toolbake_cache/*.handover"))
    assert_same_as_a_clean_build(project, done)


@pytest.mark.parametrize(
    ("file", "change"),
    [
        ("specs/s.yaml", lambda data: data.replace(b"timeout: 5", b"timeout: 6")),
        ("pyproject.toml", lambda data: data.replace(b'"mcp"', b'"xai"')),
        (".toolbake_cache/s.handover", lambda data: data.replace(b"limit", b"limpt")),
    ],
    ids=["spec", "config", "damage"],
)
def test_what_an_import_left_is_not_used_after_a_change(
    handed_over, project, file, change
):
    project.write(file, change((project.root / file).read_bytes()))
    assert project.run("generate").code == 0
    assert handed_over == ["s.yaml"]


def test_a_name_that_another_file_contests_is_not_taken_from_an_import(
    handed_over, project
):
    project.write_specs({"t": "tools: {a_b: {}}"})
    assert_same_as_a_clean_build(project, project.run("generate"))


def test_what_an_import_left_can_run_no_code(handed_over, project):
    class Command:
        def __reduce__(self):
            return os.mkdir, ("made",)

    data = pickle.dumps(Command())
    seal = handover._seal(load_config(), "s.yaml", HANDED.encode(), data)
    project.write(".toolbake_cache/s.handover", seal + data)
    assert project.run("generate").code == 0
    assert handed_over == ["s.yaml"]
    assert not (project.root / "made").exists()
