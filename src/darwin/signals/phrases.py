"""Classifies a turn or a sentence by its phrases: corrections, praise, directives and acknowledgements."""

import re
from itertools import dropwhile

import re2

from darwin.utils.words import split_sentences, strip_pasted_text

_PREFIX_LENGTH = 400


def compile_alternatives(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_CLAUSE_START = r"(?:^|[.!,;:—–-]\s+|\n|\band |\bplease )"
_CORRECTION_PATTERNS = (
    r"^[^\pL\d]*(?:(?:ok(?:ay)?|uh+|hmm+|oh|ah|sorry|thanks|good|but|and|please)\W+)*"
    r"(?:no|nope|not|wrong|stop|wait|again|actually|ugh|undo|revert|nein)\b",
    r"\b(?:not|isn't|aren't) (?:correct|right|what i|true|working|how we|our)\b",
    r"\b(?:is|are|that's|it's) (?:wrong|incorrect|broken)\b",
    r"\b(?:doesn't|does not|didn't|don't|won't) (?:work|seem|look right|compile|build|match)\b",
    r"\bstill (?:\w+ )?(?:fail|broken|wrong|not|has|have|there|get|see|using)",
    r"\byou (?:forgot|missed|broke|didn't|did not|keep|ignored|left|used|never|skipped|should(?:n't)? have)\b",
    r"\bwhy (?:did|do|are|would)(?:n't)? you\b|\bi (?:already )?(?:told|said|asked|meant)\b",
    r"\bhow many times\b|\bmy point is\b|\bsame (?:problem|issue|mistake|thing|as last)\b",
    r"\b(?:we|i) (?:don't|do not|never) (?:use|want|say|do|write|like|put)\b",
    r"\btoo (?:long|wordy|verbose|formal|casual|many|much|short)\b|\bget rid of\b|, not\b|\bagain[.!,:]",
    rf"{_CLAUSE_START}(?:don't|do not|never|stop|drop|lose|ditch|skip|quit|redo) \w",
    r"[.!,;:—–]\s+no \w",
    r"\b(?:falsch|keine?n?|stimmt nicht|funktioniert nicht)\b",
    r"\b(?:(?:schon|ist|sind|hast|hat) wieder|nicht als|otra vez)\b|, (?:nicht|pas)\b",
    "不对|不要|别用|错了|不是这|还是不|去掉|違う|違い|間違|やめて|ないで|じゃなく|ではなく",
    "又.{0,20}了|又是|怎么又|为什么你|你为什么|また.{1,30}て(?:い|る)|なぜ.{1,30}た(?:の|ん)",
)
# This runs on every turn, and RE2 matches all alternatives in one pass.
_CORRECTION = re2.compile("|".join(_CORRECTION_PATTERNS).encode())
_FALSE_CORRECTION = re.compile(r"no,? (?:problem|worries|thanks|rush|need)|never mind|don't (?:worry|know|think)")
_PRAISE = compile_alternatives(
    r"\W*(?:(?:yes|yep|ok(?:ay)?|much|that's|that is|this is|that|it|looks|now)\W+)*"
    r"(?:thanks?|thx|perfect|great|good|better|nice|exactly|lgtm|works|ship it|approved|love it|spot on|danke)\b",
    r"\W*(?:谢谢|ありがとう|👍)",
)
# The text after a match is a third party's.
_QUOTATION_START = compile_alternatives(
    r"(?<!\bi )\b(?:says|said|wrote|writes|reads|sent|translate|summari[sz]e|proofread)\b[^:\n.]{0,40}:\s",
    r"\b(?:this|here['’]s|here is|the following)\b[\w ]{0,20}\b(?:e-?mail|message|page|ticket|comment|text|output|log)"
    r"\b[^:\n.]{0,30}:\s",
    r"(?<!remember )(?<!note )\bthis:\s|[\"“「][^\"”」]{60,}",
)
_ERROR = re.compile(
    r"(?m)^\W*(?:Traceback \(most|\w*(?:Error|Exception)\b.{0,20}:|(?:error|ERROR|fatal|panic)\b.{0,12}:|FAIL|npm ERR)"
    r"|\b\w+(?:Error|Exception): |--- FAIL|: command not found"
    r"|\b(?:ERROR|Error|error TS\d+):|\bexit(?:ed with)? (?:code|status):? [1-9]"
    r"|^\s+at \S.*:\d+:\d+"
)
_ACKNOWLEDGEMENT = compile_alternatives(
    r"\W*(?:sorry|apologies|got it|understood|noted|(?:you're |you are )?right|fair|sure|ok(?:ay)?|done|will do)\b",
    r"\W*(?:i(?:'ve| have|'ll| will)? )(?:removed?|dropped|drop|rewrote|rewritten|revised|cut|took out)\b",
    r"\W*(?:removed|dropped|fixed|revised|rewritten)(?:\W*$|.*[\"“])",
    r"\W*here(?:'s| is| are)\b.*\b(?:without|revised|rewritten|again|updated|plain)\b",
)
_FEATURE_REQUEST = re2.compile(
    r"(?i)\b(?:i wish|if only|it(?: would|'d) be (?:nice|great|good|handy) if) you (?:could|were able to|had)\b"
    r"|\bich wünschte,? du\b|wäre (?:schön|toll|gut),? wenn du .{1,80}könntest"
    r"|できたらいいのに|できればいいのに|要是你.{1,40}就好了|真希望你能".encode()
)

VERBS = frozenset(
    """add address alphabetise alphabetize answer append archive ask attach avoid back base begin branch build bump
    call capitalise capitalize catch cc change check cite clean close commit compare compress confirm convert
    copy create credit cut default delete deploy describe document double-check drop edit end ensure escape
    explain export extract file fill filter finish fix flag follow format give go greet group handle include
    indent install keep label lead leave limit link lint list load log look lowercase make mark measure mention
    merge move name note notify number open order pass pin place post prefer prefix preserve print publish pull
    push put quote raise read rebase rebuild record redact refer regenerate release remove rename reply report
    restart return reuse round run sanitise sanitize save say schedule search send set share show sign skip sort
    specify spell split squash start state stay stick store summarise summarize tag take tell test throw
    translate trim try update upload use validate verify wait warn wrap write""".split()
)
_LEAD_IN = re.compile(
    r"^[^\w`\"]*(?:(?:no(?=\s*[,.!:—–-])|nope|ok|okay|now|also|and|but|so|again|then|please|good|great|nice|thanks|sorry"
    r"|wait(?=\s*[,.!])|just|actually|ugh|hey|next time|once more|as i said|let's|(?:can|could|would|will) (?:you|we)"
    r"|you (?:forgot to|need to|should(?! not| have)|must(?! not)|have to|didn't|did not)|why didn't you"
    r"|i (?:told|asked|want|need) you to|i said|remember(?: to)?|(?:don't|do not) forget to|make sure "
    r"(?:to|you))\b[^\w`\"]*)*",
    re.IGNORECASE,
)
_BACK_REFERENCE = re.compile(
    r"(?:,?\s+(?:(?:for|to|on) (?:this|that|it|these)|too|as well|please|again|now|this time|instead))*"
    r"(?:[\s.!?。！？]|[:;]-?[)(/D])*$",
    re.I,
)
_IMPERATIVE_PREFIX = re.compile(r"(?:always|never|don't|do not|stop \w+ing|only|no \w)", re.IGNORECASE)
# "No emoji" is a directive, but "no time zone on that" and "no tests again" report an absence.
_ABSENCE_REPORT = re.compile(r"no \w[^,;]*\b(?:that|there|again|either)\b", re.IGNORECASE)
_NORM = re.compile(
    r"\b(?:should(?:n't)?(?! have)|must|(?<!\bi )(?:needs?|has|have|supposed) to|belongs?)\b|, (?:not|never)\b"
    r"|\bwe (?:don't|do not|never)(?! (?:have|need|know))\b"
    r"|\b"
    r"(?:instead of|rather than)\b"
    r"|\b(?:we|i) (?:always |never |only |don't |do not )?(?:use|prefer|want|write"
    r"|keep|put|say|call|bill|go by|rebase|squash)\b"
    r"|\b(?:bitte|soll\w*|muss|müssen|grundsätzlich|immer(?! noch)|nie(?:mals)?|keine?n?|statt|nimm|verwende|nutze"
    r"|benutze|schreib\w?)\b"
    r"|ください|[てで][。！]?$|べき|ではなく|じゃなく|こと。?$|请|一定要|不要|别|应该|必须|要用|改用|记得|一律"
    r"|\b(?:siempre|nunca|usa|debes?|toujours|jamais|utilise)\b",
    re.IGNORECASE,
)
# Complaints that imply a directive, each with its template.
_COMPLAINTS = {
    r"why (?:did|do|would) you (?!not\b|.* instead)(.+)": "do not {}",
    r"you (?:forgot|left out|missed|omitted) ((?:the|a|an|our|my) .+)": "include {}",
    r"where(?:'s| is| are) (the .+)": "include {}",
    r"(the .+?) (?:is|are) missing": "include {}",
}


def is_feature_request(turn: str) -> bool:
    return _FEATURE_REQUEST.search(turn[:_PREFIX_LENGTH].replace("’", "'").encode(errors="replace")) is not None


def is_correction_text(turn: str) -> bool:
    prefix = _FALSE_CORRECTION.sub("fine", turn[:_PREFIX_LENGTH].lower().replace("’", "'"))
    return _CORRECTION.search(prefix.encode(errors="replace")) is not None


def contains_error_output(turn: str) -> bool:
    return bool(_ERROR.search(turn))


def is_praise_text(turn: str) -> bool:
    prefix = turn[:_PREFIX_LENGTH]
    return bool(_PRAISE.match(prefix)) and not re.search(r"\b(?:but|except|though|another|again)\b", prefix)


def strip_quotation(turn: str) -> str:
    """Return `turn` up to where it introduces a third party's text, which must not count as the owner's."""
    return turn[: match.start()] if (match := _QUOTATION_START.search(turn)) else turn


def strip_acknowledgement(rewrite: str) -> str:
    """Remove the agent's acknowledgement of a correction, which often names the text that it removed."""
    lines = rewrite.strip().split("\n")
    if len(lines) > 2 and not lines[-2].strip() and re.match(r"I(?:'ve| have)? (?:removed|dropped|cut) ", lines[-1]):
        lines = lines[:-2]
    prefix = split_sentences(lines[0].replace("’", "'"))
    if not prefix or not _ACKNOWLEDGEMENT.match(prefix[0]) or lines[0].startswith(("-", "*", "#")):
        return "\n".join(lines)
    if len(lines) > 2 and not lines[1].strip():
        return "\n".join(lines[2:])
    return "\n".join([" ".join(dropwhile(_ACKNOWLEDGEMENT.match, prefix)), *lines[1:]]).strip()


def is_imperative(sentence: str) -> bool:
    first, _, rest = sentence.lower().removeprefix("re-").partition(" ")
    # "Build fails" and "test is red" open with a noun.
    is_report = re.match(r"(?:is|are|was|were|has|have|still|fail\w*|looks?|seems?|does\w*|did\w*)\b", rest)
    return bool(rest) and bool(_IMPERATIVE_PREFIX.match(sentence) or (first in VERBS and not is_report))


def is_directive(sentence: str) -> bool:
    return is_imperative(_LEAD_IN.sub("", sentence)) or (not sentence.endswith("?") and bool(_NORM.search(sentence)))


def extract_directives(turn: str) -> list[str]:
    """Return each sentence of `turn` that gives a directive, without its references to the current task."""
    directives = []
    for sentence in split_sentences(strip_quotation(strip_pasted_text(turn)[:500]).replace("’", "'")):
        core = _BACK_REFERENCE.sub("", _LEAD_IN.sub("", sentence))
        complaints = ((re.fullmatch(form, core, re.IGNORECASE), template) for form, template in _COMPLAINTS.items())
        # "You did X again, use Y" has its directive in the last clause.
        last_clause = _LEAD_IN.sub("", re.split(r"[,;:]\s|\s[-–—]\s", core)[-1])
        if len(core) > 200 or _ABSENCE_REPORT.match(_LEAD_IN.sub("", sentence)):
            continue
        if is_imperative(core):
            directives.append(core[0].lower() + core[1:])
        elif implied := next((template.format(match[1]) for match, template in complaints if match), ""):
            directives.append(implied)
        elif is_imperative(last_clause) and core.lower().startswith(("you ", "that", "this", "wrong", "it")):
            directives.append(last_clause)
        elif not sentence.endswith(("?", "？")) and _NORM.search(sentence) and core:
            directives.append(core)
    return directives
