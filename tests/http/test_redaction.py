"""The Redactor: it finds a secret however it is spelt, and leaves all else."""

import pytest

from toolbake.runtime.core.redaction import Redactor

KEY = "sk-0123456789/abcdef"


@pytest.mark.parametrize(
    "secret, text, safe",
    [
        ("7", "tenant 7 in 2027", "tenant * in 2027"),
        ("standard", "standardise, standard", "standardise, *"),
        ("changeme", "?next=key%3Dchangeme", "?next=key%3D*"),
        ("id", 'HTTP 400: {"id": "id"} id', 'HTTP 400: {"id":"*"} *'),
        (7, '{"7": 7}\n{"7": 17}', '{"7":"*"}\n{"7":17}'),
        (KEY, f'{{"{KEY}": "expired"}}', '{"*":"expired"}'),
        ("customer_reference", '{"customer_reference":1}', '{"customer_reference":1}'),
        (KEY, f'{{"a": "{KEY}", "a": 1}}', '{"a":1}'),
        (KEY, f'{{"cut": "{KEY}', '{"cut": "*'),
        (KEY, "?k=sk-0123456789%2fabcdef", "?k=*"),
        ("a&b-secret", r'"a\u0026b-secret"', '"*"'),
        ("a&b-secret", r'["{\"k\": \"a\\u0026b-secret\"}"]', r'["{\"k\":\"*\"}"]'),
        ("pass[1]word", "bad pass[1]word", "bad *"),
        ("line one\nline two", "bad line one\nline two", "bad *"),
        (["abcd-1234", "1234-wxyz"], "abcd-1234-wxyz", "*"),
    ],
)
def test_a_message(secret, text, safe):
    assert Redactor(secret).message(text) == safe.replace("*", "[redacted]")


def test_an_exception_is_replaced_only_if_it_quotes_a_secret():
    plain, chained = ValueError("no"), ValueError("no")
    chained.__cause__ = OSError(KEY)
    assert Redactor(KEY).error(plain) is plain
    assert "OSError: [redacted]" in str(Redactor(KEY).error(chained))
