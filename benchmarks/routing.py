"""Top-1 errors of `darwin find`, against plain BM25 over names and descriptions.

    python -m benchmarks.routing SKILLS QUERIES.jsonl [--json]

The search's weights were chosen on planted/requests.yaml, which is model-written, and not on these queries.
"""

import json
import re
from pathlib import Path

import bm25s
import yaml

from benchmarks.command_line import create_parser, print_results
from darwin.skills.library import load_skills
from darwin.skills.search import search_skills


def create_bm25_search(skills):
    def tokenize(text):
        return re.findall(r"\w+", text.lower())

    model = bm25s.BM25()
    model.index([tokenize(f"{skill.name} {skill.description}") for skill in skills], show_progress=False)
    return lambda query: skills[model.get_scores(tokenize(query)).argmax()]


def count_errors(requests, skills):
    searches = {
        "bm25": create_bm25_search(skills),
        "find": lambda query: search_skills(query, skills)[0].skill,
        "find_by_the_listing_alone": lambda query: search_skills(query, skills, listed_only=True)[0].skill,
    }
    error_counts = {
        name: sum(search(query).name != expected for query, expected in requests) for name, search in searches.items()
    }
    return {"requests": len(requests), **error_counts, "ratio": round(error_counts["find"] / error_counts["bm25"], 3)}


def load_tuning_requests():
    by_skill = yaml.safe_load((Path(__file__).parent / "planted/requests.yaml").read_bytes())
    return [(query, name) for name, queries in by_skill.items() for query in queries]


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("queries", type=Path)
    options = parser.parse_args()
    library, rows = load_skills([options.skills]), map(json.loads, options.queries.read_text().splitlines())
    held_out = [(row["query"], row["owner_skill"]) for row in rows if not row["boundary"]]
    results = {"held_out": count_errors(held_out, library), "tuning": count_errors(load_tuning_requests(), library)}
    print_results(results, options.json)
