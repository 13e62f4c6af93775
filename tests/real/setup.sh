#!/usr/bin/env bash
# Installs a small real model and the real harnesses into the directory $1, for `make test-real`.
# Needs micromamba and about 7 GB. A step that is already done is skipped.
set -euo pipefail
python=$PWD/.venv/bin/python
mkdir -p "$1" && cd "$1"

if [ ! -x tools/bin/ollama ]; then
  command -v micromamba >/dev/null || { echo "make test-real needs micromamba on PATH" >&2; exit 1; }
  micromamba create -y -q -p "$PWD/tools" -c conda-forge 'ollama=0.24.0=cpu*' 'nodejs>=24.16'
fi
export PATH=$PWD/tools/bin:$PATH

if [ ! -f npm/ready ]; then
  npm install --prefix "$PWD/npm" openclaw@2026.9.6 @anthropic-ai/claude-code@2.1.358 \
    @openai/codex@0.177.4 @earendil-works/pi-coding-agent@1.12.0
  # Recent npm skips install scripts, and this one puts Claude Code's binary in place.
  node npm/node_modules/@anthropic-ai/claude-code/install.cjs
  touch npm/ready
fi

# Only its prompt builder is called, which needs none of its dependencies.
if [ ! -d hermes ]; then
  "$python" -m pip install -q --no-deps --ignore-requires-python --target hermes hermes-agent==0.19.0
fi

if [ ! -f ollama/ready ]; then
  "$python" -c "
from huggingface_hub import snapshot_download
files = ['config.json', 'model.safetensors', 'tokenizer.json', 'tokenizer_config.json']
snapshot_download('HuggingFaceTB/SmolLM2-1.7B-Instruct', local_dir='m', allow_patterns=files)"
  cat > Modelfile <<'MODELFILE'
FROM ./m
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
MODELFILE
  port=$("$python" -c "import socket; print(socket.create_server(('127.0.0.1', 0)).getsockname()[1])")
  mkdir -p ollama
  export HOME=$PWD/ollama OLLAMA_HOST=127.0.0.1:$port OLLAMA_NO_CLOUD=1
  ollama serve > ollama/setup.log 2>&1 &
  trap "kill $!" EXIT
  for _ in $(seq 60); do ollama list >/dev/null 2>&1 && break; sleep 1; done
  ollama create smol -q q4_K_M -f Modelfile
  touch ollama/ready
  rm -r m
fi
