"""What lowering a tool for a target changes. The notes fill the committed reports."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "not-accepted": (
        "error",
        "The provider would refuse the tool even after lowering.",
    ),
    "too-many-tools": (
        "warning",
        "A toolset has more tools than a request should hold.",
    ),
    "not-strict": (
        "note",
        "The tool is past a limit of strict mode, and goes out plain.",
    ),
    "tool-renamed": ("note", "The provider refuses the tool's name."),
    "key-renamed": ("note", "The provider refuses a property's name."),
    "null-for-absent": ("note", "The model writes null to leave a field out."),
    "value-wrapped": (
        "note",
        "An optional field that may be null is wrapped in an object, and has a marker for leaving it out.",
    ),
    "map-as-pairs": ("note", "A map is written as a list of keys and values."),
    "value-as-text": ("note", "A value is written as JSON text."),
    "union-flattened": (
        "note",
        "A union's branches are merged, and told apart in words.",
    ),
    "reference-cut": ("note", "A recursive or very large type is given in words."),
    "constraint-moved": (
        "note",
        "A constraint is given in words, and checked only locally.",
    ),
    "annotation-moved": ("note", "A default, title or example is given in words."),
}
