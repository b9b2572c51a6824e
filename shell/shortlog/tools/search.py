"""`grep_search`, `glob` and `list_directory`. Searches run in another process, which a timeout can end."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from functools import cache
from pathlib import Path

from shortlog_core import events as ev
from shortlog_core import limits
from shortlog_core.bash.output import head_and_tail
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.permissions.rules import path_matcher
from shortlog_core.text import count, short_path
from shortlog_core.tools.registry import ToolError

_RIPGREP = ["--no-config", "--hidden", "--no-require-git", "--null", "--no-messages", "--glob=!.git"]
_RIPGREP_LINES = ["--crlf", "-nH", "--no-heading", "--max-columns=300", "--max-columns-preview"]


async def _records(path: str, pattern: str | None, glob: str = "") -> AsyncGenerator[list[str], None]:
    """Runs of file names or, given a pattern, of `name NUL number:line`. Leaves out what .gitignore names."""
    if ripgrep := shutil.which("rg"):
        name = glob.rpartition("/")[2]
        # A file type and not --glob, which would bring ignored files back.
        only = [f"--type-add=wanted:{name}", "--type=wanted"] if re.fullmatch(r"[\w.-]*\*[\w.-]*", name) else []
        what = ["--files"] if pattern is None else [*_RIPGREP_LINES, f"--regexp={pattern}"]
        command = [ripgrep, *_RIPGREP, *only, *what, "--", path]
    else:
        command = [sys.executable, "-P", str(Path(__file__).with_name("slow_search.py")), path]
        command += [] if pattern is None else [pattern]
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
            *whole, rest = (rest + data).split(b"\0" if pattern is None else b"\n")
            yield [os.fsdecode(record) for record in whole]
        problem = (await process.stderr.read()).decode(errors="replace").strip()
        if problem and await process.wait() == 2:
            raise ToolError(f"The pattern is not a valid regular expression.\n{problem}")
    except TimeoutError as error:
        raise ToolError(f"The search took over {limits.SEARCH_SECONDS} s. Narrow the pattern or the path.") from error
    finally:
        if process.returncode is None and not process.stdout.at_eof():
            with suppress(ProcessLookupError):
                process.kill()
        await process.communicate()


def _place(path: str, policy: Policy) -> str:
    if not os.path.isdir(path) and not os.path.isfile(path):
        raise ToolError(f"{short_path(path, policy.root)} is no file or folder.")
    return os.path.realpath(path)


def _matcher(glob: str, folder: str, policy: Policy) -> Callable[[str], bool]:
    """Models write a glob from the searched folder or from the project's, so either counts."""
    try:
        matches = path_matcher(glob.removeprefix(policy.root).removeprefix("./") or "*")
    except (ValueError, re.error) as error:
        raise ToolError(f"{glob!r} is not a valid glob.") from error
    return lambda path: matches(path.removeprefix(folder)) or matches(path.removeprefix(policy.root))


async def grep(call_id: str, path: str, args: ev.Json, policy: Policy) -> ev.ToolResult:
    path, most = _place(path, policy), min(args.get("limit") or limits.SEARCH_RESULTS, 10 * limits.SEARCH_RESULTS)
    wanted = cache(_matcher(args["glob"], path, policy)) if args.get("glob") else lambda _: True
    allowed = cache(lambda file: permissions.may_print(file, path, policy, os.path.realpath))
    found: list[tuple[str, str]] = []
    withheld = False
    async with aclosing(_records(path, args["pattern"], args.get("glob", ""))) as runs:
        async for records in runs:
            for file, _, line in (record.partition("\0") for record in records):
                if line and len(found) <= most and wanted(file):
                    found += [(file, line.rstrip("\r"))] if allowed(file) else []
                    withheld |= not allowed(file) and permissions.may_name(file, policy)
            if len(found) > most:
                break
    lines = [f"{short_path(file, policy.root)}:{line}" for file, line in sorted(found[:most], key=lambda hit: hit[0])]
    notes = [f"[Stopped at {most} matches; narrow the search.]"] * (len(found) > most)
    notes += ["[Files that need the user's approval to read are left out.]"] * withheld
    verdict = count(len(lines), "match", "matches") + " or more" * (len(found) > most) if lines else "no match"
    return ev.ToolResult(
        call_id, "ok", head_and_tail("\n".join([*(lines or ["No matches."]), *notes])), verdict=verdict
    )


async def project_files(folder: str, glob: str = "") -> list[str]:
    async with aclosing(_records(folder, None, glob)) as runs:
        return [file async for files in runs for file in files]


async def glob(call_id: str, path: str, pattern: str, policy: Policy) -> ev.ToolResult:
    path = _place(path, policy)
    wanted, files = _matcher(pattern, path, policy), await project_files(path, pattern)
    found = await asyncio.to_thread(lambda: sorted(f for f in files if wanted(f) and permissions.may_name(f, policy)))
    return _listing(call_id, [short_path(file, policy.root) for file in found], "file", "files")


def list_directory(call_id: str, path: str, policy: Policy) -> ev.ToolResult:
    if not os.path.isdir(path := _place(path, policy)):
        raise ToolError(f"{short_path(path, policy.root)} is a file. Use read_file.")
    with os.scandir(path) as entries:
        names = [entry.name + "/" * entry.is_dir() for entry in entries if entry.name != ".git"]
    shown = sorted(name for name in names if permissions.may_name(os.path.join(path, name), policy))
    listing = _listing(call_id, shown, "entry", "entries")
    return listing._replace(output=listing.output + "\n[The user's rules hide others.]" * (len(shown) < len(names)))


def _listing(call_id: str, names: list[str], one: str, many: str) -> ev.ToolResult:
    more = len(names) - limits.SEARCH_RESULTS
    lines = [*names[: limits.SEARCH_RESULTS], *([f"[And {more:,} more.]"] if more > 0 else [])]
    return ev.ToolResult(call_id, "ok", "\n".join(lines) or f"No {many}.", verdict=count(len(names), one, many))
