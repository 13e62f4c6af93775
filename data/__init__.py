"""The synthetic sample workspace and the expectation suites."""

import json
import shutil
from pathlib import Path

_SAMPLE_HOME = "/home/owner"


def copy_sample(directory: Path) -> Path:
    """Copy the sample to `directory`, and point the workspaces in its transcripts at the copy."""
    shutil.copytree(Path(__file__).parent / "sample", directory, copy_function=shutil.copyfile)
    for transcript in directory.rglob("*.jsonl"):
        text = transcript.read_text("utf-8")
        transcript.write_text(text.replace(_SAMPLE_HOME, json.dumps(str(directory))[1:-1]), "utf-8")
    return directory
