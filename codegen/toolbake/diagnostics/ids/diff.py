"""What `toolbake diff` finds."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "breaking-tool": ("error", "A tool is removed, renamed or moved."),
    "breaking-call": (
        "error",
        "A parameter is removed, renamed, newly required or narrowed.",
    ),
    "breaking-result": ("error", "`returns` promises less than it did."),
    "breaking-effect": ("error", "A tool's `effect` is more dangerous."),
    "breaking-guard": (
        "error",
        "A guard is weaker: approval, `effect`, `keep`, or a value that the host sets.",
    ),
    "breaking-default": (
        "error",
        "A default is added, changed or removed in a tool that is not a `read`.",
    ),
    "breaking-code": (
        "error",
        "Python code that is not edited would read another field, class or value.",
    ),
    "breaking-wire": (
        "error",
        "A call written for a target's old tool JSON would be read as another.",
    ),
    "breaking-route": ("error", "A tool's `http` or `mcp` route is changed."),
    "deprecated-change": ("note", "A tool is newly deprecated."),
    "unjudged-change": ("warning", "A change is not known to be safe, or to break."),
    "new-loss": ("warning", "A target is newly unable to enforce part of a schema."),
    "safe-change": ("note", "What worked before the change still works."),
    "wording-change": ("note", "Only text that the model reads has changed."),
    "bad-revision": ("error", "git cannot give the specs at the revision."),
}
