"""A spec's `source` is committed, so it holds variables in place of secrets."""

import shlex

import pytest

from toolbake.importers.secrets import Redactor, expand, expand_command

RANDOM = "9fK2mQ7xLp41Zr8w"


@pytest.mark.parametrize(
    "command, recorded",
    [
        ("server --api-key hunter", "server --api-key ${SHOP_API_KEY}"),
        ("server --password=hunter -v", "server --password=${SHOP_PASSWORD} -v"),
        (
            "docker run -e GH_TOKEN=hunter x",
            "docker run -e GH_TOKEN=${SHOP_GH_TOKEN} x",
        ),
        ("proxy -H 'Authorization: Bearer hunter'", "proxy -H ${SHOP_H}"),
        ("db postgres://me:hunter@db/x", "db postgres://${SHOP_LOGIN}@db/x"),
        ("""run --config '{"apiKey": "hunter"}'""", "run --config ${SHOP_CONFIG}"),
        (f"server {RANDOM} sk-live", "server ${SHOP_ARGUMENT} ${SHOP_ARGUMENT_2}"),
        ("server open-sesame", "server ${DOOR_SECRET}"),
        ("npx -y @playwright/mcp@0.0.41 --port 80 'a b'", None),
        ("uvx mcp-server-1password --no-auth --root=/srv", None),
        ("sh -c '${HOME}'", "sh -c $${HOME}"),
    ],
)
def test_a_command(command, recorded, monkeypatch):
    monkeypatch.setenv("DOOR_SECRET", "open-sesame")
    redactor = Redactor("shop")
    assert redactor.command(command) == (recorded or command)
    if not redactor.invented:
        again = expand_command(recorded or command)
        assert shlex.split(again) == shlex.split(command)


@pytest.mark.parametrize(
    "url, recorded",
    [
        ("http://127.0.0.1:8000/v1/mcp", "http://127.0.0.1:8000/v1/mcp"),
        ("https://me:pw@shop.test/mcp", "https://${SHOP_LOGIN}@shop.test/mcp"),
        (
            "https://shop.test/mcp?k=a&b",
            "https://shop.test/mcp?k=${SHOP_K}&${SHOP_QUERY}",
        ),
        (f"https://shop.test/s/{RANDOM}/mcp", "https://shop.test/s/${SHOP_PATH}/mcp"),
    ],
)
def test_a_url(url, recorded):
    assert Redactor("shop").url(url) == recorded


def test_a_header_names_the_variable_that_held_its_value(monkeypatch):
    monkeypatch.setenv("MY_KEY", "open-sesame")
    recorded = Redactor("shop").header("Authorization", "Bearer open-sesame")
    assert (recorded, expand(recorded)) == ("Bearer ${MY_KEY}", "Bearer open-sesame")


def test_a_variables_value_stays_one_word(monkeypatch):
    monkeypatch.setenv("KEY", "a b' --admin")
    assert shlex.split(expand_command("run ${KEY}")) == ["run", "a b' --admin"]
