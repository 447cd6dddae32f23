"""Keys, addresses and models. The error texts follow providers' documents and reports."""

import base64
import json
import socket
import threading
from contextlib import suppress

import pytest

from tests.probe.sample import CALL, failing
from toolbake.probe import exchange


def only_finding(ran):
    assert ran.code == 1
    [line] = ran.err.splitlines()
    return line


@pytest.mark.parametrize(
    "key, said",
    [
        (
            None,
            '[probe-missing-key]: target "openai_chat": PROBE_KEY is not set; export',
        ),
        ("", "PROBE_KEY is empty"),
        (" secret", "[probe-padded-key]"),
        ("secret\r\n", "ends with a space or a line break"),
        ('"secret"', "has quotes around it"),
        ("Bearer secret", 'begins with "Bearer"'),
        ("secret\u200b", "invisible or not ASCII"),
        ("secret\nX-Other: 1", "invisible or not ASCII"),
    ],
)
def test_a_key_that_cannot_be_right_is_not_sent(
    probe, endpoint, monkeypatch, key, said
):
    monkeypatch.delenv("PROBE_KEY")
    if key is not None:
        monkeypatch.setenv("PROBE_KEY", key)
    server = endpoint([CALL])
    line = only_finding(probe(server.url, "--verbose"))
    assert said in line and "secret" not in line
    assert server.seen == []


def test_a_providers_key_does_not_go_to_another_address(probe, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy")
    server = endpoint(failing("No token.", 401))
    line = only_finding(probe(server.url, api_key_env=None))
    assert "[probe-missing-key]" in line and "api_key_env" in line
    assert "authorization" not in server.seen[0].headers


@pytest.mark.parametrize(
    "end, said",
    [
        (1_700_000_000, "expired on 2023-11-14 at 22:13 UTC"),
        (2**33, "was refused"),
        ("x", "was refused"),
    ],
)
def test_a_token_says_when_it_expired(probe, endpoint, monkeypatch, end, said):
    claims = base64.urlsafe_b64encode(json.dumps({"exp": end}).encode()).decode()
    monkeypatch.setenv("PROBE_KEY", f"e30.{claims.rstrip('=')}.dummy")
    assert said in only_finding(probe(endpoint(failing("Unauthorized", 401)).url))


def test_all_that_the_settings_lack_is_said_at_once(probe):
    ran = probe(None, targets=["bedrock"], model=None, api_key_env="UNSET_KEY")
    assert "probe-bad-url, probe-missing-key, probe-unknown-model" in ran.out
    assert "bedrock-runtime.REGION" in ran.err


@pytest.mark.parametrize(
    "status, message, id",
    [
        (401, "Incorrect API key provided: dum***NOP.", "refused-key"),
        (401, "invalid x-api-key", "refused-key"),
        (403, "Forbidden", "refused-key"),
        (401, "Invalid or expired API key.", "refused-key"),
        (407, "Proxy Authentication Required", "unreachable"),
        (404, "Nothing here on stand-in-host.", "bad-url"),
        (400, "API key not valid. Please pass a valid API key.", "refused-key"),
        (400, "Incorrect API key provided.", "refused-key"),
        (400, "API key expired. Please renew the API key.", "expired-key"),
        (401, "OAuth token has expired.", "expired-key"),
        (403, "The security token included in the request is expired", "expired-key"),
        (
            404,
            "The model `stand-in` does not exist or you do not have access to it.",
            "unknown-model",
        ),
        (404, "model: stand-in", "unknown-model"),
        (404, "models/stand-in is not found for API version v1", "unknown-model"),
        (400, "Invalid model: stand-in", "unknown-model"),
        (400, "Model Not Exist", "unknown-model"),
        (400, "The provided model identifier is invalid.", "unknown-model"),
        (
            403,
            "You don't have access to the model with the specified model ID.",
            "unknown-model",
        ),
        (200, "stand-in is not a valid model ID", "unknown-model"),
        (404, "Not Found", "bad-url"),
        (405, "Method Not Allowed", "bad-url"),
        (400, "stand-in does not support tools", "refused"),
        (429, "Rate limit reached.", "quota"),
        (400, "Your credit balance is too low.", "quota"),
        (503, "Overloaded", "server-error"),
    ],
)
def test_a_refusal_is_named_after_one_request(probe, endpoint, status, message, id):
    server = endpoint(failing(message, status))
    line = only_finding(probe(server.url))
    assert line.startswith(f"error[probe-{id}]")
    assert f"(HTTP {status}: {message}); " in line
    assert len(server.seen) == 1


@pytest.mark.parametrize(
    "body",
    [
        "Words.",
        {"error": "Words.", "code": "x"},
        {"message": "Words."},
        {"detail": "Words."},
        [{"error": {"message": "Words."}}],
        {
            "error": {
                "message": "Provider returned error",
                "metadata": {"raw": "Words."},
            }
        },
    ],
)
def test_the_servers_words_are_found_in_each_shape_of_error(probe, endpoint, body):
    assert "(HTTP 401: Words.)" in probe(endpoint(failing("", 401, body)).url).err


def test_the_servers_words_do_not_drive_the_terminal(probe, endpoint):
    ran = probe(endpoint(failing("", 401, "\x1b[2J" + "long " * 999)).url, "--verbose")
    assert "\x1b" not in ran.err + ran.out
    assert len(ran.err.splitlines()[-1]) < 700


@pytest.mark.parametrize(
    "body, said",
    [
        ({"choices": []}, "[probe-no-choices]"),
        ({"choices": None, "msg": "success"}, 'check the name "stand-in"'),
        ({"code": 500, "msg": "404 NOT_FOUND"}, "[probe-bad-reply]"),
        ({"choices": [{"message": 7}]}, "[probe-bad-reply]"),
        ([1], "[probe-bad-reply]"),
        ("OK", "[probe-bad-reply]"),
        ("[" * 100_000, "[probe-bad-reply]"),
        ("<html>Welcome</html>", "[probe-bad-url]"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_reply_that_is_no_turn(probe, endpoint, body, said):
    assert said in only_finding(probe(endpoint(failing("", 200, body)).url))


def test_a_firewalls_page_is_not_blamed_on_the_key(probe, endpoint):
    ran = probe(endpoint(failing("", 403, "<html>Blocked</html>")).url)
    assert "a proxy or firewall is in the way (HTTP 403: a web page)" in ran.err


def test_a_reply_over_the_limit(probe, endpoint, monkeypatch):
    monkeypatch.setattr(exchange, "MAX_REPLY", 100)
    assert "the reply is over 100 bytes" in only_finding(probe(endpoint([CALL]).url))


@pytest.mark.parametrize(
    "target, path, fix",
    [
        ("openai_chat", "", 'try base_url = "{url}/v1"'),
        ("openai_chat", "/v1/chat/completions", 'take "/chat/completions" off the end'),
        ("anthropic", "/v1", 'take "/v1" off the end'),
        ("gemini", "/v1beta", 'take "/v1beta" off the end'),
        ("openai", "/v1", 'needs wire = "openai_chat"'),
        ("bedrock", "/typo", 'speaks the wire "bedrock"'),
    ],
)
def test_a_mistyped_path(probe, endpoint, target, path, fix):
    server = endpoint(lambda seen: failing(f"Cannot POST {seen.path}", 404)(seen))
    line = only_finding(probe(server.url, targets=[target], base_url=server.url + path))
    assert "[probe-bad-url]" in line and fix.format(url=server.url) in line


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1/v1",
        "htp://127.0.0.1",
        "http://",
        "http://127.0.0.1:x",
        "http://[1",
        "http://a..b",
        " http://127.0.0.1",
        "http://127.0.0.1/é",
        "file:///v1",
    ],
)
def test_a_base_url_that_is_no_url(probe, url):
    assert "is not a URL" in only_finding(probe(None, base_url=url))


def test_an_unknown_host(probe):
    """The fixture `loopback_only` fails the look-up without making it."""
    line = only_finding(probe("https://gateway.invalid"))
    assert (
        '[probe-unreachable]: target "openai_chat": there is no host "gateway.invalid"'
        in line
    )


@pytest.mark.parametrize(
    "listens, said", [(False, "nothing listens at"), (True, "no answer within 0.05 s")]
)
def test_a_port_that_is_closed_or_silent(probe, listens, said):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        url = f"http://127.0.0.1:{held.getsockname()[1]}"
        assert said in only_finding(probe(url, "--timeout", "0.05"))


@pytest.fixture
def raw():
    """Starts a server that answers one connection with these bytes, whatever it is sent."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def answer(data):
            connection, _ = listener.accept()
            with connection, suppress(OSError):
                connection.recv(2**16)
                connection.sendall(data)
                connection.shutdown(socket.SHUT_WR)
                while connection.recv(2**16):
                    pass

        def start(data):
            threading.Thread(target=answer, args=(data,), daemon=True).start()
            return f"127.0.0.1:{listener.getsockname()[1]}"

        yield start


@pytest.mark.parametrize(
    "scheme, data, said",
    [
        ("https", b"HTTP/1.1 400 Bad Request\r\n\r\n", "has http://, not https://"),
        ("http", b"", "closed connection without response"),
        ("http", b"-ERR unknown command\r\n", "failed: -ERR unknown command"),
    ],
)
def test_a_server_of_another_protocol(probe, raw, scheme, data, said):
    assert said in only_finding(probe(f"{scheme}://{raw(data)}"))


def test_a_redirect_is_not_followed(probe, endpoint, raw):
    other = endpoint([CALL])
    moved = f"HTTP/1.1 302 Found\r\nLocation: {other.url}/v1\r\n\r\n"
    line = only_finding(probe(f"http://{raw(moved.encode())}"))
    assert f"redirects to {other.url}/v1; set base_url" in line
    assert (other.seen, other.rejected) == ([], [])


def test_a_turn_that_ends_badly_with_no_reason(probe, endpoint):
    body = {"choices": [{"message": {"role": "assistant", "refusal": "No."}}]}
    ran = probe(endpoint(failing("", 200, body)).url)
    assert "[probe-no-call]" in ran.err and "ended with an error," in ran.err
