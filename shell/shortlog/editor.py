"""Having the user edit some text in their own editor."""

import os
import subprocess
import tempfile
from pathlib import Path

from shortlog import disk
from shortlog.environment import user_environment
from shortlog_core import limits
from shortlog_core.errors import UserError


def edited(text: str) -> str:
    """Blocks until the editor exits. Raises UserError if it fails."""
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(prefix="shortlog-") as folder:
        file = Path(folder, "message.txt")
        file.write_bytes(text.encode(errors="replace"))
        # As in git, the variable may hold a command with arguments, such as `code --wait`.
        status = subprocess.run(["sh", "-c", f'{editor} "$1"', "sh", file], env=user_environment()).returncode
        if status:
            raise UserError(f"The editor, {editor}, ended with status {status}, so nothing is changed.")
        return disk.read_text(file, limits.MESSAGE_CHARS)
