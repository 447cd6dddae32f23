"""`import --update` and `--check`: the source changes, and the user has edited the spec."""

import copy
import json
import shutil

import pytest
import yaml

from tests.support.projects import Project

TEXT = {"type": "string"}
OWNER = {"type": "object", "properties": {"login": TEXT, "email": TEXT}}


def tool(description, *required, **fields):
    schema = {"type": "object", "required": list(required), "properties": fields}
    hints = {"readOnlyHint": True}
    return {"description": description, "annotations": hints, "inputSchema": schema}


TOOLS = {
    "find": tool("Find orders.", "text", text=TEXT, state={"enum": ["open", "paid"]}),
    "assign": tool("Assign an order.", "owner", owner=OWNER, note=TEXT),
    "ping": tool("Ping."),
}


class Shop:
    """A project with one imported spec. Change `source`, then call `update` or `check`."""

    def __init__(self, project, *flags, source=TOOLS):
        self.project, self.source = project, json.loads(json.dumps(source))
        project.configure(["openai"])
        done = self.run("shop.json", *flags)
        assert done.code == 0, done.err

    def run(self, *words):
        listed = [{"name": name, **each} for name, each in self.source.items()]
        self.project.write("shop.json", json.dumps(listed))
        return self.project.run("import", *words)

    def update(self, code=0):
        done = self.run("--update", "shop")
        assert done.code == code, done.err
        assert self.check().code == ("CONFLICT" in self.text)
        return done

    def check(self):
        before = self.project.files("specs")
        done = self.run("--check")
        assert self.project.files("specs") == before
        return done

    def edit(self, old, new):
        assert old in self.text
        self.project.write("specs/shop.yaml", self.text.replace(old, new))

    def fields(self, name):
        return self.source[name]["inputSchema"]["properties"]

    @property
    def text(self):
        return self.project.read("specs/shop.yaml")

    @property
    def spec(self):
        return yaml.load(self.text, yaml.CSafeLoader)

    def schema(self, name):
        return self.spec["tools"][name]["parameters"]


@pytest.fixture
def shop(project):
    return Shop(project)


def test_an_unchanged_source_changes_nothing(shop):
    shop.edit("Find orders.", "Look.   # mine")
    before = shop.project.files("specs")
    assert "has not changed" in shop.update().out
    assert shop.project.files("specs") == before


def test_check_says_how_the_source_changed(shop):
    shop.source["find"]["description"] = "Search."
    shop.fields("find")["state"]["enum"] = ["open", "void"]
    shop.source["refund"] = shop.source.pop("ping")
    done = shop.check()
    assert done.code == 1 and "toolbake import --update shop" in done.err
    assert set(done.out.splitlines()[1:]) == {
        '  changed tools.find.description: "Find orders." to "Search."',
        '  changed tools.find.parameters.properties.state.enum: gains "void" and loses "paid"',
        "  added tools.refund (read)",
        "  removed tools.ping",
    }


def test_only_the_lines_that_the_source_changed_are_touched(shop):
    shop.edit(
        "  find:\n",
        "  # Support uses this most.\n\n  'find':  # ours\n    timeout:   5\n",
    )
    shop.edit("Assign an order.", '"Give it to 天 😀."')
    shop.edit("text: {type: string}", "text: {type: string, maxLength: 9}  # short")
    before = shop.text
    shop.source["find"]["description"] = "Search."
    shop.fields("find")["text"]["minLength"] = 1
    shop.fields("assign")["urgent"] = {"type": "boolean"}
    shop.update()
    assert shop.text == (
        before.replace("Find orders.", "Search.")
        .replace("maxLength: 9}", "minLength: 1, maxLength: 9}")
        .replace(
            "note: {type: string}\n",
            "note: {type: string}\n        urgent: {type: boolean}\n",
        )
    )


def test_an_unedited_spec_becomes_what_a_new_import_gives(shop, tmp_path):
    shop.source = {"first": tool("New.\n\nTwo lines."), **shop.source}
    del shop.source["assign"], shop.fields("find")["text"]
    shop.source["find"]["inputSchema"]["required"] = []
    shop.update()
    assert shop.text == Shop(Project(tmp_path / "new"), source=shop.source).text


def test_what_the_user_removed_stays_removed(shop):
    shop.edit(shop.text[shop.text.index("  ping:") :], "")
    shop.edit("        note: {type: string}\n", "")
    shop.edit("[open, paid]", "[open]")
    shop.source["ping"]["description"] = "Pong."
    shop.fields("assign")["note"]["maxLength"] = 5
    shop.fields("find")["state"]["enum"].append("void")
    shop.update()
    assert list(shop.spec["tools"]) == ["find", "assign"]
    assert list(shop.schema("assign")["properties"]) == ["owner"]
    assert shop.schema("find")["properties"]["state"]["enum"] == ["open", "void"]


def test_comments_outlive_what_the_source_removes(shop):
    shop.edit(
        "    description: Ping.\n", "    # Ask Ops.\n    description: Ping.  # cheap\n"
    )
    del shop.source["ping"]
    shop.update()
    assert "ping" not in shop.spec["tools"]
    assert shop.text.endswith("  # Ask Ops.\n  # cheap\n")


def conflicting(shop):
    shop.edit("Find orders.", "Mine.")
    shop.source["find"]["description"] = "Theirs."
    shop.source["ping"]["description"] = "Pong."
    return shop.update(code=1)


def test_a_conflict_is_named_by_line_and_loses_nothing(shop):
    done = conflicting(shop)
    line = shop.text.splitlines().index("    description: Mine.") + 1
    assert (
        f"specs/shop.yaml:{line}:5: error[import-conflict]: tools.find.description"
        in done.err
    )
    assert "#| description: Theirs." in shop.text
    assert shop.spec["tools"]["ping"]["description"] == "Pong."
    before = shop.project.files("specs")
    assert f"shop.yaml:{line}:5" in shop.update(code=1).err
    assert shop.project.files("specs") == before
    shop.source["find"]["description"] = "Later."
    shop.update(code=1)
    assert shop.text.count("CONFLICT") == 1 and "#| description: Later." in shop.text


def test_deleting_the_comment_keeps_the_users_value(shop):
    conflicting(shop)
    shop.edit(
        shop.text[
            shop.text.index("    # CONF") : shop.text.index("    description: Mine")
        ],
        "",
    )
    assert shop.check().code == 0
    shop.source["ping"]["description"] = "Again."
    shop.update()
    assert shop.spec["tools"]["find"]["description"] == "Mine."


def test_taking_the_sources_value_clears_the_comment(shop):
    conflicting(shop)
    shop.edit("Mine.", "Theirs.")
    shop.update()
    assert "#|" not in shop.text


def test_an_edited_tool_that_the_source_removed_is_kept(shop):
    shop.edit("Ping.", "Mine.")
    del shop.source["ping"]
    assert "the source removed it" in shop.update(code=1).err
    assert shop.spec["tools"]["ping"]["description"] == "Mine."


def test_a_removed_property_that_becomes_required_is_a_conflict(shop):
    shop.edit("        note: {type: string}\n", "")
    shop.source["assign"]["inputSchema"]["required"].append("note")
    assert 'requires "note", which you removed' in shop.update(code=1).err
    assert shop.schema("assign")["required"] == ["owner"]
    shop.update(code=1)


def test_an_edit_that_no_longer_compiles_is_named(shop):
    shop.edit(
        "    description: Find", "    examples: [{text: a}]\n    description: Find"
    )
    shop.fields("find")["text"]["minLength"] = 2
    assert "error[bad-example]" in shop.update(code=1).err
    assert shop.schema("find")["properties"]["text"]["minLength"] == 2


def test_an_inline_type_stays_inline_when_the_source_repeats_it(shop):
    shop.edit("login: {type: string}", "login: {type: string, description: Mine}")
    shop.source["notify"] = tool("Notify.", owner=OWNER)
    assert shop.check().out.splitlines()[1:] == [
        "  added tools.notify (read)",
        "  added $defs.Owner",
    ]
    shop.update()
    assert "Mine" in str(shop.schema("assign")) and shop.spec["$defs"] == {
        "Owner": OWNER
    }


@pytest.fixture
def sharing(project):
    return Shop(project, source={**TOOLS, "notify": tool("Notify.", owner=OWNER)})


def test_a_named_type_stays_named_when_one_use_is_left(sharing):
    sharing.edit("login: {type: string}", "login: {type: string, description: Mine}")
    del sharing.source["notify"]
    sharing.fields("assign")["owner"]["properties"]["age"] = {"type": "integer"}
    sharing.update()
    assert sharing.schema("assign")["properties"]["owner"] == {"$ref": "#/$defs/Owner"}
    fields = sharing.spec["$defs"]["Owner"]["properties"]
    assert fields["login"]["description"] == "Mine" and "age" in fields


def test_a_new_type_does_not_take_an_old_ones_name(sharing):
    other = {"type": "object", "properties": {"a": TEXT, "b": TEXT}}
    sharing.source = {
        "x": tool("X.", owner=other),
        "y": tool("Y.", owner=other),
        **sharing.source,
    }
    sharing.update()
    assert sharing.spec["$defs"] == {"Owner": OWNER, "Owner2": other}


@pytest.mark.parametrize("sign", ["", "\n    aliases: [assign]"])
def test_renamed_tools_and_types_still_get_changes(sharing, sign):
    sharing.edit("Owner", "Person")
    sharing.edit("  assign:", f"  give:{sign}")
    sharing.source["assign"]["title"] = "Assign"
    for name in "assign", "notify":
        sharing.fields(name)["owner"]["required"] = ["login"]
    sharing.update()
    assert list(sharing.spec["tools"]) == ["find", "give", "ping", "notify"]
    assert sharing.spec["tools"]["give"]["title"] == "Assign"
    assert sharing.spec["$defs"] == {"Person": {**OWNER, "required": ["login"]}}


@pytest.mark.parametrize("user", ["this spec", "another spec", None])
def test_a_removed_type_stays_while_it_is_used(sharing, user):
    own = "  mine:\n    returns: {$ref: '%s#/$defs/Owner'}\n"
    if user == "this spec":
        sharing.edit("  ping:\n", own % "" + "  ping:\n")
    elif user:
        sharing.project.write("specs/other.yaml", "tools:\n" + own % "shop.yaml")
    del sharing.source["assign"], sharing.source["notify"]
    sharing.update()
    assert sharing.spec.get("$defs") == (user and {"Owner": OWNER})


def test_a_type_that_the_user_removed_returns_when_it_is_needed(sharing):
    spec = sharing.spec
    del spec["$defs"], spec["tools"]["assign"], spec["tools"]["notify"]
    sharing.project.write("specs/shop.yaml", yaml.safe_dump(spec))
    sharing.fields("ping")["owner"] = copy.deepcopy(OWNER)
    sharing.update()
    assert sharing.spec["$defs"] == {"Owner": OWNER}


def test_a_value_that_an_anchor_shares_is_not_changed_for_both(shop):
    shop.edit("text: {type: string}", "text: &t {type: string}")
    shop.edit("note: {type: string}", "note: *t")
    shop.edit("  ping:\n", "  ping:\n    <<: {timeout: 3}\n")
    shop.fields("find")["text"]["minLength"] = 1
    shop.source["ping"]["description"] = "Pong."
    assert "YAML anchor" in shop.update(code=1).err
    assert shop.schema("assign")["properties"]["note"] == TEXT
    assert shop.spec["tools"]["ping"]["description"] == "Pong."


def test_a_tool_that_the_source_breaks_keeps_its_last_version(shop):
    before = shop.text
    shop.fields("find")["text"] = 7
    assert shop.check().code == 1
    assert 'left out tool "find"' in shop.update(code=1).err
    assert shop.text == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_file_is_saved_as_it_was(shop, encoding):
    def saved(text):
        return text.replace("\n", "\r\n").encode(encoding)

    before = "# 天\n" + shop.text
    path = shop.project.write("specs/shop.yaml", saved(before))
    shop.source["ping"]["description"] = "Pong."
    assert shop.run("--update").code == 0
    assert path.read_bytes() == saved(before.replace("Ping.", "Pong."))


def test_a_comment_after_an_anchored_block_of_text_is_kept(shop):
    shop.edit("description: Ping.", "description: &text |-  # mine\n      Ping.")
    shop.source["ping"]["description"] = "Pong."
    shop.update()
    assert "Pong." in shop.text and "# mine" in shop.text


def test_an_alias_may_be_a_key(shop):
    shop.edit("description: Find", "&about description: Find")
    shop.edit("description: Ping.", "*about : Ping.")
    shop.source["ping"]["description"] = "Pong."
    shop.update()
    assert shop.spec["tools"]["ping"]["description"] == "Pong."


def test_the_recorded_choice_is_used_and_can_be_edited(project):
    shop = Shop(project, "--tool", "f*", "--tool", "ping")
    assert shop.spec["source"] == {"file": "shop.json", "tools": ["f*", "ping"]}
    shop.source["assign"]["description"] = "Not chosen."
    assert shop.check().code == 0
    del shop.source["ping"]
    shop.edit("[f*, ping]", "[f*, ping, assign]")
    shop.update()
    assert list(shop.spec["tools"]) == ["find", "assign"]


def test_the_recorded_slimming_is_used_again(project):
    shop = Shop(project, "--max-depth", "1", "--max-description", "0", "--no-returns")
    options = {"max_depth": 1, "max_description": 0, "returns": False}
    assert shop.spec["source"] == {"file": "shop.json", **options}
    assert "properties" not in shop.schema("assign")["properties"]["owner"]
    shop.source["ping"]["outputSchema"] = OWNER
    shop.fields("assign")["owner"]["properties"]["login"]["minLength"] = 1
    assert shop.check().code == 0


def test_it_works_in_a_clone_and_from_a_subfolder(shop, tmp_path):
    clone = tmp_path / "elsewhere"
    shutil.copytree(shop.project.root / "specs", clone / "specs")
    shutil.copy(shop.project.root / "pyproject.toml", clone)
    (clone / "shop.json").write_text(json.dumps({"name": "ping", **tool("Pong.")}))
    assert Project(clone / "docs").run("import", "--update").code == 0
    assert "Pong." in (clone / "specs/shop.yaml").read_text()


@pytest.mark.parametrize(
    "file, content, words",
    [
        ("specs/shop.imported", None, "this file is missing"),
        ("specs/shop.imported", "<<<<<<< HEAD", "restore it"),
        ("specs/shop.imported", '{"version": 2}', "upgrade toolbake"),
        ("specs/shop.yaml", "tools: {}", "has no `source`"),
        ("specs/shop.yaml", "source: {file: gone.json}", "shop.yaml:1:16"),
        ("specs/shop.yaml", "source: {file: shop.json, tool: [a]}", 'mean "tools"'),
        ("specs/shop.yaml", "source: {file: shop.json, tools: a}", "must be a list"),
        ("specs/shop.yaml", "source: {file: shop.json, tags: [a]}", "only for OpenAPI"),
        ("specs/shop.yaml", "source: {file: shop.json, tools: [x]}", "gives no tool"),
        ("specs/shop.yaml", "source: 3", "exactly one of"),
        ("specs/shop.yaml", "source: [", "error[syntax]"),
    ],
)
def test_a_record_that_cannot_be_used_is_explained(shop, file, content, words):
    (shop.project.root / file).unlink()
    if content:
        shop.project.write(file, content)
    before = shop.project.files("specs")
    done = shop.run("--update", "shop")
    assert done.code == 1 and words in done.err
    assert shop.project.files("specs") == before


def test_wrong_usage(shop):
    for words in [], ["--update", "--check"], ["--update", "--tool", "a"]:
        assert shop.run(*words).code == 2
    assert 'did you mean "shop"' in shop.run("--check", "shops").err


def test_the_import_prints_its_cost(project):
    project.write("t.json", json.dumps({"name": "find", **TOOLS["find"]}))
    project.configure(["openai", "gemini"])
    cost = project.run("import", "t.json").out.splitlines()[0]
    table = project.run("generate").out.splitlines()
    tokens = {row.split()[0]: row.split()[-1] for row in table if "/0 ~" in row}
    assert (
        cost == f"Cost: about {tokens['openai'][1:]} tokens in each request to openai."
    )


def test_a_new_operation_id_undoes_no_curation(project):
    def publish(version, summary="Old."):
        paths = {
            f"/{name}": {"get": {"operationId": name + version, "summary": summary}}
            for name in ("edited", "removed", "renamed", "untouched")
        }
        project.write("api.json", json.dumps({"openapi": "3.1.0", "paths": paths}))

    project.configure(["openai"])
    publish("1")
    assert project.run("import", "api.json").code == 0
    spec = yaml.safe_load(project.read("specs/api.yaml"))
    spec["tools"]["edited1"]["keep"] = ["id"]
    spec["tools"]["mine"] = spec["tools"].pop("renamed1")
    del spec["tools"]["removed1"]
    project.write("specs/api.yaml", yaml.safe_dump(spec))
    for version, summary in ("2", "New."), ("2", "Newer."), ("3", "Newest."):
        publish(version, summary)
        done = project.run("import", "--update")
        assert done.code == 0, done.err
        tools = yaml.safe_load(project.read("specs/api.yaml"))["tools"]
        assert tools.keys() == {"edited1", "mine", f"untouched{version}"}
        assert tools["edited1"]["keep"] == ["id"]
        assert {tool["description"] for tool in tools.values()} == {summary}
