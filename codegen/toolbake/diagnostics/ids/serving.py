"""What `toolbake serve` and `toolbake call` say."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
    "bad-toolbox": ("error", "MODULE:TOOLBOX cannot be imported, or is no Toolbox."),
    "target-not-built": ("error", "The generated package lacks the target."),
    "needs-approval": ("warning", "A tool needs approval, and nothing gives it."),
    "serve-no-sdk": ("error", "The `mcp` package is not installed."),
    "serve-bad-address": ("error", "The server cannot listen on that host and port."),
    "serve-exposed": ("warning", "The server is open to other machines."),
}
