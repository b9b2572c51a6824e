"""Walking a folder for names or lines, in another process, which a timeout can end."""

import asyncio
import json
import os
import re
import shutil
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from pathlib import Path

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.rules import path_matcher
from shortlog_core.text import short_path
from shortlog_core.tools.builtin.grep_search import Query

_NEWEST_OPTION = "--no-require-git"  # from ripgrep 12
_RIPGREP = ["--no-config", "--hidden", _NEWEST_OPTION, "--null", "--no-messages", "--glob=!.git"]
_RIPGREP_LINES = ["--crlf", "-nH", "--no-heading", "--max-columns=1300", "--max-columns-preview"]


class _TooOldError(Exception):
    """Ripgrep has refused its options, and so has printed nothing."""


async def records(path: str, query: Query | None, glob: str = "") -> AsyncGenerator[list[str], None]:
    """Runs of file names or, given a query, of `name NUL number:line`. Leaves out what .gitignore names."""
    if ripgrep := shutil.which("rg"):
        name = glob.rpartition("/")[2]
        # A file type and not --glob, which would bring ignored files back.
        only = [f"--type-add=wanted:{name}", "--type=wanted"] if re.fullmatch(r"[\w.-]*\*[\w.-]*", name) else []
        what = ["--files"] if query is None else _ripgrep_options(query)
        with suppress(_TooOldError):
            async with aclosing(_printed([ripgrep, *_RIPGREP, *only, *what, "--", path], query)) as runs:
                async for run in runs:
                    yield run
            return
    command = [sys.executable, "-P", str(Path(__file__).with_name("slow_search.py")), path]
    if query is not None:
        command.append(json.dumps(query))
    async with aclosing(_printed(command, query)) as runs:
        async for run in runs:
            yield run


async def _printed(command: list[str], query: Query | None) -> AsyncGenerator[list[str], None]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdin=asyncio.subprocess.DEVNULL, stdout=pipe, stderr=pipe)
    assert process.stdout and process.stderr
    deadline, rest = asyncio.get_running_loop().time() + limits.SEARCH_SECONDS, b""
    try:
        while True:
            async with asyncio.timeout_at(deadline):
                data = await process.stdout.read(1 << 16)
            if not data:
                break
            *whole, rest = (rest + data).split(b"\0" if query is None else b"\n")
            yield [os.fsdecode(record) for record in whole]
        problem = (await process.stderr.read()).decode(errors="replace").strip()
        if _NEWEST_OPTION in problem and await process.wait():
            raise _TooOldError
        if problem and await process.wait() == 2:
            advice = "To match across lines, set multiline." if "multiline mode" in problem else problem
            raise ToolError(f"The pattern is not a valid regular expression.\n{advice}")
    except TimeoutError as error:
        raise ToolError(f"The search took over {limits.SEARCH_SECONDS} s. Narrow the pattern or the path.") from error
    finally:
        if process.returncode is None and not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                process.kill()
        await process.communicate()


def _ripgrep_options(query: Query) -> list[str]:
    options = [*_RIPGREP_LINES, f"--context={query.context}", f"--regexp={query.pattern}"]
    options += ["--ignore-case"] if query.ignore_case else []
    options += ["--multiline", "--multiline-dotall"] if query.multiline else []
    return [*options, "--max-count=1"] if query.mode == "files" else options


def place(path: str, policy: Policy) -> str:
    if not os.path.isdir(path) and not os.path.isfile(path):
        raise ToolError(f"{short_path(path, policy.root)} is no file or folder.")
    return os.path.realpath(path)


def matcher(glob: str, folder: str, policy: Policy) -> Callable[[str], bool]:
    """Models write a glob from the searched folder or from the project's, so either counts."""
    parts = (glob.removeprefix(policy.root).removeprefix("./") or "*").split("/")
    names = ("/".join(parts[:end]).lstrip("/") for end in range(len(parts), 0, -1))
    existing = next((n for n in names if any(os.path.lexists(f"{base}/{n}") for base in (folder, policy.root))), "")
    literal = re.sub(r"[\[\]*?{},!#\\]", r"\\\g<0>", existing)  # a name that exists is no pattern
    try:
        matches = path_matcher("/".join(parts).replace(existing, literal, 1))
    except (ValueError, re.error) as error:
        raise ToolError(f"{glob!r} is not a valid glob.") from error
    return lambda path: matches(path.removeprefix(folder)) or matches(path.removeprefix(policy.root))


async def project_files(folder: str, glob: str = "") -> list[str]:
    async with aclosing(records(folder, None, glob)) as runs:
        return [file async for files in runs for file in files]
