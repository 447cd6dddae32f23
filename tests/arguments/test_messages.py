"""A fault tells the model what is wrong, in the form that the model was shown."""

import pytest

PAIRS = 'a list of {"key": text, "value": ...} pairs'


# fmt: off
@pytest.mark.parametrize(
    ("arguments", "target", "told"),
    [
        ({"stars": 9}, None, "stars: Give 1 to 5."),
        ({"stars": "3"}, None, 'stars: must be integer, not "3" (send it without quotes)'),
        ({"level": "1"}, None, 'not "1" (send it without quotes)'),
        ({"tags": "2 cups"}, None, '"2 cups" (send a list, also for one item)'),
        ({"at": "2027-01-02T10:00:00"}, None, "(add the offset from UTC"),
        ({"at": "2027-01-02 10:00"}, None, '"2027-01-31T09:30:00Z", with an offset'),
        ({"since": "2/1/2027"}, None, 'write it like "2027-01-31"'),
        ({"since": ""}, None, "(leave it out)"),
        ({"since": ""}, "openai_strict", "(send null to leave it out)"),
        ({"owner": {"value": ""}}, "openai_strict", '(send "__omit__" to leave it out)'),
        ({"stock": "a"}, None, 'stock: must be object, not "a"'),
        ({"stock": "a"}, "openai_strict", f'stock: must be {PAIRS}, not "a"'),
        ({"stock": [["a", 1]]}, "openai_strict", f"stock: must be {PAIRS}"),
        ({"stock": {"key": "a", "value": 1}}, "openai_strict", f"stock: must be {PAIRS}"),
        ({"stock": [{"key": "long", "value": 1}]}, "openai_strict", "stock[0].key: as a key,"),
        ({"stock": [{"key": "a", "value": []}]}, "openai_strict", "stock[0].value: must be integer"),
        ({"extra": "[1]"}, "openai_strict", "extra: must be the JSON text of object"),
        ({"extra": 1}, "openai_strict", "extra: must be the JSON text of object"),
        ({"extra": '{"a": "\n"}'}, "openai_strict", r"write a line break as \n"),
    ],
)
def test_a_fault_of_a_value(find, faults, arguments, target, told):
    [fault] = faults(find, {"word": "a", **arguments}, target)
    assert told in fault


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ('{"word": "a\nb"}', r"write a line break as \n"),
        (r'{"word": "a\_b"}', r"write a backslash as \\"),
        (r'{"word": "C:\users"}', r"write a backslash as \\"),
        ('{"word": "a",}', "remove the comma"),
        ('{"tags": ["a", ]}', "remove the comma"),
        ("{'word': 'a'}", "double quotes"),
        ('```json\n{"word": "a"}\n```', "no code fence"),
        ('{"word": "a"}{"word": "b"}', "one JSON value"),
        ('{"new": True}', "write true, false and null"),
        ('{"word": "a "b" c"}', r'write a quote as \"'),
        ('{"word": "a', "send complete JSON"),
        ('{"word": "a", ', "send complete JSON"),
        ('{"new": tru', "send complete JSON"),
        (r'{"word": "\u00', "send complete JSON"),
    ],
)
def test_text_that_is_not_json(find, faults, text, advice):
    [fault] = faults(find, text)
    assert advice in fault


@pytest.mark.parametrize(
    ("tool", "arguments", "told"),
    [
        ("user", {"id": 1, "email": ""}, 'email: cannot be given together with "id" (leave it out)'),
        ("user", {"id": "", "email": "a@b.org"}, 'id: cannot be given together with "email" (leave it out)'),
        ("user", {"id": 1, "name": ""}, "name: is not a known key (leave it out)"),
        ("filter", {"by": {"op": "is", "n": 1, "of": []}}, 'by.of: is not allowed when "op" is "is" (leave it out)'),
    ],
)
def test_a_key_of_another_variant(package, faults, tool, arguments, told):
    assert faults(package.shop.TOOLS[tool], arguments) == [told]
# fmt: on


def test_leaving_out_has_a_spelling_of_its_own_and_the_old_one_is_read(package, find):
    target = package.targets.openai_strict
    assert find.encode({"word": "a"}, target)["owner"] == "__omit__"
    for written, meant in [
        ("__omit__", {}),
        (None, {}),
        ({"value": None}, {"owner": None}),
    ]:
        args = find.parse({"word": "a", "owner": written}, target)
        assert find.dump(args) == {"word": "a", **meant}
