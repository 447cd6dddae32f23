"""What is said of the classes that `types` in [tool.toolbake.python] names."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "unknown-mapped-type": ("error", "`types` names no entry of a toolset's `$defs`."),
    "bad-mapped-class": ("error", "A mapped class cannot be imported or validated."),
    "mapped-class-unchecked": ("warning", "A mapped class needs a missing package."),
    "mapped-class-mismatch": ("error", "A mapped class does not fit its schema."),
}
