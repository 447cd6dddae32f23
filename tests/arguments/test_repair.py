"""What repair mends, and what it never does."""

import json

import pytest

from toolbake.runtime.core.repair import repair_name

LEFT_OUT = object()


def repaired(tool, arguments, target=None):
    return tool.dump(tool.parse(arguments, target, repair=True))


# fmt: off
@pytest.mark.parametrize(
    ("key", "written", "meant"),
    [
        ("tags", "red", ["red"]),
        ("tags", "3", ["3"]),
        ("tags", "mugs that are large, and fit a dishwasher", ["mugs that are large, and fit a dishwasher"]),
        ("sizes", {"cm": "9"}, [{"cm": 9}]),
        ("sizes", '{"cm": 9, "a b": true}', [{"cm": 9, "a b": True}]),
        ("grid", [[1], 2], [[1], [2]]),
        ("limit", None, LEFT_OUT),
        ("note", None, LEFT_OUT),
        ("limit", "", LEFT_OUT),
        ("since", "", LEFT_OUT),
        ("order", "", LEFT_OUT),
        ("tags", "", LEFT_OUT),
        ("extra", "", LEFT_OUT),
        ("page", "", LEFT_OUT),
        ("limit", "7", 7),
        ("limit", " 7.0 ", 7),
        ("owner", "7", 7),
        ("price", "-1.5", -1.5),
        ("level", "2.5", 2.5),
        ("new", "false", False),
        ("new", "True", True),
        ("tags", '["red", "3"]', ["red", "3"]),
        ("tags", json.dumps('["red",]'), ["red"]),
        ("size", '{"cm": "9", "a b": null}', {"cm": 9}),
        ("stock", '{"a": "1"}', {"a": 1}),
        ("order", "PRICE", "price"),
        ("either", "red", ["red"]),
    ],
)
def test_a_value_with_one_meaning_is_mended(find, every_target, faults, key, written, meant):
    call = {"word": "mug", key: written}
    wanted = {"word": "mug"} if meant is LEFT_OUT else {"word": "mug", key: meant}
    assert faults(find, call)
    for target in (None, *every_target):
        assert repaired(find, call, target) == wanted, target


@pytest.mark.parametrize(
    ("key", "written"),
    [
        # Two readings.
        ("either", "3"), ("order", "Us"), ("grid", [1, 2]), ("owner", ""),
        ("tags", "red, blue"), ("tags", "null"), ("tags", '"red"'), ("sizes", {}),
        # Cut off, out of bounds, or of another meaning.
        ("tags", '["red", "bl'), ("tags", "['red']"), ("size", '{"cm": 9'),
        ("limit", 51), ("limit", "51"), ("limit", "1.5"), ("limit", "007"), ("limit", True),
        ("new", 1), ("new", "yes"), ("note", 5), ("note", ["a"]), ("order", "prise"),
        # A required value, an item, and a key that the tool does not have.
        ("word", None), ("tags", ["a", None]), ("stock", {"a": None}), ("other", None),
    ],
)
def test_anything_else_is_refused(find, faults, key, written):
    for target in (None, "openai_strict", "gemini_openapi"):
        assert faults(find, {"word": "mug", key: written}, target, repair=True)


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (json.dumps(json.dumps({"word": "a"})), "a"),
        (json.dumps(json.dumps(json.dumps({"word": 'a"\n'}))), 'a"\n'),
        ('```json\n{"word": "```"}\n```', "```"),
        ('{"word": "a,}", "tags": ["b" , ] ,\n}', "a,}"),
        ('{"word": "a\r\n\tb\\n"}', "a\r\n\tb\n"),
        (r'{"word": "tea\_cup \"\u00e9\""}', 'tea\\_cup "é"'),
        (r'{"word": "C:\users\me"}', r"C:\users\me"),
        (r'{"word": "a\nb", "note": "\d"}', "a\nb"),
        (b'{"word": "a",}', "a"),
        (r'{"word": "C:\data\new"}', None),
        (r'{"word": "it\'s"}', None),
        ('{"word": "a", "tags": [,]}', None),
        ('{"word": "a", "word": "b",}', None),
        ('{"word": "a"} {"word": "b"}', None),
        ('```json\n{"word": "a"}', None),
    ],
)
def test_text(find, faults, text, word):
    assert faults(find, text)
    if word is None:
        assert faults(find, text, repair=True)
    else:
        assert repaired(find, text)["word"] == word


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ({"stock": {"key": "a", "value": "1"}}, {"stock": {"a": 1}}),
        ({"stock": '[{"key": "a", "value": 1}]'}, {"stock": {"a": 1}}),
        ({"stock": ['{"key": "a", "value": 1}']}, {"stock": {"a": 1}}),
        ({"extra": '{"a": "x\ny",}'}, {"extra": {"a": "x\ny"}}),
        ({"owner": {"value": "7"}}, {"owner": 7}),
        ({"owner": '{"value": 7}'}, {"owner": 7}),
        ({"sizes": {"cm": 9, "a b": None}}, {"sizes": [{"cm": 9}]}),
    ],
)
def test_the_forms_of_a_strict_target(package, find, written, meant):
    call = {"word": "a", **written}
    assert repaired(find, call, package.targets.openai_strict) == {"word": "a", **meant}
# fmt: on


def test_a_wrapper_written_as_text_is_not_taken_for_the_value(build):
    items = {"type": ["array", "null"]}
    spec = {"tools": {"t": {"parameters": {"properties": {"value": items}}}}}
    pkg = build({"s": spec}, ["openai_strict"])
    tool, target = pkg.s.TOOLS["t"], pkg.targets.openai_strict
    written = tool.encode({"value": [1]}, target)
    with pytest.raises(ValueError, match="not its text"):
        repaired(tool, {"value": json.dumps(written["value"])}, target)


def test_empty_text_is_no_value(find, faults):
    assert faults(find, {"word": "a", "anything": ""}, "openai_strict", repair=True)


def test_no_call_that_was_cut_off_is_completed(find, faults):
    text = '```json\n{"word": "a\\_\n", "tags": ["b", "c",], "limit": 12,}\n```'
    for whole in (text, text[8:-4]):
        assert repaired(find, whole)["limit"] == 12
        for end in range(len(whole)):
            assert faults(find, whole[:end], repair=True)


def test_valid_strings_are_kept_beside_a_repair(find):
    kept = {"word": "null", "note": "", "text_or_list": '["a"]', "anything": "3"}
    assert repaired(find, {**kept, "limit": "3"}) == {**kept, "limit": 3}


def test_a_blank_key_of_another_variant_is_left_out(package, every_target, faults):
    user = package.shop.TOOLS["user"]
    for target in (None, *every_target):
        assert repaired(user, {"id": "1", "email": ""}, target) == {"id": 1}
    assert faults(user, {"id": 1, "email": "a@b.org"}, repair=True)


def test_a_deep_recursive_union_is_mended_in_linear_time(package):
    written, meant = {"n": "1", "op": "IS"}, {"n": 1, "op": "is"}
    for _ in range(40):
        written, meant = {"of": written, "op": "any"}, {"of": [meant], "op": "any"}
    assert repaired(package.shop.TOOLS["filter"], {"by": written}) == {"by": meant}


def test_a_call_with_too_many_readings_is_refused(package, faults):
    written = ["x"]
    for _ in range(40):
        written = [1, written]
    assert faults(package.shop.TOOLS["nest"], {"it": written}, repair=True)


def test_the_fault_that_remains_is_the_one_told(find, faults):
    text = json.dumps(json.dumps({"limit": "7"}))
    assert faults(find, text, repair=True) == ["word: is required (add it)"]


def test_a_result_says_what_was_mended(package, find):
    toolbox = package.Toolbox(find.bind(find.dump), policy={"*": {"repair": True}})
    written = ['{"word": "secret", "sizes": {"cm": "9"}, "note": null,}', {"word": "a"}]
    mended, valid = toolbox.run([package.Call("find", text) for text in written])
    assert [(repair.field, repair.kind) for repair in mended.repairs] == [
        ("", "text"),
        ("sizes", "list"),
        ("sizes[0].cm", "parsed"),
        ("note", "absent"),
    ]
    assert valid.repairs == ()


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("functions.find_items", "find_items"),
        ("functions.find_items:0", "find_items"),
        ("default_api:Find_Items", "find_items"),
        ("findItems", "find_items"),
        ("find_items<|channel|>commentary", "find_items"),
        ("functions.get_id", "get_id"),
        ("GET_ID", None),
        ("staging.find_items", None),
        ("find_item", None),
        ("functions.", None),
    ],
)
def test_names(written, meant):
    result = repair_name(written, ["find_items", "get_id", "getId", "_"])
    assert (result and result[0]) == meant
