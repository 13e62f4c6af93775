"""Each module measures one published result, with the tests' scripted transcripts and model server."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
