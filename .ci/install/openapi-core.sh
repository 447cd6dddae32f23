# Two independent judges for tests/http/test_corpus.py: openapi-core reads our requests back,
# and swagger2openapi converts Swagger 2.0 for it. openapi-core has an environment of its own,
# since it needs an older jsonschema-path than FastMCP does.
export TOOLBAKE_OPENAPI_TOOLS=${TOOLBAKE_OPENAPI_TOOLS:-$PWD/.cache/openapi-tools}
if [ ! -x "$TOOLBAKE_OPENAPI_TOOLS/node_modules/.bin/swagger2openapi" ]; then
    .venv/bin/python -m uv venv --quiet --clear --python .venv/bin/python "$TOOLBAKE_OPENAPI_TOOLS"
    .venv/bin/python -m uv pip install --quiet --compile-bytecode \
        --python "$TOOLBAKE_OPENAPI_TOOLS/bin/python" openapi-core==0.23.1
    npm install --silent --no-audit --no-fund --ignore-scripts --no-package-lock \
        --prefix "$TOOLBAKE_OPENAPI_TOOLS" swagger2openapi@7.0.8
fi
