"""Checking a tool's `http` key."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "bad-route": (
        "error",
        "A tool's `http` key describes no request that can be made.",
    ),
    "unknown-argument": ("warning", "`http` names an argument that the tool lacks."),
}
