"""`valueFrom`, `hidden` and `enumFrom`: the three laws, and the host's own mistakes."""

import enum
import json
import random
import traceback

import pytest
from pydantic import SecretStr

from tests.arguments.conftest import DESK
from tests.support import laws
from toolbake.lower.dialect_check import refusals
from toolbake.lower.dialects import DIALECTS
from toolbake.lower.targets import BUILT_IN

GIVEN = {
    "tenant": "t-secret",
    "user": 918273,
    "categories": ["billing", "login"],
    "queues": [1, 2],
    "labels": ["red"],
}


@pytest.fixture
def tool(package):
    return package.desk.TOOLS["open"]


def toolbox(package, tool, **changes):
    return package.Toolbox(tool.bind(print)).given(**{**GIVEN, **changes})


def test_the_handler_gets_the_hosts_fields_and_dump_does_not(tool):
    call = {"category": "login", "lines": [{"text": "a"}, {"text": "b"}]}
    args = tool.parse(call, given=GIVEN)
    assert (args.tenant, args.api_version, args.debug) == ("t-secret", "v2", None)
    assert [line.author for line in args.lines] == [918273, 918273]
    assert tool.dump(args) == tool.encode(call) == call


@pytest.mark.parametrize(
    "forged",
    [
        {"tenant": "t-secret"},
        {"tenant": None},
        {"api-version": "v2"},
        {"debug": True},
        {"lines": [{"text": "a", "author": 1}]},
        {"lines": '{"text": "a", "author": 1}'},
    ],
)
def test_a_call_that_sets_a_hosts_field_is_refused(tool, every_target, faults, forged):
    for target in (None, *(target.name for target in every_target)):
        call = {"category": "login", **forged}
        [fault] = faults(tool, call, target, given=GIVEN, repair=True)
        assert "is not a known key" in fault


def test_an_extra_key_does_not_stand_in_for_a_hosts_field(tool):
    args = tool.parse({"category": "login", "api_version": "v0"}, given=GIVEN)
    assert args.api_version == "v2"


def test_repair_uses_the_hosts_lists(tool):
    call = {"category": "LOGIN", "queue": "2", "labels": "Red", "target": ""}
    args = tool.parse(call, given=GIVEN, repair=True)
    assert tool.dump(args) == {"category": "login", "queue": 2, "labels": ["red"]}


def test_a_missing_value_raises_before_anything_is_sent(package, tool):
    target = package.targets.openai
    for use in (
        lambda: target.tools(package.desk),
        lambda: target.tools(package.Toolbox(tool.bind(print)).given(user=1)),
        lambda: tool.parse({"category": "login"}),
    ):
        with pytest.raises(ValueError, match=r"toolbox\.given\(tenant=") as raised:
            use()
        assert not isinstance(raised.value, package.InvalidArguments)
    assert target.tools(package.desk.TOOLS["ping"])


@pytest.mark.parametrize(
    ("name", "value", "told"),
    [
        ("tenant", "hunter2", '"pattern"'),
        ("tenant", None, '"type"'),
        ("tenant", "t-hunter2\ud800", "not JSON data"),
        ("user", "hunter2", '"type"'),
        ("user", {"hunter2": object()}, "not JSON data"),
        ("categories", "hunter2", "must be a list"),
        ("categories", iter(["hunter2"]), "must be a list"),
        ("categories", ["hunter2", 1], "only strings"),
        ("queues", [True], "only integers"),
        ("queues", range(10_001), "over 10,000"),
        ("labels", ["hunter2" * 3], '"maxLength"'),
    ],
)
def test_a_wrong_value_raises_and_is_not_quoted(package, tool, name, value, told):
    with pytest.raises(ValueError, match=f'"{name}" .*{told}') as raised:
        tool.parse({"category": "login"}, given={**GIVEN, name: value})
    assert not isinstance(raised.value, package.InvalidArguments)
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_a_secret_is_unwrapped(tool):
    secrets = {"tenant": SecretStr("t-1"), "categories": [SecretStr("login")]}
    assert tool.parse({"category": "login"}, given=GIVEN | secrets).tenant == "t-1"


def test_a_list_may_be_a_set_or_an_enum(package, tool):
    target = package.targets.openai
    for categories in (
        {"b", "a"},
        ("a", "b", "a"),
        enum.Enum("Kind", {"A": "a", "B": "b"}),
    ):
        schema = laws.wire_schema(target, toolbox(package, tool, categories=categories))
        assert schema["properties"]["category"]["enum"] == ["a", "b"]


def test_an_empty_list_allows_no_value(package, tool, faults):
    given = {**GIVEN, "queues": []}
    assert faults(tool, {"category": "login", "queue": 1}, given=given)
    assert tool.parse({"category": "login", "queue": None}, given=given).queue is None
    shown = json.dumps(package.targets.openai.tools(toolbox(package, tool, queues=[])))
    assert "no values at present" in shown and '"enum": []' not in shown


def test_the_users_own_type_does_not_tell_a_hosts_value(build, tmp_path, monkeypatch):
    (tmp_path / "desk_types.py").write_text(
        "from dataclasses import dataclass\n"
        "@dataclass\n"
        "class Line:\n"
        "    text: str\n"
        "    author: int\n"
        "    def __post_init__(self):\n"
        "        raise ValueError(f'user {self.author} may not write')\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    config = '[tool.toolbake.python]\ntypes = {"desk.Line" = "desk_types:Line"}'
    mapped = build({"desk": DESK}, config=config)
    call = {"category": "login", "lines": [{"text": "a"}]}
    with pytest.raises(
        mapped.InvalidArguments, match=r"user \[redacted\] may not write"
    ) as raised:
        mapped.desk.TOOLS["open"].parse(call, given=GIVEN)
    assert "918273" not in "".join(traceback.format_exception(raised.value))


def drawn_lists(rng, seed):
    words = [
        "a",
        "B",
        "b",
        "天气",
        'say "hi"',
        "a\nb",
        "a\\b",
        "",
        "null",
        "1",
        "__omit__",
    ]
    long = [f"name {n}" for n in range(1050)]
    return {
        "categories": [long, words][seed] if seed < 2 else rng.sample(words, 3),
        "labels": rng.choice([[], rng.sample(words, 1), rng.sample(words, 4)]),
        "queues": rng.sample([-1, 0, 1, 7, 2**40], rng.randrange(4)),
    }


def drawn_call(rng, lists):
    def pick(name):
        return rng.choice(lists[name])

    call = {
        "category": pick("categories"),
        "queue": rng.choice([None, *lists["queues"]]),
    }
    optional = {"lines": [{"text": "x"}], "target": pick("categories")}
    if lists["labels"]:
        optional |= {"labels": [pick("labels")], "by_team": {"k": pick("labels")}}
        optional["target"] = rng.choice([optional["target"], {"label": pick("labels")}])
    return call | {key: value for key, value in optional.items() if rng.random() < 0.7}


OUTSIDERS = [
    {"category": "other"},
    {"queue": 99},
    {"labels": ["other"]},
    {"by_team": {"k": "other"}},
    {"target": "other"},
    {"target": {"label": "other"}},
]


@pytest.mark.parametrize("seed", range(5))
def test_the_three_laws_hold_with_any_lists(package, tool, every_target, faults, seed):
    rng = random.Random(seed)
    lists = drawn_lists(rng, seed)
    given, box = {**GIVEN, **lists}, toolbox(package, tool, **lists)
    for target in every_target:
        entry, schema = laws.declaration(target, box), laws.wire_schema(target, box)
        writable, shown = laws.writable(target, box), json.dumps(entry)
        if target.name != "gemini_openapi":  # whose envelope respells the types
            dialect = DIALECTS[BUILT_IN[target.name][1]]
            sent_plain = dialect.plain and not entry.get("strict")
            assert not refusals(schema, dialect.plain if sent_plain else dialect)
        assert all(map(writable.is_valid, entry.get("input_examples", ())))
        assert not any(
            word in shown for word in ("tenant", "secret", "author", "debug")
        )
        for value in (*lists["categories"][-12:], *lists["labels"]):
            quoted = json.dumps(value, ensure_ascii=False)
            assert json.dumps(value) in shown or json.dumps(quoted)[1:-1] in shown
        for call in (drawn_call(rng, lists) for _ in range(3)):
            written = tool.encode(call, target)
            assert writable.is_valid(written), (target, written)
            assert (
                tool.dump(tool.parse(json.dumps(written), target, given=given)) == call
            )
        for outsider in OUTSIDERS:
            written = tool.encode({**call, **outsider}, target)
            assert faults(tool, written, target.name, given=given, repair=True)
