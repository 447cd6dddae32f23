"""What `toolbake serve` and `toolbake call` say."""

from .. import Severity

IDS: dict[str, tuple[Severity, str]] = {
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
