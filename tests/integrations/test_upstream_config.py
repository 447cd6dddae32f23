"""`[tool.toolbake.upstream.*]` and the options in its place, before anything is contacted."""

import json
import subprocess
import sys

import pytest

from tests.support.projects import Project
from toolbake.command_lines import join_command, split_command
from toolbake.config import load_config

HEAD = "[tool.toolbake.upstream.desk]\n"
URL = 'url = "http://127.0.0.1/v1"\n'
SPECS = {
    "desk": "tools: {me: {description: Me., http: {method: GET, path: /me}}}",
    "git": "tools: {log: {description: Log., mcp: log}}",
}


@pytest.mark.parametrize(
    "table",
    [
        URL + 'headers = { Authorization = "Bearer hush" }',
        URL + 'headers = { X-Api-Key = "hush" }',
        URL + 'headers = { X-Other = "Bearer hush" }',
        URL + 'headers = { Cookie = "a=${A}; session=hush" }',
        URL + 'headers = { X-App = "ghp_hushAbCdEf0123456789hushAbCdEf" }',
        URL + 'token = "hush"',
        'url = "https://me:hush@desk.example"',
        'url = "https://${USER}:hush@desk.example"',
        'url = "https://hush@desk.example"',
        'url = "https://desk.example/?v=${V}&api_key=hush"',
        'command = "server --token hush"',
        'command = ["server", "--api-key=hush"]',
        'command = "docker run -e GITHUB_TOKEN=hush image"',
        "command = \"remote --header 'X-Api-Key: hush'\"",
        'command = "server postgres://me:hush@db/shop"',
        'command = "server"\nenv = { DB_PASSWORD = "hush" }',
    ],
)
def test_a_literal_credential_is_refused_and_not_shown(project, table):
    project.configure(["mcp"], HEAD + table)
    ran = project.run("generate")
    line = 4 + table.count("\n")
    assert ran.code == 1 and f"pyproject.toml:{line}:" in ran.err
    assert "[literal-key]" in ran.err and "${NAME}" in ran.err and "hush" not in ran.err


@pytest.mark.parametrize(
    "table",
    [
        URL + 'headers = { Authorization = "Basic ${A}", X-Auth-Mode = "fast" }',
        'url = "https://me:${PASSWORD}@desk.example/?sort_key=name&key=${KEY}"',
        'url = "${DESK_URL}/v1"',
        'command = "server --token ${A} --key ./id.pem --no-auth run --auth oauth"',
        'command = "server --token-file tokens/me.txt --max-tokens 4000 ssh://git@host"',
        'command = "docker run -e GITHUB_TOKEN image"\nenv = { GITHUB_TOKEN = "${A}" }',
        'command = "server"\nenv = { APP_CREDENTIALS = "/etc/app", ECHO = "$${A}" }',
    ],
)
def test_a_setting_is_no_credential(project, table):
    project.configure(["mcp"], HEAD + table)
    assert list(load_config(project.root).upstreams) == ["desk"]


@pytest.mark.parametrize(
    "table, line, words",
    [
        ("", 3, 'neither "url" nor "command"'),
        ('urll = "http://127.0.0.1"', 4, 'did you mean "url"?'),
        ('url = "desk.example"', 4, "is no URL"),
        ('url = "http://127.0.0.1/${A:-b}"', 4, "with no default"),
        ('command = "run \'a"', 4, "not closed"),
        ("command = []", 4, "is empty"),
        ("command = [1]", 4, "a list of its words"),
        ('command = "a"\nheaders = { A = "b" }', 5, "give a command `env`"),
        (URL + 'env = { A = "b" }', 5, "give a URL `headers`"),
        (URL + 'headers = "Authorization: Bearer hush"', 5, "a table of texts"),
        (URL + 'headers = { Authorization = "Bearer hush }', 5, "mend the TOML"),
        (URL + 'headers = { A = "b\\nC: d" }', 5, "HTTP does not allow"),
        (URL + 'headers = { A = "b", a = "c" }', 5, "given twice"),
        (URL + "[tool.toolbake.upstream.gitt]\n" + URL, 5, 'did you mean "git"?'),
    ],
)
def test_a_mistake_is_named_at_its_line(project, table, line, words):
    project.configure(["mcp"], HEAD + table)
    project.write_specs(SPECS)
    ran = project.run("generate")
    assert ran.code == 1 and f"pyproject.toml:{line}:" in ran.err
    assert words in ran.err and "hush" not in ran.err


def test_config_may_come_before_the_import(project):
    project.configure(["mcp"], HEAD + URL)
    project.write("t.json", json.dumps([{"name": "me", "description": "Me."}]))
    assert "import it with --name desk" in project.run("lint").err
    assert project.run("import", "t.json", "--name", "desk").code == 0


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("desk"))
    layers = '[tool.toolbake.python]\ninclude = ["toolbox"]\n'
    table = 'url = "${DESK_URL}"\nheaders = { X-App = "${DESK_APP}" }\n'
    project.configure(["mcp"], HEAD + table + layers)
    project.write_specs(SPECS)
    assert project.run("generate").code == 0
    return project


@pytest.fixture(autouse=True)
def variables(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("DESK_URL", "http://127.0.0.1")
    monkeypatch.setenv("DESK_APP", "notes")


def test_nothing_of_an_upstream_is_generated(desk):
    assert not any(b"DESK_" in data for data in desk.files().values())


@pytest.mark.parametrize(
    "variable, value, line, words",
    [
        ("DESK_APP", "", 5, "needs the variable DESK_APP, which is not set"),
        ("DESK_APP", "hush\nA: b", 5, "holds a line break"),
        ("DESK_URL", "hush", 4, "is no URL"),
    ],
)
def test_a_variable_that_does_not_fit(desk, monkeypatch, variable, value, line, words):
    monkeypatch.setenv(variable, value)
    ran = desk.run("call", "desk", "me")
    assert ran.code == 1 and f"pyproject.toml:{line}:" in ran.err
    assert words in ran.err and "hush" not in ran.err


def test_every_missing_layer_is_named_at_once(desk):
    ran = desk.run("serve", "desk")
    assert ran.code == 1 and 'include = ["toolbox", "http", "mcp"]' in ran.err


@pytest.mark.parametrize(
    "words, said",
    [
        ("serve desk,git", "git needs [tool.toolbake.upstream.git]"),
        ("serve desk,git --command server", "desk has an upstream in config"),
        ("serve desk --key-env DESK_APP", "--key-env needs --url or --command"),
        (
            "serve git --url http://127.0.0.1 --url http://127.0.0.2",
            "--url: give it only",
        ),
        ("serve git --command a --command b", "--command: give it only once"),
        ("serve git --approval deny --approval allow", "--approval: give it only once"),
        ("-C . serve git -C .", "-C: give it only once"),
        ("import a.json --name a --name b", "--name: give it only once"),
    ],
)
def test_wrong_usage(desk, words, said):
    ran = desk.run(*words.split())
    assert ran.code == 2 and said in ran.err


def test_a_slot_takes_one_value(app, project):
    values = "--value", "a=DESK_URL", "--json-value", "a=DESK_APP"
    ran = project.run("call", "app:tools", "count", *values)
    assert ran.code == 2 and "the slot a is given twice" in ran.err


@pytest.mark.parametrize(
    "command, on_windows, elsewhere",
    [
        (r'"C:\My Tools\a.exe" -x', [r"C:\My Tools\a.exe", "-x"], None),
        (r"C:\a\b.exe \\host\c", [r"C:\a\b.exe", r"\\host\c"], ["C:ab.exe", r"\hostc"]),
        (r'''a --in="b c" 'd e' ""''', ["a", "--in=b c", "d e", ""], None),
        (r'a "say \"b\"" "c\\"', ["a", 'say "b"', "c\\"], None),
        ("a --json='{\"b\": 1}'", ["a", '--json={"b": 1}'], None),
        (r"O'Brien\a O'Neil", [r"O'Brien\a", "O'Neil"], [r"OBrien\a ONeil"]),
    ],
)
def test_a_command_is_split_as_its_platform_does(command, on_windows, elsewhere):
    assert split_command(command, windows=True) == on_windows
    assert split_command(command, windows=False) == (elsewhere or on_windows)


@pytest.mark.parametrize("windows", [True, False])
def test_joined_words_split_again(windows):
    words = ["C:\\a b\\", 'a\\"b', "", "'a'", "b='c d'", "\\\\", "a\tb", "${A}"]
    assert split_command(join_command(words, windows), windows) == words
    with pytest.raises(ValueError, match="No closing quotation"):
        split_command('a "b', windows)


def test_what_python_writes_for_windows_splits_again():
    words = ["C:\\a b\\", 'a\\"b', "", "\\\\", 'say "a b"']
    assert split_command(subprocess.list2cmdline(words), windows=True) == words
