"""A Toolbox as a server of the official `mcp` SDK, and tools that forward to a server."""

from ._forward import bind
from ._questions import ask
from ._server import server

__all__ = ["ask", "bind", "server"]
