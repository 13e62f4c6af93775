"""Time to lint and compare a large library, against skills-ref only validating it.

    python -m benchmarks.library SKILLS [--size 5000] [--json]

Each generated skill is a real skill with some words replaced. Every timing is of a new process, after its imports.
"""

import json
import multiprocessing
import re
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from random import Random
from statistics import median

from skills_ref import validate

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.ledger.context import Context
from darwin.maintenance.curator.analysis import LibraryAnalysis, analyze_overlap, lint_active_skills
from darwin.maintenance.curator.catalog import CatalogEntry
from darwin.models import Model
from darwin.settings import Settings
from darwin.skills.library import load_skills
from support.model_server import ModelServer, serve_in_thread


def generate_library(source_directory, output_directory, size):
    generator, originals = Random(0), [skill for skill in load_skills([source_directory]) if not skill.errors]
    vocabulary = sorted({word for skill in originals for word in re.findall(r"\b[a-z]{4,}\b", skill.body)})

    def replace_words(text, share):
        return re.sub(
            r"(?<= )[a-z]{4,}(?= )",
            lambda match: generator.choice(vocabulary) if generator.random() < share else match[0],
            text,
        )

    for index in range(size):
        skill, name = originals[index % len(originals)], f"{originals[index % len(originals)].name}-{index}"
        (output_directory / name).mkdir(parents=True)
        description = json.dumps(replace_words(skill.description, 0.2), ensure_ascii=False)
        (output_directory / name / "SKILL.md").write_text(
            f"---\nname: {name}\ndescription: {description}\n---\n{replace_words(skill.body, 0.05)}"
        )


def measure_skills_ref(root):
    start = time.perf_counter()
    for directory in (root / "skills").iterdir():
        validate(directory)
    return time.perf_counter() - start


def measure_darwin(root, url=None):
    start, settings = time.perf_counter(), Settings(home=root / "home", model=url and "openai/scripted", api_base=url)
    context = Context(settings)
    catalog = [CatalogEntry(skill) for skill in lint_active_skills(context, [root / "skills"])]
    analyze_overlap(context, LibraryAnalysis(catalog), url and Model(settings, "job"))
    return time.perf_counter() - start


def run_isolated(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure_library(source_directory, root, size):
    generate_library(source_directory, root / "skills", size)
    cold_seconds = run_isolated(measure_darwin, root)
    darwin_seconds, skills_ref_seconds = map(
        median,
        zip(
            *((run_isolated(measure_darwin, root), run_isolated(measure_skills_ref, root)) for _ in range(3)),
            strict=True,
        ),
    )
    with serve_in_thread(ModelServer(lambda request: '{"contradictions": []}')) as server:
        run_isolated(measure_darwin, root, server.url)
    seconds = {
        "skills_ref": skills_ref_seconds,
        "darwin": darwin_seconds,
        "darwin_cold": cold_seconds,
        "ratio": darwin_seconds / skills_ref_seconds,
    }
    return {
        "skills": size,
        **{name: round(value, 2) for name, value in seconds.items()},
        "model_calls": len(server.requests),
    }


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--size", type=int, default=5000)
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        results = measure_library(options.skills, directory, options.size)
    print_results(results, options.json)
