#!/usr/bin/env bash
# Runs the tests marked `real_model` against a small real model, served on loopback.
# The first run installs llama.cpp and the model, about 1.4 GB, under .cache/real-model.
# Needs micromamba. Arguments go to pytest; `--install` only installs.
# The tests find the server at $TOOLBAKE_LOCAL_MODEL_URL.
set -euo pipefail
cd "$(dirname "$0")/../.."

python=${PYTHON:-.venv/bin/python}
files=${TOOLBAKE_SHARED:-../shared}/real-model
cache=$PWD/.cache/real-model

fail() {
    echo "real-model: $1" >&2
    exit 1
}

[ -f "$files/to_gguf.py" ] || fail "no $files/to_gguf.py; set TOOLBAKE_SHARED to the folder that holds real-model/"
mkdir -p "$cache"
[ -x "$python" ] || make setup

# Each step leaves its mark last, so one that was interrupted is done again.
if [ ! -f "$cache/llama.installed" ]; then
    command -v micromamba >/dev/null || fail "micromamba is needed, to install llama.cpp"
    rm -rf "$cache/llama"
    micromamba create --yes --quiet --prefix "$cache/llama" --override-channels -c conda-forge llama.cpp
    touch "$cache/llama.installed"
fi
if [ ! -f "$cache/model.gguf" ]; then
    "$python" -m venv --clear "$cache/venv"
    "$cache/venv/bin/pip" install --quiet --disable-pip-version-check gguf numpy huggingface_hub
    HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$cache/venv/bin/hf" download \
        HuggingFaceTB/SmolLM2-135M-Instruct config.json tokenizer.json model.safetensors \
        --local-dir "$cache/weights"
    "$cache/venv/bin/python" "$files/to_gguf.py" "$cache/weights" "$cache/model.part"
    mv "$cache/model.part" "$cache/model.gguf"
    rm -rf "$cache/weights" "$cache/venv"
fi
[ "${1:-}" != --install ] || exit 0

port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
export TOOLBAKE_LOCAL_MODEL_URL=http://127.0.0.1:$port
"$cache/llama/bin/llama-server" --model "$cache/model.gguf" --host 127.0.0.1 --port "$port" \
    -t 1 -tb 1 -np 1 -c 4096 --temp 0 --offline --jinja --chat-template-file "$files/tools.jinja" \
    >"$cache/server.log" 2>&1 &
server=$!
trap 'kill "$server" 2>/dev/null || true; wait "$server" 2>/dev/null || true' EXIT

waited=0
until curl --silent --fail --noproxy '*' --max-time 5 "$TOOLBAKE_LOCAL_MODEL_URL/health" >/dev/null; do
    kill -0 "$server" 2>/dev/null || fail "the server stopped; see $cache/server.log"
    [ $((waited += 1)) -lt 400 ] || fail "the server is not ready; see $cache/server.log"
    sleep 0.3
done

"$python" -m pytest -m real_model "$@"
