"""An update loses no edit, whenever it is saved and whatever the source does in between."""

import copy
import json

import pytest
import yaml

from tests.importers.test_update import OWNER, TOOLS, Shop, tool
from toolbake.cli.import_ import first_import, update
from toolbake.importers.update.merge import without_comments

SHARING = {**TOOLS, "notify": tool("Notify.", owner=OWNER)}


@pytest.fixture
def shop(project):
    return Shop(project, source=SHARING)


def meanwhile(monkeypatch, module, name, action):
    """Do `action` each time that the command has called one of its steps."""
    step = getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a: (step(*a), action())[0])


def test_an_edit_saved_while_the_source_is_read_is_merged(shop, monkeypatch):
    shop.source["ping"]["description"] = "Pong."
    meanwhile(monkeypatch, update, "read_source", lambda: shop.edit("Find ", "Seek "))
    assert shop.run("--update").code == 0
    assert "Seek orders." in shop.text and "Pong." in shop.text


def test_an_edit_saved_during_the_merge_stops_the_update(shop, monkeypatch):
    shop.source["ping"]["description"] = "Pong."
    with monkeypatch.context() as patch:
        meanwhile(patch, update, "merge_into", lambda: shop.edit("Find ", "Seek "))
        done = shop.run("--update")
    assert done.code == 1 and "update again" in done.err and "Pong." not in shop.text
    shop.update()
    assert "Seek orders." in shop.text and "Pong." in shop.text


def test_a_first_import_replaces_no_spec_that_is_saved_meanwhile(shop, monkeypatch):
    def save():
        shop.project.write("specs/new.yaml", "tools: {}")

    meanwhile(monkeypatch, first_import, "write_spec", save)
    assert "import-spec-exists" in shop.run("shop.json", "--name", "new").err
    assert shop.project.read("specs/new.yaml") == "tools: {}"


def remove(data, path):
    *steps, last = path.split()
    for step in steps:
        data = data[step]
    data.remove(last) if isinstance(data, list) else data.pop(last)


def away_and_back(shop, *paths, code=0):
    """Two updates while the source lacks these, and two once it has them again."""
    whole = copy.deepcopy(shop.source)
    for path in paths:
        remove(shop.source, path)
    said = shop.update(code).err
    shop.update(code)
    shop.project.write("specs/shop.yaml", without_comments(shop.text)[0])
    shop.source["other"] = tool("Other.")
    shop.update()
    for shop.source in {**whole, "third": tool("Third.")}, whole:
        shop.update()
    return said


@pytest.mark.parametrize(
    "ours, theirs, code",
    [
        ("tools ping", "ping", 0),
        ("tools assign parameters properties note", "assign inputSchema properties note", 0),
        ("tools assign parameters properties note", "assign", 1),
        ("tools find parameters properties state", "find inputSchema properties", 0),
        ("tools find parameters properties state enum paid", "find inputSchema properties state enum paid", 0),
        ("tools find parameters required", "find inputSchema required", 0),
        ("tools find description", "find description", 0),
    ],
)  # fmt: skip
def test_a_removal_outlasts_the_sources_gap(shop, ours, theirs, code):
    remove(spec := shop.spec, ours)
    shop.project.write("specs/shop.yaml", yaml.safe_dump(spec))
    away_and_back(shop, theirs, code=code)
    assert shop.spec == spec
    assert json.loads(shop.project.read("specs/shop.imported"))["dropped"] == []


def test_a_removal_from_a_renamed_type_outlasts_the_gap(shop):
    shop.edit("Owner", "Person")
    shop.edit("      email: {type: string}\n", "")
    spec, field = shop.spec, "inputSchema properties owner properties email"
    away_and_back(shop, f"assign {field}", f"notify {field}")
    assert shop.spec == spec


@pytest.mark.parametrize(
    "old, new, gone",
    [("  find:", "  seek:", ["find"]), ("Owner", "Person", ["assign", "notify"])],
)
def test_a_rename_outlasts_the_sources_gap(shop, old, new, gone):
    shop.edit(old, new)
    spec = shop.spec
    assert "you renamed this" in away_and_back(shop, *gone, code=1)
    assert shop.spec == spec


def test_a_new_tool_is_not_merged_into_one_that_was_renamed_to_its_name(shop):
    shop.edit("  find:", "  seek:")
    shop.source["seek"] = tool("Move the tape.")
    text, done = shop.text, shop.run("--update")
    assert done.code == 1 and 'you renamed "find" to "seek"' in done.err
    assert shop.text == text
    shop.edit("  seek:", "  look:")
    shop.update()
    tools = shop.spec["tools"]
    assert tools["seek"]["description"] == "Move the tape." and "find" not in tools
    assert tools["look"]["description"] == "Find orders."


def test_a_kept_tool_follows_the_source_again_when_it_is_back(shop):
    shop.edit("  find:", "  seek:\n    approval: true")
    find = shop.source.pop("find")
    shop.update(code=1)
    shop.source["find"] = {**find, "description": "Search."}
    shop.update()
    assert "find" not in shop.spec["tools"]
    assert {"approval": True, "description": "Search."}.items() <= shop.spec["tools"][
        "seek"
    ].items()


def test_what_the_user_puts_back_by_hand_stays(shop):
    before = shop.text
    shop.edit("        note: {type: string}\n", "")
    del shop.fields("assign")["note"]
    shop.update()
    shop.project.write("specs/shop.yaml", before)
    shop.source["ping"]["description"] = "Pong."
    shop.update()
    assert shop.text == before.replace("Ping.", "Pong.")


def test_a_removed_operation_that_is_back_under_another_id_stays_removed(project):
    def publish(**names):
        paths = {f"/{k}": {"get": {"operationId": v}} for k, v in names.items()}
        project.write("api.json", json.dumps({"openapi": "3.1.0", "paths": paths}))

    publish(a="a", b="b")
    project.run("import", "api.json")
    text = project.read("specs/api.yaml").partition("  b:\n")[0]
    project.write("specs/api.yaml", text)
    for names in {}, {"b": "b2"}, {}, {"b": "b3"}:
        publish(a="a", **names)
        assert project.run("import", "--update").code == 0
        assert project.read("specs/api.yaml") == text


def test_a_base_with_no_record_of_what_was_dropped_still_opens(project):
    """As earlier releases wrote it, in the middle of a conflict."""
    shop = Shop(project, source={"a": tool("A.")})
    shop.edit(
        "tools:\n", "tools:\n  # CONFLICT at tools.b\n  b: {description: Mine.}\n"
    )
    project.write(
        "specs/shop.imported",
        """{"about": "Written by `toolbake import`.", "version": 1, "left_out": [],
        "conflicts": [{"path":["tools","b"],"before":{"description":"B."}}],
        "spec": {"defaults": {"repair": true, "check_returns": "warn"}, "tools": {
        "a": {"description":"A.","effect":"read","parameters":{"type":"object"}}}}}""",
    )
    shop.source["a"]["description"] = "New."
    assert "tools.b: you changed this" in shop.update(code=1).err
    assert "New." in shop.text and "Mine." in shop.text
