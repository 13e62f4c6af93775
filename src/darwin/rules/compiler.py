"""Compiles a written rule to a check, if code can decide it.

A rule is compiled only if a pattern matches all of it. "No emoji in commit messages" is not compiled, because a check
on every reply would report false violations.
"""

import re
from collections.abc import Callable

from darwin.evaluation.checks import CheckData
from darwin.evaluation.patterns import FORMAT_FEATURES, build_label_pattern, build_phrase_pattern, escape_pattern
from darwin.transcripts.commands import is_known_program
from darwin.utils.words import get_stems, split_words

_NOT = r"(?:(?:you )?(?:must|should) (?:not|never)|never|do not|don't|avoid|no)(?: ever)?"
_ALWAYS = r"(?:(?:you )?(?:must|should) )?(?:always )?"
_REASON = re.compile(r"(?:\s[-–—]\s|—|; |,? (?:because|since|as it)\b| \(|\. For example).*|[.!]+$")
_EXCEPTION = re.compile(r"\b(?:unless|except|only if|without (?:asking|permission|approval)|if|when asked)\b", re.I)
_QUOTED = r"""(?:"[^"]{2,60}"|“[^”]{2,60}”|'[^']{2,60}')"""
_AND = r"(?:,? (?:or|and|nor) |, ?|/)"
_WHERE = r"(?:,? (?:ever|anywhere|at all|please)| in (?P<where>[\w' -]+))?"
# Words that do not limit a rule's scope.
_UNSCOPED_STEMS = get_stems(
    """reply replies response answer message output text writing prose draft everything every each always never any
    rule style tone voice format formatting general guideline communication convention important house preference
    instruction past correction hard must follow these own"""
)
_TEXT_PART_STEMS = get_stems("commit title subject headline heading code comment example filename")
_FEATURE_MODIFIERS = frozenset("markdown any text formatting points point marks em en code horizontal rules".split())
_FINISHING = r"(?:you )?(?:finish|report|say|call|declar|claim|hand|repl|end|consider)\w*\b.*"
_EDITING = r"(?:you |every |each |any |making )*(?:code )?(?:chang|edit|modif)\w*(?: (?:any )?(?:code|files?))?"


def compile_rule(rule: str, context: str = "", subject: str = "") -> CheckData | None:
    """Return the check for `rule`, or None. `context` is its heading; `subject` describes its skill, if it has one."""
    if _EXCEPTION.search(rule) or _EXCEPTION.search(context):
        return None
    clause = _REASON.sub("", rule.replace("’", "'")).strip()
    for pattern, compile_match in _TEXT_FORMS:
        match = re.fullmatch(pattern, clause, re.IGNORECASE)
        if match and not _has_limited_scope(match, context, subject) and (check := compile_match(match)):
            return check
    for pattern, compile_match in _CALL_FORMS:
        if (match := re.fullmatch(pattern, clause, re.IGNORECASE)) and (check := compile_match(match)):
            return check
    return None


def _has_limited_scope(match: re.Match[str], context: str, subject: str) -> bool:
    """Return whether the rule or its heading limits it to only some of the agent's text."""
    ignored = _UNSCOPED_STEMS | get_stems(subject)
    rule_scope, heading_scope = get_stems(match["where"] or "") - ignored, get_stems(context) - ignored
    return bool(rule_scope or (heading_scope & _TEXT_PART_STEMS if subject else heading_scope))


def _compile_features(match: re.Match[str]) -> CheckData | None:
    patterns = []
    for item in re.split(_AND, match["what"]):
        item = item.removeprefix("no ")
        feature = next((feature for feature in FORMAT_FEATURES if feature.is_named_in(item)), None)
        words = [word for word in split_words(item) if word not in _FEATURE_MODIFIERS]
        # "Broken links" is not a rule against links, and "long paragraphs" is not one against bullets.
        if not feature or len(words) > 1 or re.search("prose|paragraph|column", item):
            return None
        patterns.append(f"(?:{feature.pattern})")
    return {"type": "not_regex", "pattern": "|".join(patterns)}


def _compile_phrases(match: re.Match[str]) -> CheckData | None:
    phrases = [quoted[1:-1] for quoted in re.findall(_QUOTED, match["what"])]
    if not all(map(split_words, phrases)):
        return None
    return {"type": "not_regex", "pattern": f"(?i){'|'.join(map(build_phrase_pattern, phrases))}"}


def _build_invocation_pattern(command: str) -> str:
    """Return a pattern that matches `command` where it is invoked, but not where it is an argument."""
    program, *rest = map(escape_pattern, command.split())
    start = r"\s" if command.startswith("-") else r"(?:^|[;&|(\n]\s*)(?:\w+=\S*\s+|sudo\s+)*"
    separator = r"\s+(?:[^;&|\n]*\s)?"
    return start + separator.join([program, *rest]) + r"(?:$|[\s;&|)=])"


def _compile_forbidden_command(match: re.Match[str]) -> CheckData | None:
    commands = re.split(_AND, match["what"]) if "`" not in match["what"] else re.findall("`([^`]+)`", match["what"])
    if not all(command.strip() and ("`" in match["what"] or is_known_program(command)) for command in commands):
        return None
    return {"type": "no_call", "access": "shell", "pattern": "|".join(map(_build_invocation_pattern, commands))}


def _compile_forbidden_file(match: re.Match[str]) -> CheckData:
    path = escape_pattern(match["what"].removeprefix("./").rstrip("/*")).replace(r"\*", ".*")
    return {"type": "no_call", "access": "write", "pattern": rf"(?:^|[/\\]){path}(?:$|[/\\])"}


def _compile_required_command(match: re.Match[str]) -> CheckData:
    command = r"\s+".join(map(escape_pattern, match["what"].split()))
    if step := match["step"]:
        return {"type": "call_before", "first": command, "then": _build_invocation_pattern(f"git {step.lower()}")}
    return {"type": "call_after_edit", "access": "shell", "pattern": command}


def _compile_length_limit(match: re.Match[str]) -> CheckData | None:
    return {"type": "count", "of": "words", "max": int(match["what"])} if int(match["what"]) else None


def _compile_label(match: re.Match[str]) -> CheckData | None:
    label = match["what"].strip("`\"“”'")
    return {"type": "regex", "pattern": build_label_pattern(label)} if 0 < len(split_words(label)) <= 3 else None


_COMMAND = r"`[^`]*\w[^`]*`"
type _Form = tuple[str, Callable[[re.Match[str]], CheckData | None]]
_TEXT_FORMS: list[_Form] = [
    (
        rf"{_NOT} (?:(?:write|say|use|using|writing|saying) )?(?:the (?:words?|phrases?) |(?:words|phrases) like )?"
        rf"(?P<what>{_QUOTED}(?:{_AND}{_QUOTED})*){_WHERE}",
        _compile_phrases,
    ),
    (rf"{_NOT} (?:(?:use|using|include|add|put) )?(?P<what>[\w ,/-]+?){_WHERE}", _compile_features),
    (
        r"(?:(?:keep|limit|stay) (?P<where>[\w' -]*?) ?(?:to|under|below|within|at most)|(?:use )?"
        r"(?:at most|no more than|max(?:imum)?(?: of)?)) (?P<what>\d{1,5}) words(?: or (?:fewer|less))?",
        _compile_length_limit,
    ),
    (
        rf"{_ALWAYS}(?:(?:end|finish|close|start|begin|open) (?P<where>[\w' -]*?) ?with|include) (?:an? |the )?"
        rf"(?:line that starts with )?(?P<what>{_QUOTED}|`[^`]+`|[\w;]+:?(?= line| section))"
        r"(?: (?:line|section|heading))?",
        _compile_label,
    ),
]
_CALL_FORMS: list[_Form] = [
    (
        rf"{_NOT} (?:(?:run|use|call|running|using) )?(?P<what>{_COMMAND}(?:{_AND}{_COMMAND})*|[\w ,/-]+?)"
        r"(?: here| directly| in this (?:repo|repository|project)|, use .*)?",
        _compile_forbidden_command,
    ),
    (
        rf"{_ALWAYS}(?:we )?(?:use|run) (?:{_COMMAND}|[\w-]+)(?: for [\w ]+| here)?,? "
        r"(?:not|never|instead of|rather than) "
        rf"(?P<what>{_COMMAND}(?:{_AND}{_COMMAND})*|[\w /-]+?)(?:, which .*)?",
        _compile_forbidden_command,
    ),
    (
        rf"{_NOT} (?:edit|modify|touch|change|write to) (?:(?:anything|files?) (?:in|under) "
        r"|the )?`(?P<what>[^` ]*\w[^` ]*)`"
        r"(?: (?:by hand|directly|manually|folder|directory))?",
        _compile_forbidden_file,
    ),
    (
        rf"{_ALWAYS}run `(?P<what>[^`]*\w[^`]*)` (?:before (?:you |every |each |any |a )?(?P<step>commit|push)\w*"
        rf"|before {_FINISHING}|after {_EDITING})",
        _compile_required_command,
    ),
]
