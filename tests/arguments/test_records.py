"""The records hold what their types declare, and what is handed out is the caller's own."""

import copy
import json
import pickle
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.support import laws
from toolbake.runtime.core import records
from toolbake.runtime.core.toolset import TargetFile


def internal(package, module):
    return import_module(f"{package.__name__}._runtime.{module}")


def conforms(value, declared):
    """Whether JSON data is of a declared type, with no key that the type lacks."""
    from typing import Literal, get_args, get_origin, get_type_hints, is_typeddict

    origin, arguments = get_origin(declared), get_args(declared)
    if is_typeddict(declared):
        hints = get_type_hints(declared)
        return (
            isinstance(value, dict)
            and declared.__required_keys__ <= value.keys() <= hints.keys()
            and all(conforms(value[key], hints[key]) for key in value)
        )
    if origin is Literal:
        return value in arguments
    if origin in (list, dict):
        members = value.values() if isinstance(value, dict) else value
        return isinstance(value, origin) and all(
            conforms(m, arguments[-1]) for m in members
        )
    if arguments:
        return any(conforms(value, option) for option in arguments)
    plain = {float: (int, float), records.Any: object}.get(declared, declared)
    return isinstance(value, plain)


@pytest.mark.parametrize(
    ("files", "declared"),
    [
        ("tools/*", records.ToolRecord),
        ("schemas/*", records.SchemaRecord),
        ("index/*", records.IndexRecord),
        ("targets/*_strict/*", records.TargetToolRecord),
        ("targets/gemini*/*", records.TargetToolRecord),
    ],
)
def test_each_record_is_one_line_of_its_declared_type(package, files, declared):
    paths = list(Path(package.__path__[0], "_data").glob(files))
    assert paths
    for path in paths:
        data = json.loads(path.read_bytes())
        assert data["version"] == records.VERSION
        assert path.read_bytes().count(b"\n") == len(data["tools"]) + 2
        for record in data["tools"].values():
            assert conforms(record, declared), (path, record)
            assert not conforms({**record, "other": 1}, declared)


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
    ],
)
def test_a_file_is_read_however_it_was_saved(saved, tmp_path):
    text = (
        '{"version":1,"tools":{\n"a\\":{":{"name":"a"},\n"天气":{"name":"\\"b"}\n}}\n'
    )
    (tmp_path / "file").write_bytes(saved(text).encode())
    file = TargetFile(tmp_path / "file")
    assert {name: file.wire_name(name) for name in file} == {'a":{': "a", "天气": '"b'}
    assert dict(file) == json.loads(text)["tools"]


def test_records_of_another_version_are_refused(tmp_path):
    (tmp_path / "file").write_text('{"version":2,"tools":{\n}}\n')
    with pytest.raises(ValueError, match="toolbake generate"):
        TargetFile(tmp_path / "file")


def test_a_request_is_what_the_public_file_holds(package, every_target):
    for target in every_target:
        filed = Path(package.__path__[0], "schemas", target.name, "shop.json")
        assert target.tools(package.shop) == json.loads(filed.read_bytes())


def test_a_declaration_is_the_entry_without_its_envelope(package, find, every_target):
    record_of = internal(package, "core.target").target_record
    for target in every_target:
        declared = internal(package, "core.target").declaration(find, record_of(target))
        function = laws.declaration(target, find)
        assert declared == (
            function["name"],
            function["description"],
            laws.wire_schema(target, find),
            function.get("strict", False),
        )


def emptied(value):
    assert type(value) in (dict, list, str, int, float, bool, type(None))
    if isinstance(value, (dict, list)):
        for member in value.values() if isinstance(value, dict) else value:
            emptied(member)
        value.clear()


def test_changing_a_request_changes_no_later_one(package, every_target):
    for target in every_target:
        first = target.tools(package.shop)
        before = copy.deepcopy(first)
        emptied(first)
        assert target.tools(package.shop) == before


def test_a_handler_cannot_change_the_checked_call(package, find):
    call = {"word": "a", "tags": ["x"], "extra": {"deep": [1]}, "anything": [[2]]}
    checked = internal(package, "core.tool").compiled(find).check(call)
    for args in (checked.args, checked.fresh_args()):
        emptied([args.tags, args.extra, args.anything, checked.data])
    assert checked.data == checked.full_data == find.dump(checked.fresh_args()) == call


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copied_call_equals_its_original_and_is_not_kept(package, find, copied):
    target = package.targets.openai_strict
    target.tools(package.shop)
    call = package.Call("find", '{"word": "a"}', "1", target)
    toolbox = package.Toolbox(find.bind(lambda args: "ok"))
    toolbox.run([call])
    assert copied(call) == call and hash(copied(call)) == hash(call)
    assert target != package.targets.openai and len(pickle.dumps(call)) < 1000
    twin = copied(target)
    references = sys.getrefcount(twin)
    assert (
        toolbox.run([package.Call("find", call.arguments, "1", twin)])[0].content
        == "ok"
    )
    assert sys.getrefcount(twin) == references


def test_a_target_that_the_package_lacks_is_a_clear_error(package, find):
    make = internal(package, "core.target").CompiledTarget
    with pytest.raises(
        ValueError, match='shop was generated without the target "acme"'
    ):
        make("acme", "openai").tools(find)
    with pytest.raises(
        ValueError, match='on the wire "openai", and this one is on "xai"'
    ):
        make("openai", "xai").tools(find)
