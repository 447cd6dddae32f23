"""What `toolbake probe` says."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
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
