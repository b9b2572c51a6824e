"""Searching for file names or contents with ripgrep or a Python fallback, in a subprocess that a timeout can kill."""

import asyncio
import json
import os
import re
import shutil
import sys
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing, suppress
from pathlib import Path

from shortlog_core import limits
from shortlog_core.errors import ToolError
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.rules import path_matcher
from shortlog_core.text import short_path
from shortlog_core.tools.builtin.grep_search import Query

# The newest option that we use, from ripgrep 12. If an error message names this option, ripgrep is too old.
_NEWEST_OPTION = "--no-require-git"
_RIPGREP_OPTIONS = ["--no-config", "--hidden", _NEWEST_OPTION, "--null", "--no-messages", "--glob=!.git"]
_RIPGREP_CONTENT_OPTIONS = ["--crlf", "-nH", "--no-heading", "--max-columns=1300", "--max-columns-preview"]
_BAD_PATTERN_STATUS = 2
_CHUNK_BYTES = 64 * 1024
_SIMPLE_GLOB = r"[\w.-]*\*[\w.-]*"  # a name with one star, such as *.py
_GLOB_SYNTAX = r"[\[\]*?{},!#\\]"


class _RipgrepTooOldError(Exception):
    """Ripgrep has rejected our options. It has printed no results, so the fallback can start afresh."""


async def records(path: str, query: Query | None, glob: str = "") -> AsyncGenerator[list[str], None]:
    """A search's results, in chunks as they arrive. Files that .gitignore excludes are left out.

    Without a query, each record is a file's path. With a query, a record is `path NUL number:line` for a match, or
    `path NUL number-line` for context. `glob` is only an optimisation: the caller must still filter the files.
    """
    terminator = b"\0" if query is None else b"\n"
    if ripgrep := shutil.which("rg"):
        with suppress(_RipgrepTooOldError):
            async with aclosing(_output_records(_ripgrep_command(ripgrep, path, query, glob), terminator)) as chunks:
                async for chunk in chunks:
                    yield chunk
            return
    async with aclosing(_output_records(_fallback_command(path, query), terminator)) as chunks:
        async for chunk in chunks:
            yield chunk


def _ripgrep_command(ripgrep: str, path: str, query: Query | None, glob: str) -> list[str]:
    command = [ripgrep, *_RIPGREP_OPTIONS]
    name = os.path.basename(glob)
    # Filter with a file type, because --glob would override .gitignore.
    if re.fullmatch(_SIMPLE_GLOB, name):
        command += [f"--type-add=wanted:{name}", "--type=wanted"]
    if query is None:
        return [*command, "--files", "--", path]
    command += [*_RIPGREP_CONTENT_OPTIONS, f"--context={query.context}", f"--regexp={query.pattern}"]
    if query.ignore_case:
        command.append("--ignore-case")
    if query.multiline:
        command += ["--multiline", "--multiline-dotall"]
    if query.mode == "files":
        command.append("--max-count=1")
    return [*command, "--", path]


def _fallback_command(path: str, query: Query | None) -> list[str]:
    script = Path(__file__).with_name("slow_search.py")
    command = [sys.executable, "-P", str(script), path]  # -P keeps the script's folder off sys.path
    if query is not None:
        command.append(json.dumps(query))
    return command


async def _output_records(command: list[str], terminator: bytes) -> AsyncGenerator[list[str], None]:
    """The records that a command prints. The command is killed on a timeout, or when the generator is closed early."""
    process = await asyncio.create_subprocess_exec(
        *command, stdin=asyncio.subprocess.DEVNULL, stdout=asyncio.subprocess.PIPE, stderr=asyncio.subprocess.PIPE
    )
    assert process.stdout
    deadline = asyncio.get_running_loop().time() + limits.SEARCH_SECONDS
    unfinished = b""
    try:
        while True:
            async with asyncio.timeout_at(deadline):
                data = await process.stdout.read(_CHUNK_BYTES)
            if not data:
                break
            *whole, unfinished = (unfinished + data).split(terminator)
            yield [os.fsdecode(record) for record in whole]
        await _raise_if_rejected(process)
    except TimeoutError as error:
        raise ToolError(f"The search took over {limits.SEARCH_SECONDS} s. Narrow the pattern or the path.") from error
    finally:
        is_still_searching = process.returncode is None and not process.stdout.at_eof()
        if is_still_searching:
            with suppress(ProcessLookupError):
                process.kill()
        await process.communicate()


async def _raise_if_rejected(process: asyncio.subprocess.Process) -> None:
    """Raises if the program refused its options or the pattern."""
    assert process.stderr
    stderr = await process.stderr.read()
    problem = stderr.decode(errors="replace").strip()
    if not problem:
        return
    status = await process.wait()
    if status != 0 and _NEWEST_OPTION in problem:
        raise _RipgrepTooOldError
    if status == _BAD_PATTERN_STATUS:
        if "multiline mode" in problem:
            problem = "To match across lines, set multiline."
        raise ToolError(f"The pattern is not a valid regular expression.\n{problem}")


def real_path_to_search(path: str, policy: Policy) -> str:
    """The real path of the file or folder to search. Raises ToolError if it is neither."""
    if not os.path.isdir(path) and not os.path.isfile(path):
        raise ToolError(f"{short_path(path, policy.root)} is no file or folder.")
    return os.path.realpath(path)


def matcher(glob: str, folder: str, policy: Policy) -> Callable[[str], bool]:
    """A function that tests whether an absolute path matches `glob`.

    Models write globs relative to the searched folder or to the project root, so a match from either counts.
    """
    relative = glob.removeprefix(policy.root).removeprefix("./") or "*"
    # A path that exists is taken literally, even if it looks like glob syntax, as app/[id] does.
    existing = _existing_prefix(relative, bases=(folder, policy.root))
    escaped = re.sub(_GLOB_SYNTAX, lambda special: "\\" + special.group(), existing)
    try:
        matches = path_matcher(relative.replace(existing, escaped, 1))
    except (ValueError, re.error) as error:
        raise ToolError(f"{glob!r} is not a valid glob.") from error
    return lambda path: matches(path.removeprefix(folder)) or matches(path.removeprefix(policy.root))


def _existing_prefix(glob: str, bases: Sequence[str]) -> str:
    """The longest start of the glob that is an existing path under one of `bases`, or "" if there is none.

    For `app/[id]/*.ts`, that might be `app/[id]`.
    """
    names = glob.split("/")
    while names:
        start = "/".join(names).lstrip("/")
        if any(os.path.lexists(f"{base}/{start}") for base in bases):
            return start
        names.pop()
    return ""


async def project_files(folder: str, glob: str = "") -> list[str]:
    """The absolute paths of the files under a folder. Files that do not match `glob` may be included."""
    files = []
    async with aclosing(records(folder, query=None, glob=glob)) as chunks:
        async for chunk in chunks:
            files += chunk
    return files
