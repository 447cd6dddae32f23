# The official MCP conformance suite, and the reference server that tools are forwarded to.
npm install --prefix .cache/mcp --no-package-lock --no-audit --no-fund --loglevel error \
    @modelcontextprotocol/conformance@0.2.0-alpha.12 @modelcontextprotocol/server-everything@2026.8.31
export PATH=$PWD/.cache/mcp/node_modules/.bin:$PATH
