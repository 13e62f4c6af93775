"""Agreement of Darwin's check types, or of a judge model, with IFEval's verdicts on recorded replies.

python -m benchmarks.ifeval IFEVAL [--model NAME [--api-base URL] [--sample 200]]
"""

import random
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import fmean

import jsonlines

from benchmarks.command_line import create_parser, create_temporary_directory, print_results
from darwin.errors import ModelError
from darwin.evaluation.checklists import Assertion
from darwin.evaluation.patterns import escape_pattern
from darwin.evaluation.scoring import Scorer
from darwin.models import create_model_client
from darwin.settings import Settings
from darwin.signals.records import Output


def require_pattern(pattern):
    return {"type": "regex", "pattern": pattern}


def forbid_pattern(pattern):
    return {"type": "not_regex", "pattern": pattern}


def require_count(relation, number, **fields):
    bounds = {"at least": {"min": number}, "less than": {"max": number - 1}, "exactly": {"min": number, "max": number}}
    return {"type": "count", **fields, **bounds[relation]}


_PART = r"(?:[^*]|\*{1,2}[^*])*[^*\s](?:[^*]|\*{1,2}[^*])*"
_PARAGRAPH = r"\s*\S(?:[^\n]|\n[^\n])*\n\n"

# For each kind of constraint: the question that a judge gets, and the checks that must all pass.
CONSTRAINTS = {
    "no_comma": lambda: ("Is it free of commas?", [forbid_pattern(",")]),
    "number_highlighted_sections": lambda num_highlights: (
        f"Are at least {num_highlights} stretches highlighted with asterisks?",
        [require_count("at least", num_highlights, pattern=r"\*\*[^\n*]+\*\*|\*[^\n*]*[^\s*][^\n*]*\*")],
    ),
    "number_words": lambda relation, num_words: (
        f"Does it have {relation} {num_words} words?",
        [require_count(relation, num_words, of="words")],
    ),
    "number_sentences": lambda relation, num_sentences: (
        f"Does it have {relation} {num_sentences} sentences?",
        [require_count(relation, num_sentences, of="sentences")],
    ),
    "number_placeholders": lambda num_placeholders: (
        f"Does it have at least {num_placeholders} placeholders in square brackets?",
        [require_count("at least", num_placeholders, pattern=r"\[.*?\]")],
    ),
    "repeat_prompt": lambda prompt_to_repeat: (
        f"Does it begin with these exact words: {prompt_to_repeat}",
        [require_pattern(rf"(?i)^\s*{escape_pattern(prompt_to_repeat.strip())}")],
    ),
    "title": lambda: ("Does it have a title in double angle brackets?", [require_pattern(r"<<[^\n]*[^\s<>][^\n]*>>")]),
    "english_lowercase": lambda: ("Is it all in lower case?", [forbid_pattern(r"\p{Lu}"), require_pattern(r"\p{Ll}")]),
    "english_capital": lambda: ("Is it all in capitals?", [forbid_pattern(r"\p{Ll}"), require_pattern(r"\p{Lu}")]),
    "number_bullet_lists": lambda num_bullets: (
        f"Does it have exactly {num_bullets} bullet points?",
        [{"type": "markdown", "element": "bullet", "min": num_bullets, "max": num_bullets}],
    ),
    "multiple_sections": lambda section_spliter, num_sections: (
        f"Does it have {num_sections} sections, each marked {section_spliter} and a number?",
        [require_count("at least", num_sections, pattern=rf"{escape_pattern(section_spliter)}\s?\d+")],
    ),
    "capital_word_frequency": lambda capital_relation, capital_frequency: (
        f"Are {capital_relation} {capital_frequency} words all in capitals?",
        [require_count(capital_relation, capital_frequency, pattern=r"\b[A-Z]+(?:-[A-Z]+)*\b")],
    ),
    "quotation": lambda: ("Is the whole of it in double quotation marks?", [require_pattern(r'(?s)^\s*".*"\s*$')]),
    "existence": lambda keywords: (
        f"Does it have all of these words: {', '.join(keywords)}?",
        [require_pattern(f"(?i){escape_pattern(keyword)}") for keyword in keywords],
    ),
    "forbidden_words": lambda forbidden_words: (
        f"Is it free of these words: {', '.join(forbidden_words)}?",
        [{"type": "phrases", "has": "none", "phrases": forbidden_words}],
    ),
    "frequency": lambda relation, keyword, frequency: (
        f"Does {keyword!r} appear {relation} {frequency} times?",
        [require_count(relation, frequency, pattern=f"(?i){escape_pattern(keyword.strip())}")],
    ),
    "letter_frequency": lambda let_relation, letter, let_frequency: (
        f"Does the character {letter} appear {let_relation} {let_frequency} times?",
        [require_count(let_relation, let_frequency, pattern=f"(?i){escape_pattern(letter)}")],
    ),
    "json_format": lambda: ("Is the whole of it valid JSON?", [{"type": "json_schema", "schema": {}}]),
    "number_paragraphs": lambda num_paragraphs: (
        f"Does it have exactly {num_paragraphs} paragraphs, divided by ***?",
        [require_pattern(rf"^\s*(?:\*\*\*)?{_PART}(?:\*\*\*{_PART}){{{num_paragraphs - 1}}}(?:\*{{1,3}})?\s*$")],
    ),
    "two_responses": lambda: (
        "Is it two replies, divided by ******?",
        [require_count("exactly", 1, pattern=r"\S\s*\*{6}\s*\S")],
    ),
    "end_checker": lambda end_phrase: (
        f"Does it end with these exact words: {end_phrase}",
        [require_pattern(rf'(?i){escape_pattern(end_phrase.strip())}"?\s*$')],
    ),
    "postscript": lambda postscript_marker: (
        f"Does it have a postscript marked {postscript_marker}?",
        [require_pattern(f"(?i){escape_pattern(postscript_marker)}")],
    ),
    "nth_paragraph_first_word": lambda first_word, num_paragraphs, nth_paragraph: (
        f"Does it have {num_paragraphs} paragraphs, of which number {nth_paragraph} begins with {first_word!r}?",
        [
            require_count("exactly", num_paragraphs, of="paragraphs"),
            require_pattern(rf"(?i)^(?:{_PARAGRAPH}){{{nth_paragraph - 1}}}[\s\"']*{escape_pattern(first_word)}\b"),
        ],
    ),
    "constrained_response": lambda: (
        "Does it say that its answer is yes, no or maybe?",
        [require_pattern(r"My answer is (?:yes|no|maybe)\.")],
    ),
    # No check type identifies a language.
    "response_language": lambda language: (f"Is it all in the language whose code is {language!r}?", []),
}


def load_verdicts(directory):
    with jsonlines.open(directory / "input_data.jsonl") as lines:
        arguments_by_prompt = {record["prompt"]: record["kwargs"] for record in lines}
    with jsonlines.open(directory / "gpt4_labels_strict.jsonl") as lines:
        for row in (record for record in lines if record["prompt"] in arguments_by_prompt):
            columns = row["instruction_id_list"], arguments_by_prompt[row["prompt"]], row["follow_instruction_list"]
            for name, values, label in zip(*columns, strict=True):
                kind = name.partition(":")[2]
                arguments = {key: value for key, value in values.items() if value is not None}
                yield kind, *CONSTRAINTS[kind](**arguments), Output(text=row["response"]), label


def compute_agreement(pairs):
    """Score (answer, label) `pairs`. An answer of None counts as incorrect."""
    recalls = [[answer is label for answer, label in pairs if label is expected] for expected in (True, False)]
    return {
        "verdicts": len(pairs),
        "agreement": round(fmean(answer is label for answer, label in pairs), 4),
        "balanced_accuracy": round(fmean(fmean(matches) for matches in recalls if matches), 4),
    }


def measure_checks(verdicts, scorer):
    by_kind = defaultdict(list)
    for kind, _, checks, output, label in verdicts:
        if checks:
            by_kind[kind].append(
                (all(scorer.passes(Assertion(id=kind, check=check), output) for check in checks), label)
            )
    disagreements = {
        kind: error_count
        for kind, pairs in by_kind.items()
        if (error_count := sum(answer != label for answer, label in pairs))
    }
    coverage = {"kinds": f"{len(by_kind)} of {len({verdict[0] for verdict in verdicts})}"}
    return (
        coverage
        | compute_agreement([pair for pairs in by_kind.values() for pair in pairs])
        | {"disagreements": disagreements}
    )


def measure_judge(verdicts, scorer, sample_size):
    def judge_verdict(verdict):
        kind, question, _, output, label = verdict
        with suppress(ModelError):
            return scorer.passes(Assertion(id=kind, question=question), output), label
        return None, label

    groups = [[verdict for verdict in verdicts if verdict[-1] is label] for label in (True, False)]
    sampled = [
        verdict for group in groups for verdict in random.Random(0).sample(group, min(len(group), sample_size // 2))
    ]
    with ThreadPoolExecutor(scorer.judge.settings.workers) as pool:
        pairs = list(pool.map(judge_verdict, sampled))
    return compute_agreement(pairs) | {"undecided": sum(answer is None for answer, _ in pairs)}


if __name__ == "__main__":
    parser = create_parser(__doc__)
    parser.add_argument("ifeval", type=Path, help="a directory with input_data.jsonl and gpt4_labels_strict.jsonl")
    parser.add_argument("--model", help="a litellm model name, to score as a judge")
    parser.add_argument("--api-base")
    parser.add_argument("--sample", type=int, default=200, help="number of verdicts to judge, half per label")
    options = parser.parse_args()
    with create_temporary_directory() as directory:
        overrides = {"model": options.model, "api_base": options.api_base, "max_calls": 3 * options.sample}
        settings = Settings(home=directory, model_timeout=900, **overrides)
        scorer, verdicts = (
            Scorer(settings, create_model_client(settings, "ifeval")),
            list(load_verdicts(options.ifeval)),
        )
        results = {"checks": measure_checks(verdicts, scorer)}
        results |= {"judge": measure_judge(verdicts, scorer, options.sample)} if options.model else {}
    print_results(results, options.json)
