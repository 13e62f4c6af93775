"""Finds unambiguous standing instructions in English, German, Japanese and Chinese."""

import re

from darwin.signals.phrases import VERBS, compile_alternatives, is_correction_text, is_imperative, strip_quotation

_MAX_TURN_LENGTH = 600
_MAX_LENGTH = 300
_MIN_BYTE_COUNT = 12
# A quick prefilter: nearly every standing instruction has one of these words.
_STANDING_MARKER = re.compile(
    r"always|ever|now on|forward|future|each time|any time|next time|by default|as a rule|remember|keep in mind"
    r"|immer|\bnie|ab jetzt|ab sofort|nun an|jetzt an|grundsätzlich|künftig|zukunft|jedes mal|merk dir"
    r"|从今|从现在|以后|今后|每次|总是|始终|永远|记住|一律"
    r"|今後|これから|以後|次回?から|今度から|必ず|常に|毎回|覚えて|絶対"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b\w\.\w\.)(?<!\b[zB]\.)(?<!\b(?:etc|bzw)\.)\s+|(?<=[。！？])|\n+")
# Headings, lists, chat logs, role prompts and several paragraphs indicate pasted or generated text.
_PASTED = compile_alternatives(
    r"(?m:^\s*(?:#+ |[-*•] |\d+[.)] |<\w))|\n\s*\n[^\0]*\n\s*\n|\[\d+[/:.]\d+|(?m:[:：]\s*$)",
    r"^(?:you are (?:an?|the)|du bist|あなたは|你是)",
    r"\b(?:übersetze?|schreibt|schrieb|steht)\b[^:\n]*:|(?:翻译|翻訳|要約|总结|润色|校正)[^：:\n]*[：:\n]",
)
_LEAD_IN = re.compile(
    r"(?:(?:(?:no|nope|oh|ok|okay|btw|thanks|remember|note|rule|important|one more thing|nein|danke|übrigens|merk dir"
    r"|wichtig)\s*[,:;!—–-]+|also\b,?|and\b|but\b|so\b|please\b,?|und\b|aber\b|(?:好的?|另外|还有|不对|あと|それと|いや)[，、,])\s*)*",
    re.IGNORECASE,
)

_MORE_VERBS = "be|do|force-push|touch|modify|apologi[sz]e|assume|guess|invent|fabricate|let|respond|speak|treat"
_VERB = f"(?:{'|'.join(sorted(VERBS))}|{_MORE_VERBS})"
_ORDER = rf"(?:please )?(?:(?:always|never|don['’]t|do not|only|just) )?{_VERB} \S"
_YOU_MUST = r"(?:you (?:should|must|need to|have to) |i (?:want|need) you to |make sure (?:to|you) |remember to )"
_CONDITION = r"(?:(?:when(?:ever)?|if|before|after) (?:you|i|\w+ing)\b|(?:in|for) )[^,]{2,80}, "
FROM_NOW_ON = r"(?:from now on|going forward|in (?:the )?future)"
_AB_JETZT = r"(?:ab (?:jetzt|sofort)|von (?:nun|jetzt) an|in zukunft|(?:zu)?künftig)"
_GERMAN_VERB = (
    r"(?:verwende|nutze?|benutze?|schreibe?|antworte|frage?|führe?|mache?|nimm|gib|lass|lies|prüfe?|teste|committe|pushe"
    r"|lösche|ändere|nenne?|halte?|sag|sprich|duze?|sieze?|formatiere|starte|erstelle|füge?|setze?|schicke?|sende)"
)
_JAPANESE_REQUEST = r".*(?:(?:て|ないで|んで)(?:ください|下さい|ね)?|こと|お願い(?:します)?|禁止(?:です)?)[。！!]?$"
# These say that the instruction outlasts the task.
_DATED = compile_alternatives(
    rf"{FROM_NOW_ON},? (?:{_CONDITION})?{_YOU_MUST}?(?:{_ORDER}|no (?:more )?\w)",
    rf"{FROM_NOW_ON},? i(?: want|['’]d like| would like) (?!to\b)",
    rf"{_AB_JETZT} (?:bitte )?keine?n? .+ mehr[.!]*$",
    rf"(?:{_CONDITION})?{_ORDER}.* (?:from now on|going forward)[.!]*$",
    rf"(?:whenever|(?:every|each) time) (?:you|i ask)\b[^,]+, {_ORDER}",
    rf"(?:bitte )?{_AB_JETZT}[,:]? (?:bitte|{_GERMAN_VERB}\b|\w+st du|(?:immer|nie|niemals|keine?n?|nur) .*en[.!]*$)",
    rf"(?:bitte |{_GERMAN_VERB} )[^,]*\b{_AB_JETZT}\b",
    rf"(?:今後(?![のに])|これからは|以後|(?:次回?|今度)から){_JAPANESE_REQUEST}",
    r"(?:请?记住[，,：:])?请?(?:以后|今后|从现在(?:开始|起)|从今以后)(?!再|可能|也许|会|我们?会|有|的)"
    r".*(?:都|请|不要|别|一律|必须|记得|只用|统一)",
)
# These have the same form in the specification of one task.
_UNDATED = compile_alternatives(
    rf"(?:{_CONDITION})?{_YOU_MUST}?(?:please )?(?:always|never|don['’]t ever|do not ever) "
    rf"{_VERB} \S",
    rf"(?:bitte |{_GERMAN_VERB} )(?:[^\s,]+ ){{0,4}}(?:immer|nie|niemals|grundsätzlich)\b(?! noch| wieder)",
    rf"(?:.*(?:(?<![非正異通日])常に|毎回)|.*(?:とき|時|際|場合|前に)は、?必ず){_JAPANESE_REQUEST}",
    r"请?(?:永远(?:不要|别)|始终(?:使?用|保持)|一律)|请?每次.+[前后时][，,]?(?:都要|都必须|必须|都请|一定要)",
)
_ONE_OCCASION = compile_alternatives(
    r"\b(?:for now|right now|this time|today|tonight|tomorrow|this week|until|here|above|below|for the rest of"
    r"|(?:this|that|current) (?:task|session|chat|conversation|pr|branch|run|file|one|ticket|feature|function|test))\b",
    r"\b(?:vorerst|erst ?mal|diesmal|heute|hier|oben|diese[mrn]? (?:aufgabe|sitzung|chat|datei|branch))\b",
    "今回|今日|とりあえず|一旦|この(?:タスク|セッション|会話|ファイル)|这次|本次|今天|暂时|这个(?:任务|会话|文件)",
)
# The rule would not make sense without the conversation.
_DANGLING_REFERENCE = compile_alternatives(
    rf"\b(?:{_VERB}|like) (?:it|this|that|these|those|them)\b(?! (?:repo|project))|\b(?:this|that|the same) way\b",
    r"\b(?:das|es|(?:immer|nie|wieder) so)(?: (?:bitte|immer|nie|wieder|so|machen|ab|jetzt|sofort))*[.!]*$",
    "(?:そう|こう|これ[をはで]|それ[をはで]|[こそ]の(?:よう|形式|方法|やり方))|这样|那样|这么|那么|这种|这个(?!项目|仓库)",
)
# A step of the current plan, or an admonition that names no behavior.
_NOT_A_RULE = compile_alternatives(
    r"\b(?:(?:option|step|phase|schritt|variante) \w\b|the (?:one|plan|remaining|rest|first|second|latter)\b"
    r"|start with|add support|careful\w*|check first|weiter|aufpassen|vorsichtig\w*)",
    "よろしく|気を[つ付]け|注意(?:して|[。！!]|$)|再犯|别忘了[。！!]?$|小心",
)
# A complaint or a description that has the words of an instruction.
_DESCRIPTION = compile_alternatives(
    r"\b(?:ob|warum|wieso|(?:wie|für|nicht) immer)\b",
    "ので|けど|のに|エラー|直して|調べて|なぜ|很|太|麻烦|报错|为什么|都会",
    "[?？吗]",
)
# A requirement for the software being built is not an instruction to the agent.
_PRODUCT_PART = compile_alternatives(
    r"\b(?:buttons?|pages?|screens?|modals?|dialogs?|sidebar|navbar|dropdown|spinner|tooltip|endpoints?|the users?|app"
    r"|ui|visible|click\w*|on startup|seiten?|schaltfläche|knopf|ansicht|(?:be)?nutzern?|sichtbar)\b",
    "ボタン|画面|ページ|ユーザー|アプリ|按钮|页面|界面|用户|接口",
)
_PRODUCT_BEHAVIOR = compile_alternatives(
    r"\b(?:display|render|redirect|return|throw|hide|show(?! me)|sort|load|\w*zeig\w*|sortier\w*)\b",
    "表示|返す|返して|ようにして|显示|返回|启动",
)
_WORKING_PRACTICE = compile_alternatives(
    r"\b(?:use|run|commit|push|ask|tests?|verwende|nutze|benutze|frage?)\b", "使|実行|コミット|テスト|用|运行|提交|测试"
)
_STARTS_A_TASK = compile_alternatives(
    r"\b(?:implement\w*|build|create|refactor|add|function|feature|script|component|should|baue?|erstelle|soll\w*)\b",
    "実装|作成|作って|追加|機能|関数|实现|创建|添加|写一个|功能|函数",
)
_CONTINUATION = compile_alternatives(
    r"(?:except|unless|but|only|instead|außer|aber|stattdessen)\b|.*\binstead\b", "ただし|除非|但"
)


def find_standing_instructions(turn: str, has_code_edits: bool = False) -> list[str]:
    """Return each standing instruction in `turn`, verbatim, with its conditions and exceptions.

    `has_code_edits` says that the agent answered by editing code, as it does for a product requirement.
    """
    if len(turn) > _MAX_TURN_LENGTH or not _STANDING_MARKER.search(turn.lower()) or _PASTED.search(turn):
        return []
    own_text = strip_quotation(turn)
    sentences = [sentence.strip() for sentence in _SENTENCE_END.split(own_text) if sentence.strip()]
    cores = [_LEAD_IN.sub("", sentence, count=1) for sentence in sentences]
    has_task = any(_is_task(core) for core in cores if not (_DATED.match(core) or _UNDATED.match(core)))
    instructions = []
    for index, core in enumerate(cores):
        if _DATED.match(core):
            is_standing = not (has_code_edits and _PRODUCT_BEHAVIOR.search(core))
        else:
            is_requirement = _PRODUCT_BEHAVIOR.search(core) or (has_code_edits and not _WORKING_PRACTICE.search(core))
            is_standing = bool(_UNDATED.match(core)) and not (has_task or is_requirement)
        if not is_standing:
            continue
        start = own_text.index(core)
        end = start + len(core)
        for following in sentences[index + 1 :]:
            if not _CONTINUATION.match(following):
                break
            end = own_text.index(following, end) + len(following)
        is_truncated = own_text != turn and end >= len(own_text.rstrip()) and core[-1] not in ".!。！"
        if not is_truncated and _is_self_contained(own_text[start:end]):
            instructions.append(own_text[start:end])
    return instructions


def _is_task(sentence: str) -> bool:
    if _CONTINUATION.match(sentence):
        return False
    is_request = is_imperative(sentence) and not is_correction_text(sentence)
    return is_request or bool(_STARTS_A_TASK.search(sentence) or _PRODUCT_PART.search(sentence))


def _is_self_contained(instruction: str) -> bool:
    if len(instruction.encode(errors="replace")) < _MIN_BYTE_COUNT or len(instruction) > _MAX_LENGTH:
        return False
    vetoes = _ONE_OCCASION, _DANGLING_REFERENCE, _NOT_A_RULE, _DESCRIPTION, _PRODUCT_PART
    return not any(pattern.search(instruction) for pattern in vetoes)
