"""python -m benchmarks.skills DATA --model NAME [--api-base URL] [--judge-model NAME] [--output DIR]

Writes a skill for each skill lesson in DATA/lessons.jsonl, and for each item in scenarios.yaml.
A judge compares each with the skill that the same model writes for one plain request. A missing skill counts as a loss.
"""

import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path

import skills_ref

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from benchmarks.skills.comparison import format_material, judge_skills, write_baseline
from benchmarks.skills.items import list_items
from darwin.errors import DarwinError
from darwin.harvest.collection import collect_sources
from darwin.harvest.writer.brief import build_brief, find_closest_skills
from darwin.harvest.writer.sources import build_request, create_skill
from darwin.ledger.context import Context
from darwin.models import Model
from darwin.settings import Settings
from darwin.skills.library import load_skill, parse_skill
from darwin.skills.triggers import validate_triggers

_TIMEOUT = 3000


def write_skill_files(directory, files):
    """Return the path of the SKILL.md, in a subdirectory with the skill's name."""
    directory /= parse_skill(directory / "SKILL.md", files["SKILL.md"]).name
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory / "SKILL.md"


def prepare_item(arguments, scratch_directory, item):
    """Return the context of a new ledger, and the brief that `darwin create` builds in it."""
    directory = scratch_directory / item.name
    options = {"model": arguments.model, "api_base": arguments.api_base, "model_timeout": _TIMEOUT}
    context = Context(Settings(home=directory / "darwin", **options))
    if item.history:
        collect_sources(context, [item.history], "all")
    request = build_request(context, item.description, str(item.session or ""))
    # A transcript's workspace is a path on its owner's machine.
    targets = [target.model_copy(update={"workspace": str(directory)}) for target in request.targets]
    skill_files = [write_skill_files(directory / "existing", {"SKILL.md": text}) for text in item.skills]
    request = replace(request, targets=targets, skill_files=skill_files)
    return context, build_brief(context, request, find_closest_skills(context, request))


def passes_trigger_test(proposal, brief, path):
    skill, written = load_skill(path), proposal.written
    requests = [signal.request for signal in brief.request.evidence if signal.task in written.trigger_tasks]
    siblings = [other for other in brief.skills if other.name != skill.name]
    return not any(validate_triggers(skill, requests + written.synthetic_requests, siblings, []))


def measure_item(arguments, item, prepared):
    (context, brief), directory = prepared, arguments.output / item.name
    material, result = format_material(brief), {"name": item.name, "group": item.group}
    directory.mkdir(parents=True)
    (directory / "material.md").write_text(material)
    with ThreadPoolExecutor(1) as pool:
        baseline = pool.submit(write_baseline, Model(context.settings, "baseline"), material)
        try:
            proposal = create_skill(context, brief.request)
        except DarwinError as error:
            return result | {"error": str(error)}
    files = proposal.written.files
    checklist = {"checklist.json": proposal.checklist.dump_json()} if proposal.checklist else {}
    path = write_skill_files(directory / "darwin", files | checklist)
    baseline_path = write_skill_files(directory / "baseline", {"SKILL.md": baseline.result()})
    text = "\n".join(text if name == "SKILL.md" else f"File {name}:\n{text}" for name, text in files.items())
    judge_options = {"model": arguments.judge_model, "api_base": arguments.judge_api_base}
    judge = Model(context.settings.model_copy(update=judge_options if arguments.judge_model else {}), "judge")
    result |= judge_skills(judge, material, {"darwin": text, "baseline": baseline.result()}, item.name)
    for author, skill_path in (("darwin", path), ("baseline", baseline_path)):
        result[author] |= {"format_errors": skills_ref.validate(skill_path.parent)}
    result |= {"kind": proposal.kind, "is_triggered": passes_trigger_test(proposal, brief, path)}
    (directory / "result.json").write_text(json.dumps(result, indent=1, ensure_ascii=False))
    return result


def summarize_results(results):
    written = [result for result in results if "error" not in result]
    summary = {"items": len(results), "written": len(written)}
    summary["pass the trigger test"] = sum(result["is_triggered"] for result in written)
    for author in ("darwin", "baseline"):
        summary[author] = {
            "valid": sum(not result[author]["format_errors"] for result in written),
            "preferred": sum(result["preferred"] == author for result in written),
            "kept unedited": sum(result[author]["keep_unedited"] for result in written),
            "with an invented command": sum(bool(result[author]["invented_commands"]) for result in written),
        }
    return summary | {result["name"]: result["error"] for result in results if "error" in result}


def main():
    parser = create_parser(__doc__)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", required=True)
    parser.add_argument("--api-base")
    parser.add_argument("--judge-model", help="default: the same model")
    parser.add_argument("--judge-api-base")
    parser.add_argument("--items", nargs="+", help="default: all")
    parser.add_argument("--output", type=Path, help="a new directory for the skills and the judgements")
    arguments = parser.parse_args()
    arguments.output = (arguments.output or Path(tempfile.mkdtemp(prefix="darwin-skills-"))).resolve()
    with create_temporary_directory() as scratch_directory:
        os.environ.setdefault("HF_HOME", str(Path.home() / ".cache/huggingface"))
        # The writer must not see the skills of this machine.
        os.environ.update(dict.fromkeys(("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"), str(scratch_directory)))
        os.chdir(scratch_directory)
        items = list_items(arguments.data, scratch_directory)
        items = [item for item in items if not arguments.items or item.name in arguments.items]
        prepared = [prepare_item(arguments, scratch_directory, item) for item in items]
        with ThreadPoolExecutor(len(items)) as pool:
            results = list(pool.map(partial(measure_item, arguments), items, prepared))
    groups = {result["group"]: [other for other in results if other["group"] == result["group"]] for result in results}
    summaries = {name: summarize_results(group) for name, group in (groups | {"all": results}).items()}
    print_results(summaries | {"output": str(arguments.output)}, arguments.json)


if __name__ == "__main__":
    main()
