"""A result's text is read as data only if all of it can be written again."""

import pytest

from toolbake.runtime.core.json_data import exact_text, parsed_result


@pytest.mark.parametrize(
    "text", ['{"price":19.90,"ids":[9007199254740993.0,1e400]}', "[" * 200 + "]" * 200]
)
def test_an_object_or_list_keeps_its_digits(text):
    value = parsed_result(text)
    assert isinstance(value, dict | list) and exact_text(value) == text


@pytest.mark.parametrize(
    "text",
    ["words", '"text"', "7", '{"a":1,"a":2}', "[NaN]", "[1", "[" * 201 + "]" * 201],
    ids=lambda text: text[:14],
)
def test_anything_else_stays_text(text):
    assert parsed_result(text) is text
