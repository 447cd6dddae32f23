"""Config, commands and the output folder."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "bad-config": ("error", "Config has an unknown key or a wrong value."),
    "literal-key": ("error", "Config holds a secret."),
    "unused-target": (
        "warning",
        "Config defines a target that `targets` does not list.",
    ),
    "no-specs": ("error", "The specs folder is missing."),
    "not-found": (
        "error",
        "A command names a toolset, tool or target that there is not.",
    ),
    "not-ours": (
        "error",
        "An output would overwrite a file that toolbake did not write.",
    ),
    "file-error": ("error", "A file cannot be read or written."),
    "stale-output": ("error", "`check` found a changed, missing or orphaned file."),
    "build-failed": (
        "error",
        "A worker process ended early, such as for lack of memory.",
    ),
}
