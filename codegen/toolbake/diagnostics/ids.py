"""Every diagnostic id, by area."""

from functools import cache
from typing import TypeAlias

from . import Severity

Ids: TypeAlias = dict[str, tuple[Severity, str]]
"""The usual severity and the meaning of each id."""

DIFF_IDS: Ids = {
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
HTTP_IDS: Ids = {
    "bad-route": (
        "error",
        "A tool's `http` key describes no request that can be made.",
    ),
    "unknown-argument": ("warning", "`http` names an argument that the tool lacks."),
}
IMPORT_IDS: Ids = {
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
    "import-guard": (
        "warning",
        "Python code decides who may call a tool, so the tool needs approval or is left out.",
    ),
    "import-changed": (
        "note",
        "An imported function will run in another way than it did.",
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
    "import-unmatched": (
        "warning",
        "`--flatten`, `--hide` or `--effect` matches nothing.",
    ),
    "import-not-flat": (
        "note",
        "A body cannot be flattened without changing its meaning.",
    ),
    "import-host-value": (
        "note",
        "A hidden parameter is required and has no default, so the host supplies it.",
    ),
    "import-renamed": (
        "note",
        "Two parameters had one name, so one was given another.",
    ),
    "import-dropped": ("note", "A key that a spec cannot hold was dropped."),
}
LINT_IDS: Ids = {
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
EVAL_IDS: Ids = {
    "eval-no-cases": ("error", "There is no case to ask."),
    "eval-unfinished": ("error", "The model's turn was cut off, or ended in an error."),
    "eval-bad-results": ("error", "A file is not one that `eval --json` wrote."),
}
PROBE_IDS: Ids = {
    "probe-bad-target": (
        "error",
        "The target is not in the config, or has no endpoint.",
    ),
    "probe-no-tools": ("error", "There are no tools, or none of that name."),
    "probe-missing-key": ("error", "The key's variable is not set, or none is named."),
    "probe-padded-key": (
        "error",
        "The key has spaces, quotes or other stray characters.",
    ),
    "probe-refused-key": ("error", "The endpoint refused the key."),
    "probe-expired-key": ("error", "The key or token has expired."),
    "probe-quota": ("error", "The account is over a rate limit, or out of credit."),
    "probe-unreachable": ("error", "No reply came from the base URL."),
    "probe-bad-url": ("error", "The base URL is malformed, or the API is not there."),
    "probe-server-error": ("error", "The server failed."),
    "probe-unknown-model": ("error", "No model is named, or the endpoint lacks it."),
    "probe-no-choices": ("error", "The reply has no choices."),
    "probe-bad-reply": (
        "error",
        "The reply is too large, or not of the target's wire.",
    ),
    "probe-refused": ("error", "The request was refused, and no one tool is at fault."),
    "probe-too-many-tools": ("error", "The tools cannot all go in one request."),
    "probe-root-schema": ("error", "The endpoint refuses a tool's root schema."),
    "probe-union": ("error", "The endpoint refuses a union in a tool's schema."),
    "probe-keyword": ("error", "The endpoint refuses a keyword in a tool's schema."),
    "probe-tool-refused": ("error", "The endpoint refuses a tool, for another reason."),
    "probe-no-call": ("error", "The tools were taken, but no whole call came back."),
    "probe-field-names": ("error", "A call has field names that its schema lacks."),
    "probe-invalid-call": ("error", "A call is of no tool, or its spec forbids it."),
}
PROJECT_IDS: Ids = {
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
MAPPED_CLASS_IDS: Ids = {
    "unknown-mapped-type": ("error", "`types` names no entry of a toolset's `$defs`."),
    "bad-mapped-class": ("error", "A mapped class cannot be imported or validated."),
    "mapped-class-unchecked": ("warning", "A mapped class needs a missing package."),
    "mapped-class-mismatch": ("error", "A mapped class does not fit its schema."),
}
SERVING_IDS: Ids = {
    "bad-toolbox": ("error", "The Toolbox or the toolset cannot be loaded."),
    "target-not-built": ("error", "The generated package lacks the target."),
    "needs-approval": ("warning", "A tool needs approval, and nothing gives it."),
    "bad-value": ("error", "A key or a slot's value is missing, or does not fit."),
    "no-route": ("warning", "A tool with neither `http:` nor `mcp:` is left out."),
    "no-upstream": ("error", "The MCP server to forward to cannot be reached."),
    "stale-package": ("warning", "The generated package is older than the specs."),
    "serve-no-sdk": ("error", "The `mcp` or `httpx2` package is not installed."),
    "serve-bad-address": ("error", "The server cannot listen on that host and port."),
    "serve-exposed": ("warning", "The server is open to other machines."),
}
SPEC_IDS: Ids = {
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
    "bad-condition": (
        "error",
        "`approval.when` tests a parameter, a type or a value that no call can have.",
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
    "bad-case": (
        "error",
        "A case names a tool, an argument or a value that no call can have. Config may lower this one.",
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
LOWERING_IDS: Ids = {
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

AREAS = {
    "What `toolbake diff` finds": DIFF_IDS,
    "Checking a tool's `http` key": HTTP_IDS,
    "What `toolbake import` says": IMPORT_IDS,
    "The advice of `toolbake lint`": LINT_IDS,
    "What `toolbake probe` says": PROBE_IDS,
    "What `toolbake eval` says": EVAL_IDS,
    "Config, commands and the output folder": PROJECT_IDS,
    "The classes that `types` in config names": MAPPED_CLASS_IDS,
    "What `toolbake serve` and `toolbake call` say": SERVING_IDS,
    "Reading and checking specs": SPEC_IDS,
    "What lowering a tool for a target changes": LOWERING_IDS,
}


@cache
def known() -> dict[str, Severity]:
    """Each id with the severity that it has unless config changes it."""
    return {id: entry[0] for ids in AREAS.values() for id, entry in ids.items()}
