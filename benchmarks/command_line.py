"""The options and the output format that the benchmarks share."""

import argparse
import json
import tempfile
from contextlib import contextmanager
from pathlib import Path


def create_parser(description):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--json", action="store_true", help="print one JSON document")
    return parser


def format_results(results, indent=""):
    """Return one line per key. A dictionary that contains dictionaries is expanded on indented lines."""
    lines = []
    for name, value in results.items():
        if isinstance(value, dict) and any(isinstance(item, dict) for item in value.values()):
            lines.append(f"{indent}{name}:\n{format_results(value, indent + '  ')}")
        else:
            lines.append(f"{indent}{name}: {value}")
    return "\n".join(lines)


def print_results(results, as_json):
    print(json.dumps(results, indent=2) if as_json else format_results(results))


@contextmanager
def create_temporary_directory():
    with tempfile.TemporaryDirectory() as directory:
        yield Path(directory).resolve()
