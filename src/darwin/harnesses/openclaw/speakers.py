"""Identifies the actual speaker of a turn that OpenClaw stores under the user role."""

import re

from darwin.harnesses.pi import Message
from darwin.transcripts.events import Turn, extract_text

_MACHINE_TEXT = re.compile(
    r"\[(?:OpenClaw |cron:|System Message|Inter-session message|Queued announce)|Read HEARTBEAT\.md"
    r"|A new session was started via|An async command (?:the user|you ran|did not run|completion event)"
    r"|A scheduled (?:reminder has been|cron event was) triggered|Pre-compaction memory flush"
    r"|A (?:background|subagent) task |OpenClaw runtime (?:context|event)|You are running a boot check"
)
_MACHINE_ANYWHERE = re.compile(r"\[Subagent Context\]|<<<EXTERNAL_UNTRUSTED_CONTENT")
# A labelled block of chat metadata, or of other people's messages.
_CONTEXT = re.compile(
    r"(?m)^[^\n]{0,200}(?:\(untrusted[^)\n]{0,80}\):|⟦openclaw:ctx⟧) *\r?\n"
    r"(?:```json\r?\n(?s:.*?)(?:^```|\Z)|(?:[^\r\n]+\r?\n?)*)"
)
_INSERTED = re.compile(
    r"(?s)(?:Context:\s*)?<(active_memory_plugin|relevant-memories)>.*?(?:</\1>|\Z)"
    r"|<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(?:<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)"
    r"|\[Chat messages since your last reply.*?(?:\[Current message - respond to this\]|\Z)"
)
# Lines that the gateway adds to a person's message.
_ANNOTATION = re.compile(
    r"(?m)^(?:Note: The previous agent run was aborted by the user\.|\[media attached[ :]|To send an image back, "
    r"|\[Queued messages while agent was busy\]|---\nQueued #\d+|System(?: \(untrusted\))?: \[).*\n?"
)
_LEADING = re.compile(r"(?:\s*(?:System(?: \(untrusted\))?: [^\n]*|\[[A-Za-z]{3} \d{4}-\d\d-\d\d \d\d:\d\d[^\]]*\]))*")
_REFERENCED = re.compile(r"Use the following explicitly referenced skills[^\n]*\n- ([\w.-]+)")
_IN_GROUP = re.compile(r'"is_group_chat": *true|"group_(?:subject|channel)"|\[Chat messages since your last reply')
_SENDER_ID = re.compile(r'"(?:sender_id|id)": *"?([\w@.+-]+)')


def is_shared_key(session_key: str, chat_type: object) -> bool:
    """Return whether people other than the owner can write to the conversation."""
    return chat_type in ("group", "channel") or bool(re.search(r"(?:^|:)(?:group|channel|hook):", session_key))


def parse_user_turn(payload: Message, is_shared: bool, owners: frozenset[str]) -> Turn:
    raw_text = extract_text(payload.content)
    text = _CONTEXT.sub("", _INSERTED.sub("", raw_text))
    text = _LEADING.sub("", _ANNOTATION.sub("", text), count=1).strip()
    origin = (payload.provenance or {}).get("kind", "external_user")
    if origin != "external_user" or not text or _MACHINE_TEXT.match(text) or _MACHINE_ANYWHERE.search(raw_text):
        is_report = "announce" in str((payload.provenance or {}).get("sourceTool"))
        return Turn("harness", text or raw_text, from_agent=origin == "inter_session" and not is_report)

    metadata = payload.openclaw or {}
    # The gateway's own blocks come first, so an id that a sender types cannot replace the real one.
    sender_match = _SENDER_ID.search("".join(_CONTEXT.findall(raw_text)[:2]))
    sender = str(metadata.get("senderId") or (sender_match[1] if sender_match else ""))
    if "senderIsOwner" in metadata:
        is_owner = metadata["senderIsOwner"] is True
    elif sender and owners:
        is_owner = sender in owners or sender in ("openclaw-control-ui", "openclaw-tui", "cli")
    else:
        is_owner = not is_shared and not _IN_GROUP.search(raw_text)
    referenced = _REFERENCED.match(text)
    if referenced:
        text = text.partition("User request:")[2].strip() or text
    return Turn("owner" if is_owner else "sender", text, referenced[1] if referenced else "")
