"""The example handlers for weather, the database and files, through a Toolbox."""

import json

import pytest

from examples.handlers import Database, Files, Weather, create_sample
from generated import Call, Toolbox, database, files, weather


@pytest.fixture
def root(tmp_path):
    folder = tmp_path / "工作 folder"
    folder.mkdir()
    return folder


@pytest.fixture
def call(tmp_path, root):
    tools = Toolbox(
        weather.bind(Weather()),
        database.bind(Database(create_sample(tmp_path / "shop.db"))),
        files.bind(Files(root)),
    )
    return lambda name, /, **arguments: tools.run([Call(name, arguments)])[0]


def test_weather(call):
    assert call("get_weather", city="北京").value.temperature == 21.5
    assert (
        call("get_weather", city="beijing", unit="fahrenheit").value.temperature == 70.7
    )
    assert len(call("get_forecast", city="New York").value.days) == 3
    assert (
        "Beijing"
        in json.loads(call("get_weather", city="Atlantis").content)["suggestion"]
    )
    assert "城市名" in call("get_weather", city="Paris; rm -rf").content
    assert "1 to 7 days" in call("get_forecast", city="Paris", days=8).content


def test_a_user_is_found_by_either_branch_of_the_union(call):
    assert call("query_user", id=2).value.name == "用户二"
    assert call("query_user", email="user1@example.com").value.id == 1
    assert call("query_user", id=1, email="user1@example.com").status == "invalid"
    assert "no such user" in call("query_user", id=3).content


def where(column, op, value):
    return {"column": column, "op": op, "value": value}


def test_filters_nest(call):
    def ids(**arguments):
        return [order.id for order in call("query_order", **arguments).value]

    cheap = {
        "match": "all",
        "filters": [where("user_id", "eq", 1), where("total", "lt", 50)],
    }
    either = {"match": "any", "filters": [cheap, where("item", "eq", "显示器")]}
    assert ids(filter=either) == [3, 2]
    assert ids(filter=where("note", "eq", None)) == [3, 1]
    assert ids(filter=where("item", "eq", "' OR '1'='1")) == []
    assert ids(limit=1) == [3]


def test_an_omitted_note_stays_and_a_null_one_goes(call):
    name = "x'); DROP TABLE users; --"
    assert call("query_user", id=1).value.name == "User One"
    call("update_record", table="users", id=1, values={"name": name})
    user = call("query_user", id=1).value
    assert (user.name, user.note) == (name, "Prefers email.")
    call("update_record", table="users", id=1, note=None)
    assert call("query_user", id=1).value.note is None


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ({"values": {'total" = 0 --': 1}}, "invalid", "SQL identifier"),
        ({"values": {"user_id": 2}}, "failed", "cannot be set"),
        ({"values": {"total": "free"}}, "failed", "refused"),
        ({"values": {"total": 10**30}}, "failed", "refused"),
        ({}, "failed", "nothing to change"),
        ({"id": 9, "note": "x"}, "failed", "no record 9"),
    ],
)
def test_bad_updates_change_nothing(call, arguments, status, words):
    before = call("query_order").content
    result = call("update_record", **{"table": "orders", "id": 1, **arguments})
    assert result.status == status and words in result.content
    assert call("query_order").content == before


def test_files_are_written_read_and_listed(call):
    assert call("write_file", path="笔记/a.txt", content="一\n").value.characters == 2
    assert "exists" in call("write_file", path="笔记/a.txt", content="lost").content
    call("write_file", path="笔记/a.txt", content="two", mode="append")
    assert call("read_file", path="笔记/a.txt").content == "一\ntwo"
    assert call("list_files").content == '[{"name":"笔记","kind":"folder"}]'
    assert call("list_files", path="笔记").value[0].name == "a.txt"


@pytest.mark.parametrize(
    "path", ["../secret.txt", "{outside}/secret.txt", "door/secret.txt", "link", "a\0b"]
)
def test_nothing_leads_out_of_the_folder(call, root, path):
    secret = root.parent / "secret.txt"
    secret.write_text("hunter2")
    (root / "door").symlink_to(root.parent)
    (root / "link").symlink_to(secret)
    path = path.format(outside=root.parent)
    read = call("read_file", path=path)
    written = call("write_file", path=path, content="x", mode="overwrite")
    assert {read.status, written.status} <= {"invalid", "failed"}
    assert "hunter2" not in read.content and secret.read_text() == "hunter2"


def test_file_errors_do_not_show_where_the_folder_is(call, root):
    (root / "photo").write_bytes(b"\xff\xfe\xfa")
    results = [
        call("read_file", path="missing"),
        call("read_file", path="photo"),
        call("list_files", path="photo"),
        call("write_file", path="photo/x", content=""),
    ]
    for result in results:
        assert (result.status, result.attempts) == ("failed", 1)
        assert root.name not in result.content and "internal" not in result.content
