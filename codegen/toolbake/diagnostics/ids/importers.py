"""What `toolbake import` says."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "import-bad-source": ("error", "The source cannot be read, or holds no tools."),
    "import-bad-name": ("error", "The toolset cannot have that name."),
    "import-spec-exists": ("error", "The spec exists, and `--force` was not given."),
    "import-bad-tool": ("error", "A tool is too broken to read, and is left out."),
    "import-bad-schema": ("error", "A tool's schema is malformed, so it is left out."),
    "import-bad-reference": (
        "error",
        "A `$ref` leads nowhere, or to another document.",
    ),
    "import-repaired": (
        "warning",
        "A fault was repaired, and the result needs a look.",
    ),
    "import-incomplete": ("warning", "The spec lacks something that has an effect."),
    "import-validator": (
        "warning",
        "Python code checks an argument, and a spec cannot.",
    ),
    "import-no-annotations": (
        "warning",
        "An MCP tool has no annotations, so its effect is unknown.",
    ),
    "import-not-forwarded": (
        "warning",
        "An MCP tool cannot be forwarded to its server, so it has no `mcp` key.",
    ),
    "import-unmapped": (
        "warning",
        "An imported function will not get its own Python type until config says so.",
    ),
    "import-secret": (
        "note",
        "A part of the source that may be a secret was recorded as a variable.",
    ),
    "import-withheld": (
        "warning",
        "A default or an example may be a secret, so it was left out.",
    ),
    "import-missing-header": (
        "warning",
        "The variable for a recorded header is not set, so the header was not sent.",
    ),
    "import-bad-record": (
        "error",
        "A spec's `source` or its `.imported` file is missing or cannot be read.",
    ),
    "import-conflict": (
        "error",
        "You and the source changed the same part of a spec in different ways.",
    ),
    "import-outdated": ("error", "The source has changed since it was imported."),
    "import-credential": (
        "note",
        "A parameter is a credential, so the host supplies it.",
    ),
    "import-effect": (
        "note",
        "An operation's words show a more cautious `effect` than its method does.",
    ),
    "import-renamed": (
        "note",
        "Two parameters had one name, so one was given another.",
    ),
    "import-dropped": ("note", "A key that a spec cannot hold was dropped."),
}
