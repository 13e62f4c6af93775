"""Detects failed tool calls, classifies their causes, and finds the call that then succeeded."""

import re
from collections.abc import Iterator

from darwin.signals.records import Case, Output, Signal, Step, signal_at
from darwin.signals.tasks import Exchange
from darwin.signals.turns import build_exchange_case
from darwin.transcripts.commands import PROBE_COMMANDS, find_command_risks, get_action, list_actions, split_commands
from darwin.transcripts.events import Conversation, Event
from darwin.utils.shell import split_shell_tokens
from darwin.utils.text import strip_ansi_colors
from darwin.utils.words import compute_coverage, split_words

_LOOK_AHEAD = 5
_ERROR_WORD = re.compile(
    r"error|fatal|not found|not recognized|no such|denied|illegal|invalid|unknown|unrecognized|cannot|can't"
    r"|failed|exception|missing|not a valid|unsupported|must "
)
_EXIT_LINE = re.compile(r"\(?(?:Command |Process )?exit(?:ed with)? code:? \d+\)?$", re.IGNORECASE)
# A status field, a bare heading, or a script runner's echo of its command.
_PREAMBLE = re.compile(r'"status"|\W*errors?\W*$|\$ \w', re.IGNORECASE)
_MISSING_PROGRAM = re.compile(
    r"command not found: ([\w.+-]+)|([\w.+-]+): (?:command )?not found$|'([\w.+-]+)' is not recognized as"
)
_SHELL_ERROR = re.compile(r"ParserError|statement separator|syntax error near|no matches found")
_VARIABLE_PART = re.compile(r"\S*[/\\]\S*|\S+\.[a-z]{1,4}\b|\b[0-9a-f]{7,}\b|\d+")
# A service outage, which no change to the call would have avoided.
_OUTAGE = re.compile(
    r"\b(?:429|50[0234]|529)\b.{0,40}(?:error|unavailable|gateway|many|time|load)"
    r"|(?:status|http|error)\D{0,8}(?:429|50[0234]|529)\b"
    r"|overloaded|rate.?limit|too many requests|service unavailable|bad gateway|temporar(?:y failure|ily unavailable)"
    r"|econnreset|connection reset|try again later"
)
_TEST_FAILURE = re.compile(
    r"(?m)^\W*(?:FAILED |FAIL\b|AssertionError|E +assert )|(?:^|[=,:(])\s*\d+ (?:failed|failing)\b"
    r'|script "(?:test|lint|check|typecheck)[^"]*" exited with code 1\b|^ *[1-9]\d* fail$|^\(fail\) '
)
# These are expected to fail while the agent's edits are incomplete.
_VERIFICATION_COMMAND = re.compile(r"\b(?:test|lint|check|build|vet|tsc|mypy|clippy|eslint|pytest)\b")


def detect_failures(conversation: Conversation, exchanges: list[Exchange]) -> Iterator[Signal]:
    corrected_ids = {id(exchange.previous_work) for exchange in exchanges if exchange.is_correction}
    for exchange in exchanges:
        for index, call in enumerate(exchange.calls):
            result = exchange.results.get(call.call_id)
            if not result or result.outcome != "failed":
                continue
            output = result.excerpt(2000)
            error = find_error_line(output)
            is_valid_call = _TEST_FAILURE.search(output) or _OUTAGE.search(error.lower())
            cause = "" if is_valid_call else _classify_failure(call, error)
            # A workaround that the owner objected to is not a fix.
            fix = find_fix(exchange, index) if cause and id(exchange) not in corrected_ids else None
            if not fix and not cause.startswith("missing:") and _is_testing_own_edits(exchange, call):
                cause = ""
            case, task = _build_fix_case(exchange, index, fix) if fix else None, exchange.task_id
            yield signal_at(result, conversation, "tool_failure", task, error, case, cause, exchange.task_skill)
            if fix:
                yield signal_at(fix, conversation, "recovery", task, fix.excerpt(300), cause=cause)


def _build_fix_case(exchange: Exchange, index: int, fix: Event) -> Case:
    calls = [*exchange.calls[max(0, index - 3) : index + 1], fix]
    *earlier_steps, failed_step, fix_step = (exchange.build_step(call, with_result=True) for call in calls)
    case = build_exchange_case(exchange, Output(calls=[failed_step]))
    case.before, case.rewrite = earlier_steps, Output(calls=[fix_step])
    return case


def _is_testing_own_edits(exchange: Exchange, failed: Event) -> bool:
    is_verification = bool(_VERIFICATION_COMMAND.search(failed.excerpt(300)))
    return is_verification and any(call.access == "write" for call in exchange.calls)


def find_error_line(output: str) -> str:
    """Return the line of a failed call's `output` that states the error."""
    lines = [line.strip() for line in output.split("\n") if re.search(r"\w", strip_ansi_colors(line))]
    candidates = [line for line in lines if not _EXIT_LINE.match(line) and not _PREAMBLE.match(line)]
    # Python and PowerShell put the reason last.
    if candidates and (candidates[0].startswith("Traceback") or "Line |" in output[:200]):
        return candidates[-1][:300]
    error_lines = [line for line in candidates if _ERROR_WORD.search(line.lower())]
    return (error_lines or candidates or lines or [""])[0][:300]


def find_missing_program(error: str) -> str:
    return match[match.lastindex or 0] if (match := _MISSING_PROGRAM.search(error)) else ""


def _classify_failure(call: Event, error: str) -> str:
    """Return a key that is equal for failures with the same cause, or an empty string for a probe."""
    error = strip_ansi_colors(error)
    # In a pipeline, the program that the error names need not be the first.
    programs = list_actions(call.excerpt(300)) if call.access == "shell" else ()
    action = next((name for name in programs if error.startswith(f"{name}: ")), call.action or call.tool)
    if program := find_missing_program(error):
        return f"missing:{program}"
    if _VERIFICATION_COMMAND.search(error) and not _ERROR_WORD.search(error.lower()) and "No module" not in error:
        return ""  # A test runner's banner, followed by its report.
    # A shell error is the same whichever program was about to run.
    source = "shell" if _SHELL_ERROR.search(error) else action
    if not error or _EXIT_LINE.match(error) or (source in PROBE_COMMANDS and "option" not in error):
        return ""
    return f"{source.partition(' ')[0]}:{normalize_error(error)}"


def normalize_error(error: str) -> str:
    """Return the same string for errors that differ only in paths, ids and numbers."""
    return " ".join(split_words(_VARIABLE_PART.sub(" ", error))[:12])


def find_fix(exchange: Exchange, index: int) -> Event | None:
    """Return the first similar call that succeeded shortly after the failed call at `index`."""
    failed, fix = exchange.calls[index], None
    failed_text = failed.excerpt(300)
    for call in exchange.calls[index + 1 : index + 1 + _LOOK_AHEAD]:
        if call.access == "write" and not fix:
            return None  # The agent edited a file, so the error was in its work and not in the call.
        if call.tool != failed.tool or exchange.get_outcome(call) != "ok":
            continue
        if (text := call.excerpt(300)) == failed_text:
            return None  # The same call succeeds now, so it was valid.
        action = get_action(text)
        is_probe = (action in PROBE_COMMANDS and action != get_action(failed_text)) or "--help" in text
        if not fix and not is_probe and compute_coverage(_extract_terms(failed_text), _extract_terms(text)) >= 0.3:
            fix = call
    return fix


def _extract_terms(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text))


def is_close_fix(failed: Step, fix: Step) -> bool:
    """Return whether `fix` changes at most 2 tokens of `failed`, adds no risk, and was not dictated by tool output."""
    old, new = set(_split_tokens(failed)), set(_split_tokens(fix))
    is_close = max(len(old - new), len(new - old)) <= 2 and "\n" not in failed.text + fix.text
    new_risks = find_command_risks(fix.text) - find_command_risks(failed.text)
    return is_close and not new_risks and not _was_dictated(failed, fix)


def _was_dictated(failed: Step, fix: Step) -> bool:
    """Return whether `fix` chains another program, or adds a phrase, that occurs in the output of `failed`."""
    is_longer = len(split_commands(fix.text)) > len(split_commands(failed.text))
    new_actions = set(list_actions(fix.text)) - set(list_actions(failed.text)) if is_longer else ()
    added = [token for token in _split_tokens(fix) if token not in _split_tokens(failed) and len(token) > 2]
    return any(name in failed.result for name in new_actions) or sum(token in failed.result for token in added) > 2


def _split_tokens(step: Step) -> list[str]:
    """Return a shell command's words, or another tool's argument names and `name=value` pairs."""
    if step.access == "shell":
        return split_shell_tokens(step.text)
    return [token for name, value in re.findall(r"(\w+)=(\S*)", step.text) for token in (name, f"{name}={value}"[:40])]
