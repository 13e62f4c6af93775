"""With no model or a local one, no process attempts an outside connection."""

import json
import os
import sys
from pathlib import Path

import pytest

from darwin.models.embeddings import download_model
from support.requirements import require_namespaces, require_program

# strace records every attempt, also from compiled code. The namespace alone would only make the attempts fail.
TRACE_COMMAND = "unshare -rn strace -f --seccomp-bpf -qq -e trace=connect,sendmsg,sendmmsg -e signal=none -o calls"
SCRIPT = """
set -e
ip link set lo up
darwin serve transcripts > serve.log 2>&1 &
serve_pid=$!
"$PYTHON" -c "$MODEL_SERVER" > model.url &
model_pid=$!
trap 'kill $serve_pid $model_pid' EXIT
until grep -q "is serving" serve.log && test -s model.url; do kill -0 $serve_pid $model_pid; sleep 0.5; done
HF_HOME="$PWD/empty-cache" darwin harvest transcripts
darwin approve release-notes-style
darwin watch transcripts
darwin curate .
darwin find "write the notes for a release"
darwin doctor
darwin status --json > status.json
export DARWIN_MODEL=openai/scripted DARWIN_API_BASE=$(cat model.url)
HF_HOME="$PWD/empty-cache" darwin harvest transcripts --json > harvest.json
"""
# It runs within the network namespace, from which the test's own loopback interface is unreachable.
MODEL_SERVER = f"""
import sys
sys.path.append({str(Path(__file__).parent)!r})
from support.model_server import ModelServer
from support.release_notes import make_release_notes_script
server = ModelServer(make_release_notes_script())
print(server.url, flush=True)
server.serve_forever()
"""


@pytest.mark.slow
def test_whole_loop_attempts_no_outside_connection(standalone):
    require_namespaces()
    require_program("strace")
    require_program("ip")
    assert download_model()
    standalone.write_corrected_transcripts()
    standalone.variables |= {
        "PATH": f"{Path(standalone.command).parent}:{os.environ['PATH']}",
        "OPENAI_API_KEY": "unused",
        "PYTHON": sys.executable,
        "MODEL_SERVER": MODEL_SERVER,
    }
    standalone.command = "sh"
    standalone.run_process("-c", SCRIPT, wrapper=TRACE_COMMAND.split())

    calls = [line for line in (standalone.root / "calls").read_text().splitlines() if "AF_INET" in line]
    assert calls
    assert [call for call in calls if '"127.0.0.1"' not in call or "htons(53)" in call] == []
    assert json.loads((standalone.root / "status.json").read_text())[0]["status"] == "live"
    proposals = json.loads((standalone.root / "harvest.json").read_text())["proposals"]
    assert "release-notes" in [proposal["name"] for proposal in proposals]
    assert not (standalone.root / "empty-cache").exists(), "A harvest must not load the embedding model."
