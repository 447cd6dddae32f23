# xgrammar, vLLM's default grammar compiler, for tests/corpus/test_grammars.py.
# It imports torch, so it has an environment of its own. Triton is only for a GPU.
if [ ! .cache/xgrammar/.installed -nt constraints.txt ]; then
    .venv/bin/python -m venv --clear .cache/xgrammar
    # pip follows the machine's settings, which may lead it to a CPU build; uv does not.
    .cache/xgrammar/bin/pip install --quiet --disable-pip-version-check --no-compile \
        --constraint constraints.txt torch
    .venv/bin/uv pip install --quiet --python .cache/xgrammar/bin/python \
        --constraint constraints.txt --excludes <(echo triton) --editable . --group xgrammar
    touch .cache/xgrammar/.installed
fi
