"""Hashes session ids. The hook handler imports this module, so it may import only the standard library."""

from hashlib import sha256


def hash_session_id(session: object) -> str:
    """Return the name of a conversation in files that an agent reads, or that may be published."""
    return sha256(str(session).encode(errors="replace")).hexdigest()[:16]
