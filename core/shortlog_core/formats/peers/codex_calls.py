"""Parsing Codex's tool calls and their outputs, whose formats differ between versions of Codex."""

import json
import re
import shlex
from contextlib import suppress
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.formats.peers.content import text_of

# The atomic group tries only the first "Begin Patch", so that a patch with no end is given up at once.
_PATCH_COMMAND = re.compile(
    r"apply_?patch\b(?>.*?(?=\*\*\* Begin Patch))(?P<patch>\*\*\* Begin Patch.*\*\*\* End Patch)", re.DOTALL
)

# These occur in an output's heading: the lines that Codex puts before "Output:".
_EXIT_CODE = re.compile(r"^(?:Exit code:|Process exited with code) (-?\d+)$", re.MULTILINE)
_STILL_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)

# At the start of an output that has no heading.
_SANDBOX_DENIED = re.compile(r"failed in sandbox.*?exit code: (\d+), stdout: ")
_REFUSED = re.compile(r"(?:exec command|patch) rejected|.{0,80}rejected by user|approval policy is")
_ABORTED = re.compile(r"(?:Wall time.*\n)?aborted")
_NEVER_RAN = re.compile(
    r"\w+ (?:verification )?failed"  # as in "apply_patch verification failed"
    r"|failed in sandbox|failed to |execution error|unsupported|error:|err:|Script failed"
)


class CodexCall(NamedTuple):
    name: str
    args: object


class CodexOutput(NamedTuple):
    text: str
    exit_code: int | None = None
    process: str = ""  # the id of a command that is still running


def call_in_item(item: ev.Json) -> CodexCall:
    """The call in an "item", which is Codex's record of one thing that the model sent.

    A shell command that runs `apply_patch` becomes a call of the `apply_patch` tool.
    """
    name = _tool_name(item)
    args = _arguments(item)
    if not isinstance(args, dict) or not isinstance(args.get("command"), list | str):
        return CodexCall(name, args)  # there is no `command` to normalise
    words = args["command"]  # an argv list, or a string
    command = _command_line(words)
    patch_command = _PATCH_COMMAND.match(command)
    if not patch_command:
        return CodexCall(name, {**args, "command": command})
    # For ["apply_patch", PATCH], take the original argument, since `command` has it shell-quoted.
    if isinstance(words, list) and len(words) == 2:
        return CodexCall("apply_patch", {"patch": words[1]})
    return CodexCall("apply_patch", {"patch": patch_command["patch"]})


def call_in_details(details: ev.Json) -> CodexCall:
    """Rebuilds a call from `details`, the event that reports what the call did.

    This is for calls made by a script that Codex's `exec` tool ran. The session file has no other record of them.
    """
    if "command" in details:
        return CodexCall("exec_command", {"cmd": _command_line(details["command"])})
    if "changes" in details:
        headings = [f"*** {change['type'].title()} File: {path}" for path, change in details["changes"].items()]
        patch = "\n".join(["*** Begin Patch", *headings, "*** End Patch"])
        return CodexCall("apply_patch", {"patch": patch})
    return CodexCall(f"mcp__{details.get('server')}__{details.get('tool')}", details.get("arguments") or {})


def _tool_name(item: ev.Json) -> str:
    """The tool's name. A built-in tool has only a type: "local_shell_call" gives "shell"."""
    name: str = item.get("name") or item["type"].removesuffix("_call").removeprefix("local_")
    if str(item.get("namespace")).startswith("mcp__"):
        return f"{item['namespace']}__{name}"
    return name


def _arguments(item: ev.Json) -> object:
    args = item.get("arguments") or item.get("input") or item.get("action") or {}
    if not isinstance(args, str):
        return args
    try:
        return json.loads(args)
    except ValueError:  # a tool that takes free text, such as a patch
        return {"input": args}


def _command_line(words: list[str] | str) -> str:
    match words:
        case str():
            return words
        case [_shell, "-c" | "-lc", script]:
            return script
        case _:
            return shlex.join(words)


def output_of(content: object, details: ev.Json) -> CodexOutput:
    """A call's output, from `details` (Codex's event about the call) or else from `content` (what the model got)."""
    sent = _parse_output(content)
    text = details.get("aggregated_output") or sent.text
    return sent._replace(text=text, exit_code=details.get("exit_code", sent.exit_code))


def _parse_output(content: object) -> CodexOutput:
    """Separates what a command printed from the JSON wrapper or the heading that Codex put around it."""
    if isinstance(content, dict):
        content = content.get("content")
    text = text_of(content)
    if text.startswith('{"output"'):
        with suppress(ValueError, KeyError):
            wrapper = json.loads(text)
            return CodexOutput(wrapper["output"], exit_code=wrapper["metadata"]["exit_code"])
    heading, separator, printed = text.partition("\nOutput:\n")
    exited = _EXIT_CODE.search(heading)
    if separator and exited:
        return CodexOutput(printed, exit_code=int(exited[1]))
    running = _STILL_RUNNING.search(heading)
    if running:
        return CodexOutput(printed, process=running[1])
    denied = _SANDBOX_DENIED.match(text)
    if denied:
        printed = text[denied.end() :].removesuffix(", stderr: ")
        return CodexOutput(printed, exit_code=int(denied[1]))
    return CodexOutput(text)


def status_of(output: CodexOutput, details: ev.Json) -> ev.Status:
    is_from_a_process = output.exit_code is not None or bool(output.process)
    if not is_from_a_process:  # then the text is a message from Codex, not a command's output
        if details.get("status") == "declined" or _REFUSED.match(output.text):
            return "refused"
        if _ABORTED.match(output.text):
            return "interrupted"
        if _NEVER_RAN.match(output.text):
            return "failed"
    if output.exit_code or _reports_failure(details):
        return "failed"
    return "ok"


def _reports_failure(details: ev.Json) -> bool:
    if details.get("status") == "failed" or details.get("success") is False:
        return True
    mcp_result = details.get("result") or {}  # the result itself, or {"Ok": result}, or {"Err": error}
    if "Err" in mcp_result:
        return True
    answer = mcp_result.get("Ok") or mcp_result
    return bool(answer.get("isError"))
