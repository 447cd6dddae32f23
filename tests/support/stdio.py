"""The MCP SDK's transport to a server that it starts."""

import sys


def stdio(**entry):
    """For `mcp.Client`, from the `command`, `args` and so on of a client's entry."""
    from mcp import StdioServerParameters, stdio_client

    # The SDK's default is sys.stderr as it was at the first import of mcp, which
    # may be the buffer of an earlier test's Project.run. A process needs a real file.
    return stdio_client(StdioServerParameters(**entry), sys.__stderr__)
