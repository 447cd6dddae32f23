"""A spec's `source` is committed, so it holds variables in place of secrets."""

import shlex
import sys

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
        ("db postgres://me:hunter@db", "db postgres://${SHOP_LOGIN}@db"),
        ("""run --config '{"apiKey": "hunter"}'""", "run --config ${SHOP_CONFIG}"),
        (f"server {RANDOM} sk-live", "server ${SHOP_ARGUMENT} ${SHOP_ARGUMENT_2}"),
        ("server open-sesame", "server ${DOOR_SECRET}"),
        ("npx -y @playwright/mcp@0.0.41 --port 80", None),
        ("uvx mcp-server-1password --no-auth --root=/ --transport stdio", None),
        ("uv run --with httpx python -m shop.server", None),
        ("docker run -i --rm -e DOOR_SECRET ghcr.io/shop/mcp:1.2", None),
        ("toolbake serve app:toolbox ./app.py", None),
        ("cat '${HOME}'", "cat $${HOME}"),
    ],
)
def test_a_command(command, recorded, monkeypatch, project):
    project.write("app.py", "toolbox = 1")
    project.write("${HOME}", "")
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
        ("https://shop.test/v1/hunter/mcp", "https://shop.test/v1/${SHOP_PATH}/mcp"),
        (f"https://{RANDOM.lower()}.shop.test/sse", "https://${SHOP_HOST}/sse"),
        ("https://shop.test/?hunter==", "https://shop.test/?${SHOP_QUERY}"),
        ("https://me:12/3@shop.test/mcp", "${SHOP_URL}"),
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


@pytest.mark.parametrize(
    "command",
    [
        "server hunter",
        "server -phunter",
        "server -u admin:hunter",
        "server app:hunter",
        "server --db 'host=db password=hunter'",
        "server --anything=hunter",
        "server hunter=x HUNTER==",
        "server --pin 1234",
        "server jdbc:sqlserver://db;password=hunter",
        "server redis://:hunter@db",
        "npx -y shop hunter",
        "uvx -v shop hunter",
        "docker run -v a:b -e A=hunter shop hunter",
        "python -m shop -m hunter",
        "KEY=hunter server",
    ],
)
def test_what_is_not_plainly_harmless_comes_from_a_variable(
    command, monkeypatch, project
):
    project.write("app.py", "toolbox = 1")
    redactor = Redactor("shop")
    recorded = redactor.command(command)
    assert "hunter" not in recorded.lower() and "1234" not in recorded
    for name, value in zip(
        redactor.invented, dict.fromkeys(redactor.withheld), strict=True
    ):
        monkeypatch.setenv(name, value)
    assert shlex.split(expand_command(recorded)) == shlex.split(command)


def written(project, got):
    return (
        got.err
        + "".join(d.decode() for d in project.files("specs").values())
        + project.read("pyproject.toml")
    )


HEAD = """
import dataclasses, datetime, decimal, enum, math, os, pathlib
from pydantic import BaseModel, Field
VALUE = os.environ["SHOP_A"]
DAY = 24 * 60 * 60
BASE = "https://shop.test"
class Model(BaseModel):
    b: str = VALUE
@dataclasses.dataclass
class Record:
    b: str = VALUE
class Opaque:
    def __repr__(self): return VALUE
class Size(enum.StrEnum):
    SMALL = enum.auto()
"""


@pytest.mark.parametrize(
    "parameter",
    [
        "a: str = os.environ['SHOP_A']",
        "a: str = os.getenv('SHOP_A', 'none')",
        "a: str = f'Bearer {VALUE}'",
        "a: str = VALUE.upper()",
        "a: int = int(os.environ['SHOP_B'])",
        "a: list[str] = ['x', VALUE]",
        "a: dict[str, int] = {VALUE: 1}",
        "a: str = Field(VALUE, examples=[VALUE])",
        "a: Model",
        "a: Record = Record()",
        "a: str = Opaque()",
        "a: str = pathlib.Path('key.txt').read_text()",
        "api_key: str = 'hunter2'",
    ],
)
def test_a_default_from_outside_the_code_is_not_copied(
    parameter, project, importing_python, monkeypatch
):
    monkeypatch.setenv("SHOP_A", "hunter")
    monkeypatch.setenv("SHOP_B", "48151623")
    project.write("key.txt", "hunter")
    got = importing_python(f"{HEAD}def t({parameter}) -> Model: ...", "t")
    assert got.code == 0 and "import-withheld" in got.err
    text = written(project, got).lower()
    assert "hunter" not in text and "48151623" not in text
    assert got.accepts("t", {}) == ("=" in parameter)


@pytest.mark.parametrize(
    "parameter, default",
    [
        ("str = os.getenv('SHOP_UNSET', 'eu')", "eu"),
        ("int = -7 * DAY", -604_800),
        ("float = math.pi", 3.141592653589793),
        ("str = f'{BASE}/v1'", "https://shop.test/v1"),
        ("pathlib.Path = pathlib.Path('a') / 'b'", "a/b"),
        ("Size = Size.SMALL", "small"),
        ("dict[str, int] = dict(k=3)", {"k": 3}),
        ("datetime.date = datetime.date(2030, 1, 2)", "2030-01-02"),
        ("datetime.timedelta = datetime.timedelta(hours=2)", "PT2H"),
        ("decimal.Decimal = decimal.Decimal('1.50')", "1.50"),
    ],
)
def test_a_default_that_the_code_holds_is_copied(
    parameter, default, importing_python, monkeypatch
):
    monkeypatch.setenv("SHOP_A", "hunter")
    got = importing_python(f"{HEAD}def t(a: {parameter}): ...", "t")
    assert got.tools["t"]["parameters"]["properties"]["a"]["default"] == default


SERVER = """
import os, sys
from mcp.server.mcpserver import MCPServer
server = MCPServer("shop", description=sys.argv[2])
@server.tool(description=f"Asks postgres with {sys.argv[2].split('=')[-1]}.")
def ask(a: str = os.environ["SHOP_TOKEN"], b: str = sys.argv[2], c: str = "c") -> str: ...
server.run()
"""


def test_what_a_server_repeats_is_not_written(project, importing, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", RANDOM)
    project.write("server.py", SERVER)
    got = importing(
        f"{sys.executable} server.py --db 'user=postgres password=hunter22'"
    )
    assert got.tools["ask"]["description"] == "Asks postgres with [redacted]."
    assert got.text.count("default:") == 1
    assert "hunter" not in written(project, got) and RANDOM not in written(project, got)
    monkeypatch.setenv("GOT_DB", "user=postgres password=hunter22")
    assert project.run("import", "--check").code == 0


@pytest.mark.parametrize(
    "words",
    [
        ["no-such-program --token hunter22"],
        ["postgres://me:hunter22@db/x"],
        ["postgres://me:hunter22@db:5432"],
        ["KEY=hunter22 server", "--mcp"],
        ["http://127.0.0.1:hunter22/mcp"],
        ["broken:tool"],
    ],
)
def test_an_error_repeats_no_secret(words, project, importing, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", RANDOM)
    project.write("broken.py", "import os\nint(os.environ['SHOP_TOKEN'])")
    got = importing(*words)
    assert got.code == 1 and "hunter" not in got.err and RANDOM not in got.err


def test_a_descriptions_server_is_named_without_its_login(importing):
    servers = [{"url": "https://me:hunter@shop.test/v1?key=hunter"}]
    got = importing(
        {"openapi": "3.1.0", "servers": servers, "paths": {"/": {"get": {}}}}
    )
    assert '"https://shop.test/v1"' in got.err
