"""What the owner reads: the harvest report, proposals and verdicts, `darwin status` and `darwin doctor`."""

__all__ = [
    "content",
    "doctor",
    "excerpts",
    "failure_cases",
    "formats",
    "harvest",
    "problems",
    "renderer",
    "repository",
    "snapshot",
    "status",
    "word_document",
    "writer",
]
