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
    "import-renamed": (
        "note",
        "Two parameters had one name, so one was given another.",
    ),
    "import-dropped": ("note", "A key that a spec cannot hold was dropped."),
}
