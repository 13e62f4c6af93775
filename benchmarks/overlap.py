"""Detection of reworded duplicates and contradictory rules that are inserted into real skill libraries.

    python -m benchmarks.overlap SKILLS [--tuning] [--model NAME --api-base URL] [--json]

The inserted items are model-written. Any other reported pair counts as a false positive, though some may be real.
"""

from pathlib import Path

import yaml

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.errors import ModelError
from darwin.maintenance.curator.contradictions import find_contradictions
from darwin.models import create_model_client
from darwin.settings import Settings
from darwin.skills.library import Skill, load_skills
from darwin.skills.overlap import find_overlaps


def load_fixture(name):
    return yaml.safe_load((Path(__file__).parent / f"planted/{name}.yaml").read_bytes())


def load_valid_skills(directory):
    return [skill for skill in load_skills([directory]) if not skill.errors]


def score_pairs(detected, expected):
    correct_count = len(detected & expected)
    return {"planted": len(expected), "found": correct_count, "false": len(detected) - correct_count}


def measure_duplicates(directory, split):
    items = load_fixture("duplicates")[split]
    copies = [
        Skill(item["name"], Path("planted", item["name"], "SKILL.md"), item["description"], item["body"])
        for item in items
    ]
    pairs = (pair for pair in find_overlaps(load_valid_skills(directory) + copies) if pair.kind == "duplicate")
    detected = {frozenset((pair.one.path.parent.name, pair.other.path.parent.name)) for pair in pairs}
    expected = {frozenset((item["of"], item["name"])) for item in items}
    return score_pairs(detected, expected) | {"false_pairs": sorted(map(sorted, detected - expected))}


def normalize_pairs(pairs):
    return {frozenset(rule.rstrip(".") for rule in rules) for rules in pairs}


def measure_contradictions(directory, split, model):
    skills, fixtures = load_valid_skills(directory), load_fixture("contradictions")
    by_name = {skill.path.parent.name: skill for skill in skills}
    for item in fixtures[split] + fixtures["compatible"]:
        for name, rule in zip(item["skills"], item["rules"], strict=True):
            by_name[name].body += f"\n\n- {rule}\n"
    try:
        reported = find_contradictions(skills, lambda one, other: one.path.parents[1] == other.path.parents[1], model)
    except ModelError as error:
        return {"model_error": str(error)}
    detected = normalize_pairs(contradiction.rules for contradiction in reported)
    expected, decoys = (normalize_pairs(item["rules"] for item in fixtures[name]) for name in (split, "compatible"))
    return score_pairs(detected, expected) | {"decoys_reported": len(detected & decoys)}


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("skills", type=Path)
    parser.add_argument("--tuning", action="store_true", help="use the set that the thresholds were tuned on")
    parser.add_argument("--model")
    parser.add_argument("--api-base")
    options = parser.parse_args()
    split = "tuning" if options.tuning else "fresh"
    with create_temporary_directory() as directory:
        settings = Settings(home=directory, model=options.model, api_base=options.api_base, model_timeout=900)
        results = {
            "contradictions": measure_contradictions(options.skills, split, create_model_client(settings, "benchmark"))
        }
    results |= {} if options.model else {"duplicates": measure_duplicates(options.skills, split)}
    print_results(results, options.json)
