"""Reading and checking specs."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "syntax": ("error", "The file is not valid YAML, JSON or TOML."),
    "duplicate-key": ("error", "A mapping gives one key twice."),
    "too-deep": ("error", "Nesting, or a chain of references, is past its limit."),
    "too-large": ("error", "A file, or what it expands to, is past its limit."),
    "unknown-key": ("error", "A spec or a tool has a key that the format lacks."),
    "unknown-keyword": ("error", "A schema has a key that is no keyword."),
    "unsupported-keyword": (
        "error",
        "`$id`, `$dynamicRef` and their like are not taken.",
    ),
    "wrong-value": ("error", "A key has a value of the wrong kind."),
    "bad-pattern": ("error", "A regex does not compile."),
    "not-an-object": (
        "error",
        "A tool's `parameters` describe something else than an object.",
    ),
    "unresolved-reference": ("error", "A `$ref` points at no schema."),
    "remote-reference": ("error", "A `$ref` leaves the specs folder."),
    "reference-cycle": (
        "error",
        "References go round without passing a property or an item.",
    ),
    "bad-slot": (
        "error",
        "`valueFrom`, `hidden` or `enumFrom` stands where it has no one meaning.",
    ),
    "unknown-path": ("error", "`keep` has a path that `returns` lacks."),
    "duplicate-alias": (
        "error",
        "An alias is also a tool of its file, or another tool's alias.",
    ),
    "bad-toolset-name": (
        "error",
        "A file's name is reserved, or gives another file's module.",
    ),
    "bad-example": (
        "error",
        "A tool's example is not a valid call. Config may lower this one.",
    ),
    "bad-default": (
        "warning",
        "A schema forbids its own default, which then counts as none.",
    ),
    "bad-schema-example": (
        "warning",
        "A schema forbids one of its `examples`, which is not sent.",
    ),
    "unsatisfiable": (
        "warning",
        "No value can satisfy a tool's parameters, or one of them.",
    ),
    "rounded-number": (
        "warning",
        "A number has more digits than a 64-bit float holds.",
    ),
    "broken-link": ("warning", "A link in the specs folder leads nowhere."),
    "unknown-format": ("warning", "A `format` looks like a checked one, but is not."),
    "idle-keyword": ("warning", "A bound is for another type than its schema's."),
    "unlisted-required": (
        "warning",
        "`required` has a near miss of a property's name.",
    ),
    "class-name-taken": (
        "warning",
        "Two tools, or a tool and a type, give one class name.",
    ),
    "cache-needs-read": ("warning", "`cache` is set on a tool that is not a read."),
    "unknown-tool": ("warning", "`after`, or config, names a tool that no spec has."),
    "duplicate-tool": (
        "warning",
        "Two toolsets have a tool or an alias of one name, so cannot be combined.",
    ),
}
