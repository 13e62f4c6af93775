"""python -m benchmarks.lessons DATA [--model NAME] [--api-base URL] [--homes NAME ...] [--output DIR]

DATA holds `lessons.jsonl` and the homes that it names. Without a model, it prints every proposal and the peak memory.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import jsonlines

from benchmarks.lessons.baseline import count_baseline_tokens
from benchmarks.lessons.scoring import Document, score_lessons
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.settings import Settings

_TIMEOUT = 3000


def run_harvest(arguments: argparse.Namespace, home: str, directory: Path) -> tuple[Document, int]:
    """Run the real command with an empty HOME. Return its JSON, and the peak memory of its largest process in MB."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("DARWIN_")}
    environment |= {
        "HOME": str(directory),
        "DARWIN_HOME": str(directory / "darwin"),
        "DARWIN_MODEL_TIMEOUT": str(_TIMEOUT),
    }
    environment |= {"DARWIN_MODEL": arguments.model or "", "DARWIN_API_BASE": arguments.api_base or ""}
    command = [sys.executable, "-m", "darwin", "harvest", str(arguments.data / home), "--since", "all", "--json"]
    with (directory / "stderr.txt").open("a") as log, (directory / "stdout.json").open("w+") as output:
        process = subprocess.Popen(command, env=environment, stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"The harvest of {home} failed:\n{(directory / 'stderr.txt').read_text()}")
        output.seek(0)
        return json.load(output), usage.ru_maxrss // 1024


def measure_home(arguments: argparse.Namespace, references: list[Document], home: str) -> Counter[str]:
    (directory := arguments.output / home.replace("/", "-")).mkdir(parents=True)
    result, peak_megabytes = run_harvest(arguments, home, directory)
    (directory / "result.json").write_text(json.dumps(result, indent=1, ensure_ascii=False))
    if not arguments.model:
        texts = "".join(f"\n  {item['name']} for {item['agent']}:\n{item['text']}" for item in result["proposals"])
        print(f"{home}: {len(result['proposals'])} proposals, peak memory {peak_megabytes} MB{texts}")
        return Counter()
    repeated, _ = run_harvest(arguments, home, directory)
    home_references = [item for item in references if item["home"] == home]
    api_base = arguments.judge_api_base if arguments.judge_model else arguments.api_base
    judge_model = arguments.judge_model or arguments.model
    settings = Settings(home=arguments.output / "judge", model=judge_model, api_base=api_base, model_timeout=_TIMEOUT)
    score = score_lessons(Model(settings, home), result["lessons"], home_references, arguments.data)
    details = [
        f"missed {reference['priority']} {reference['id']}: {reference['lesson']}"
        for reference in home_references
        if reference["id"] not in score.matched_ids
    ]
    for lesson, judgement in zip(result["lessons"], score.judgements, strict=True):
        details.append(f"{judgement.verdict} {judgement.same_as}: {lesson['text']} ({judgement.reason})")
    (directory / "judgements.txt").write_text("\n".join(details) + "\n")
    essential_ids = {item["id"] for item in home_references if item["priority"] == "essential"}
    counts = Counter(item.verdict for item in score.judgements)
    counts.update(
        essential=len(essential_ids),
        essential_found=len(essential_ids & score.matched_ids),
        reference=len(home_references),
        reference_found=len(score.matched_ids),
        found=len(result["lessons"]),
        matching=score.matching_count,
        baseline_tokens=count_baseline_tokens(arguments.data / home, directory / "darwin"),
        repeated_requests=repeated["usage"]["requests"],
        **result["usage"],
    )
    return counts


def format_row(name: str, counts: Counter[str]) -> str:
    pairs = [
        ("essential_found", "essential"),
        ("reference_found", "reference"),
        ("keep", "found"),
        ("matching", "found"),
    ]
    shares = [f"{counts[part]}/{counts[whole]}" for part, whole in pairs]
    tokens = f"{counts['input_tokens']:,} ({counts['input_tokens'] / counts['baseline_tokens']:.0%})"
    cells = [name, *shares, counts["harmful"], counts["requests"], tokens, f"{counts['output_tokens']:,}"]
    return f"| {' | '.join(map(str, [*cells, counts['repeated_requests']]))} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model")
    parser.add_argument("--api-base")
    parser.add_argument("--judge-model", help="Default: the same model.")
    parser.add_argument("--judge-api-base")
    parser.add_argument("--homes", nargs="+", help="Default: all.")
    parser.add_argument("--output", type=Path, help="A new directory for the reports and judgements.")
    arguments = parser.parse_args()
    arguments.output = (arguments.output or Path(tempfile.mkdtemp(prefix="darwin-lessons-"))).resolve()
    with jsonlines.open(arguments.data / "lessons.jsonl") as reader:
        references = list(reader)
    homes = arguments.homes or sorted({reference["home"] for reference in references})
    _ = Context(Settings(home=arguments.output / "judge")).ledger  # Created once, before the threads share it.
    with ThreadPoolExecutor(len(homes) if arguments.model else 1) as pool:
        rows = list(pool.map(partial(measure_home, arguments, references), homes))
    if arguments.model:
        print(
            "| Home | Essential | All | Kept | In reference | Harmful | Requests | Input tokens (of backpass)", end=""
        )
        print(f" | Output tokens | Requests on repeat |\n|---|{'--:|' * 9}")
        print(*map(format_row, [*homes, "Total"], [*rows, sum(rows, Counter())], strict=True), sep="\n")
    print(f"Reports: {arguments.output}")


if __name__ == "__main__":
    main()
