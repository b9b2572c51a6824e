"""The names of the files that we keep about a session. A hook needs them before anything that is slow to import."""

import os
import re
import zlib
from pathlib import Path

PEER_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f-]{27})?(?=\.|$)")  # a UUID or its first 8 digits, ending a file's stem


def name_by_path(session: Path) -> str:
    """`STEM-CHECKSUM.jsonl`, with a long stem shortened."""
    return f"{session.stem[-80:]}-{zlib.crc32(os.fsencode(session.resolve())):08x}.jsonl"


def annex_of(session: Path, data: Path) -> Path:
    """The annex of another agent's session. It goes by the id if there is one, since some agents move their files."""
    peer_id = PEER_ID.search(session.name)
    return data / "annex" / (f"{peer_id[0]}.jsonl" if peer_id else name_by_path(session))
