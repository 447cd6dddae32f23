"""The advice of `toolbake lint`."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "missing-description": (
        "warning",
        "A tool, or a parameter whose name says nothing, has no description.",
    ),
    "long-description": ("warning", "A description is over 500 characters."),
    "deep-parameters": ("warning", "Parameters are nested over 3 objects deep."),
    "should-be-enum": ("warning", "A string's description lists its values."),
    "risky-string": (
        "warning",
        "A free string looks bound for a shell, SQL or a file path.",
    ),
    "undeclared-effect": ("warning", "A tool does not say what its `effect` is."),
    "similar-tools": (
        "warning",
        "Two tools are so alike that a model may mix them up.",
    ),
    "over-token-budget": ("warning", "A toolset costs more than `token_budget`."),
    "deprecated-tool": ("note", "A tool is deprecated, and still offered."),
    "outdated-mention": (
        "warning",
        "A tool's description or `after` names a deprecated tool or an alias.",
    ),
    "bad-ignore": ("warning", "A `# toolbake:` comment is malformed or names no rule."),
}
