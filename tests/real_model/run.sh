#!/usr/bin/env bash
# Runs the tests marked `real_model` against two small real models, served on loopback:
# SmolLM2-135M for the wires, and granite-4.0-350m, which can choose among tools, for `eval`.
# The first run installs llama.cpp and the models, about 1.8 GB, under .cache/real-model.
# Needs micromamba. Arguments go to pytest; `--install` only installs.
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

# Downloads a model, and converts it: FILE CONVERTER REPOSITORY [FURTHER FILES OF IT]
install_model() {
    [ ! -f "$cache/$1" ] || return 0
    "$python" -m venv --clear "$cache/venv"
    "$cache/venv/bin/pip" install --quiet --disable-pip-version-check gguf numpy huggingface_hub
    rm -rf "$cache/weights"
    HF_HUB_DISABLE_TELEMETRY=1 HF_HUB_DISABLE_UPDATE_CHECK=1 "$cache/venv/bin/hf" download \
        "${@:3}" config.json tokenizer.json model.safetensors --local-dir "$cache/weights"
    "$cache/venv/bin/python" "$files/$2" "$cache/weights" "$cache/model.part"
    mv "$cache/model.part" "$cache/$1"
    rm -rf "$cache/weights" "$cache/venv"
}
install_model model.gguf to_gguf.py HuggingFaceTB/SmolLM2-135M-Instruct
install_model granite.gguf granite_to_gguf.py ibm-granite/granite-4.0-350m chat_template.jinja
[ "${1:-}" != --install ] || exit 0

servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; wait 2>/dev/null || true' EXIT

# Serves a model, and puts its address in a variable: VARIABLE FILE [OPTIONS OF THE SERVER]
serve() {
    local port log=$cache/$2.log waited=0
    port=$("$python" -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    export "$1=http://127.0.0.1:$port"
    "$cache/llama/bin/llama-server" --model "$cache/$2" --host 127.0.0.1 --port "$port" \
        -t 1 -tb 1 -np 1 -c 4096 --temp 0 --offline --jinja "${@:3}" >"$log" 2>&1 &
    servers+=($!)
    until curl --silent --fail --noproxy '*' --max-time 5 "${!1}/health" >/dev/null; do
        kill -0 $! 2>/dev/null || fail "the server stopped; see $log"
        [ $((waited += 1)) -lt 400 ] || fail "the server is not ready; see $log"
        sleep 0.3
    done
}
serve TOOLBAKE_LOCAL_MODEL_URL model.gguf --chat-template-file "$files/tools.jinja"
serve TOOLBAKE_EVAL_MODEL_URL granite.gguf -fa off -ctk f32 -ctv f32 -ub 1024 --cache-ram 0

"$python" -m pytest -m real_model "$@"
