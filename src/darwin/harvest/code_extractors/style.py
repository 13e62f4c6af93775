"""Extracts a ban on a format feature or phrase that the owner named in 3 corrections, and that the rewrites lack."""

import re
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from darwin.changes.lessons import Lesson, count_tasks
from darwin.evaluation.checks import compile_pattern
from darwin.evaluation.patterns import FORMAT_FEATURES, build_phrase_pattern
from darwin.harvest.code_extractors.evidence import REQUIRED_TASK_COUNT, derive_per_agent, remove_held_out
from darwin.signals.phrases import VERBS
from darwin.signals.records import Signal
from darwin.utils.identifiers import compute_short_id, slugify
from darwin.utils.words import (
    STOP_WORDS,
    WORD,
    get_content_words,
    is_revision,
    split_sentences,
    split_words,
    strip_pasted_text,
    summarize_request,
)

_QUOTED = re.compile(r"[\"“„「『«]([^\"“”„「」『』«»\n]{2,40})[\"”“」』»]|(?<!\w)['‘]([^'‘’\n]{3,40})['’](?!\w)")
_HIRAGANA_ONLY = re.compile(r"[\W\u3040-\u309f]+")
_REJECTS_BEFORE = re.compile(
    r"(?i)(?:\b(?:no|not|never|without|stop|quit|drop|lose|ditch|skip|remove|cut|avoid|rid of|don['’]t"
    r"|keine?[nr]?|ohne|nicht|nie|niemals|entferne?|streiche?)\s+(?:[\w'’-]+\s+){0,4}\W?"
    r"|(?:不要|别|不用|不许|不能|禁止|去掉|删掉|删除)[^，。！,.]{0,8})$"
)
_REJECTS_AFTER = re.compile(
    r"(?i)\w*\W?(?:\s+\w+){0,2}\s+(?:weg|raus|weglassen)\b"
    r"|[^、。，,.]{0,12}(?:やめ|使わない|使うな|書かない|入れない|付けない|不要|いらない|なし|禁止|消して|去掉|删掉)"
)
# The owner objects to one instance, or for one occasion.
_IS_LIMITED = re.compile(
    r"(?i)\b(?:this time|this one|for now|today|here|broken|dead|outdated|first|second|third|diesmal|dieses mal|heute"
    r"|hier|kaputt)\b|今回|今日|这次|今天|暂时"
)
_STATES_SCOPE = re.compile(r"(?i)\b(?:in|for|on|when|im|für|bei|beim)\s+\w|では|には|里|中")
_MAX_SUBJECT_TOKENS = 6
_NON_SUBJECT_WORDS = (STOP_WORDS | VERBS) - {"release", "post", "report", "commit", "update", "reply", "note"} | set(
    "draft prepare together s schreib schreibe erstelle verfasse entwirf mach mir einen eine einem dem des zum zur "
    "über von im 写 帮 我 请 一 个 份 篇 下 的 这 给 書 作 成".split()
)


class _Ban(NamedTuple):
    """Something that an output must not contain."""

    name: str
    description: str
    verb: str
    pattern: str
    """Matches it in an output."""
    names: str
    """Matches it in the owner's words."""

    def matches_output(self, text: str) -> bool:
        return compile_pattern(self.pattern).search(text) is not None

    def find_rejection(self, signal: Signal) -> str:
        """Return the sentence of `signal` that rejects it, or an empty string."""
        for sentence in _list_own_sentences(signal):
            for match in re.finditer(self.names, sentence, re.IGNORECASE):
                if _REJECTS_BEFORE.search(sentence[: match.start()]) or _REJECTS_AFTER.match(sentence, match.end()):
                    return sentence
        return ""

    def is_named_in(self, signal: Signal) -> bool:
        return any(re.search(self.names, sentence, re.IGNORECASE) for sentence in _list_own_sentences(signal))


_FEATURE_BANS = [
    _Ban(f"no-{feature.id}", feature.noun, "use", feature.pattern, feature.name_pattern) for feature in FORMAT_FEATURES
]


def extract_style_rules(signals: list[Signal]) -> Iterator[Lesson]:
    reactions = [signal for signal in signals if signal.by == "owner" and _has_rewritten_text(signal)]
    # A `request` counts only if it rejects the feature: the keyword detector misses some corrections.
    for ban in [*_FEATURE_BANS, *_list_phrase_bans(reactions)]:
        mentions = [signal for signal in reactions if ban.is_named_in(signal)]
        evidence = [
            signal
            for signal in mentions
            if not ban.matches_output(_get_texts(signal)[1])
            and (
                ban.find_rejection(signal)
                or (signal.kind == "correction" and ban.matches_output(_get_texts(signal)[0]))
            )
        ]
        yield from derive_per_agent(evidence, partial(_derive_lesson, ban, mentions))


def _list_own_sentences(signal: Signal) -> list[str]:
    return [
        sentence
        for sentence in split_sentences(strip_pasted_text(signal.text)[:600])
        if not _IS_LIMITED.search(sentence)
    ]


def _get_texts(signal: Signal) -> tuple[str, str]:
    """Return the text that the owner reacted to, and its rewrite."""
    case = signal.case
    return (case.output.text, case.rewrite.text) if case and case.rewrite else ("", "")


def _has_rewritten_text(signal: Signal) -> bool:
    """If the agent edited code in response, the owner spoke of the product, not of the agent's writing."""
    rewrite = signal.case.rewrite if signal.case and signal.kind in ("correction", "request") else None
    if not rewrite or any(call.edits_code for call in rewrite.calls):
        return False
    return is_revision(*_get_texts(signal))


def _list_phrase_bans(reactions: list[Signal]) -> list[_Ban]:
    bans: dict[str, _Ban] = {}
    for signal in reactions:
        for match in _QUOTED.finditer(strip_pasted_text(signal.text)[:600]):
            phrase = (match[1] or match[2]).strip(" .,!…")
            # A verb ending or a function word has too many other uses.
            if not get_content_words(phrase) or _HIRAGANA_ONLY.fullmatch(phrase) or len(phrase) < 2:
                continue
            pattern = f"(?i){build_phrase_pattern(phrase)}"
            names = r"[\W_]*".join(re.escape(part) for word in split_words(phrase) for part in re.split("['-]", word))
            ban = _Ban(slugify(f"no {phrase}") if phrase.isascii() else "", f'"{phrase}"', "write", pattern, names)
            if ban.find_rejection(signal) and ban.matches_output(_get_texts(signal)[0]):
                bans.setdefault(pattern, ban._replace(name=ban.name or _derive_phrase_name(phrase)))
    return list(bans.values())


def _derive_phrase_name(phrase: str) -> str:
    slug = slugify(phrase, 4)
    return slug.replace("rule-", "no-phrase-") if slug.startswith("rule-") else f"no-{slug}"


def _derive_lesson(ban: _Ban, mentions: list[Signal], agent: str, evidence: list[Signal]) -> Lesson | None:
    if count_tasks(signal for signal in evidence if ban.matches_output(_get_texts(signal)[0])) < REQUIRED_TASK_COUNT:
        return None
    rejections = [sentence for signal in remove_held_out(evidence) if (sentence := ban.find_rejection(signal))]
    subject = _find_common_subject([signal.request for signal in evidence])
    # Agents share a lesson only for the same kind of request.
    if not rejections or not (agent or subject):
        return None
    rule = f"do not {ban.verb} {ban.description}"
    if subject:
        text = f'For requests about "{subject}", {rule}.'
    elif scoped := next(filter(_STATES_SCOPE.search, rejections), ""):
        text = f"Follow the owner's correction on {ban.description}: “{scoped}”"
    else:
        text = f"In replies and documents, {rule}."

    agents = {signal.agent for signal in evidence}
    later = (signal for signal in mentions if signal.agent in agents and signal.time > evidence[-1].time)
    reversal = next(
        (signal for signal in later if [ban.matches_output(text) for text in _get_texts(signal)] == [False, True]), None
    )
    has_slug = re.search("[a-z]{3}", subject, re.IGNORECASE)
    return Lesson(
        id=compute_short_id("style", agent, ban.pattern),
        name=ban.name,
        kind="memory_rule",
        text=text,
        topic=slugify(f"{subject} style") if has_slug else "writing-style",
        importance="high",
        origin="code",
        question=f"Is the output free of {ban.description}?",
        check={"type": "not_regex", "pattern": ban.pattern},
        state="closed" if reversal else "open",
        reason=f"The owner has since asked for {ban.description}." if reversal else "",
        closed_time=reversal.time if reversal else 0,
        evidence=evidence,
    )


def _find_common_subject(requests: list[str]) -> str:
    """Return the longest noun phrase that the opening clause of every request contains, or an empty string."""
    openings = [" ".join(summarize_request(request).split()) for request in requests]
    common = (
        phrase
        for phrase in _list_phrases(openings[0])
        if all(re.search(rf"(?<![a-z]){re.escape(phrase)}", opening, re.IGNORECASE) for opening in openings)
    )
    return max(common, key=len, default="")


def _list_phrases(opening: str) -> Iterator[str]:
    tokens = list(WORD.finditer(opening))
    for start, first in enumerate(tokens):
        for last in tokens[start : start + (_MAX_SUBJECT_TOKENS if first[0].isascii() else 2 * _MAX_SUBJECT_TOKENS)]:
            if last[0].lower() in _NON_SUBJECT_WORDS or re.fullmatch(r"[\d\u3040-\u309f]+", last[0]):
                break
            if len(phrase := opening[first.start() : last.end()]) > (2 if phrase.isascii() else 1):
                yield phrase
