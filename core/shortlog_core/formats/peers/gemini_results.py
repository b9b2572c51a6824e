"""Reading a tool result in Gemini CLI's format. Qwen Code, a fork of Gemini CLI, uses the same format."""

import re
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.formats.peers.reader import Reader
from shortlog_core.tools.calls.registry import use_of
from shortlog_core.tools.spec import Use

_REFUSED = re.compile(r"denied|did not allow")
_REFUSAL_WITHIN = 200  # only this many characters at the start of an output are searched for a refusal
_CREATED = ("Successfully created", "Created new file")
_KILLED = ("Command timed out", "Command was automatically cancelled")

# A command's result is a heading ("Output: "), the text that it printed, and a trailer of fields ("Exit Code: 1"), all
# inside <untrusted_context> tags.
_WRAPPER = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_HEADING = re.compile(r"(?:Command: .*?\nDirectory: [^\n]*\n)?(?:Output|Stdout): ", re.DOTALL)
_TRAILER = re.compile(
    r"(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)+"
    r"(?:\n\n[^\n]*)?"  # a remark may follow the fields
    r"\n?\Z"
)
_LONGEST_TRAILER = 2_000  # only this many characters at the end of an output are searched for the trailer
_EXIT_CODE = re.compile(r"Exit Code: (-?\d+)")
_SIGNAL = re.compile(r"Signal: (?!\(none\)|0)")  # "(none)" and 0 mean that there was no signal


class _CommandResult(NamedTuple):
    output: str
    exit_code: int | None
    killed: bool


def read_result(reader: Reader, their_id: str, parts: object, report: ev.Json) -> None:
    """Adds the result of the call `their_id` (the other agent's id for it) to the reader.

    `parts` is what the model was sent, and `report` is what the user was shown.
    """
    call = reader.pending_call(their_id)
    if call is None:
        return
    use = use_of(call)
    response = _response_in(parts)
    display = report.get("resultDisplay")  # either a text or an object
    shown_text = display if isinstance(display, str) else ""
    details = display if isinstance(display, dict) else {}
    output = str(response.get("error") or response.get("output") or shown_text)
    status = _status(report.get("status"), response, details, output)
    exit_code = None
    if use.spec.kind == "execute" and status in ("ok", "failed"):
        command = _command_result(output)
        output = command.output
        exit_code = command.exit_code
        if command.killed:
            status = "failed"
    changes = _changes(reader, use, details, output)
    reader.add_result(their_id, output=output, status=status, exit_code=exit_code, changes=changes)


def _response_in(parts: object) -> ev.Json:
    if isinstance(parts, list):
        for part in parts:
            if "functionResponse" in part:
                return part["functionResponse"].get("response") or {}
    return {}


def _status(their_status: object, response: ev.Json, details: ev.Json, output: str) -> ev.Status:
    """The agent's recorded status, in our terms.

    A command with a non-zero exit code may be "ok" here, since the agent records it as "success". `Reader.add_result`
    corrects that.
    """
    if "cancelled" in (their_status, details.get("status")):
        return "refused" if _REFUSED.search(output[:_REFUSAL_WITHIN]) else "interrupted"
    if their_status == "error" or "error" in response or details.get("status") == "failed":
        return "failed"
    return "ok"


def _command_result(text: str) -> _CommandResult:
    text = _WRAPPER.sub("", text)
    heading = _HEADING.match(text)
    if not heading:
        return _CommandResult(text, exit_code=None, killed=text.startswith(_KILLED))
    trailer = _trailer_of(text)
    output = text[heading.end() : len(text) - len(trailer)]
    if output == "(empty)":
        output = ""
    killed = bool(_SIGNAL.search(trailer))
    exit_code = _EXIT_CODE.search(trailer)
    if exit_code:
        return _CommandResult(output, exit_code=int(exit_code[1]), killed=killed)
    if killed:
        return _CommandResult(output, exit_code=None, killed=True)
    return _CommandResult(output, exit_code=0, killed=False)  # the agent may omit "Exit Code: 0"


def _trailer_of(text: str) -> str:
    trailer = _TRAILER.search(text[-_LONGEST_TRAILER:])
    return trailer[0] if trailer else ""


def _changes(reader: Reader, use: Use, details: ev.Json, output: str) -> list[ev.FileChange]:
    path = details.get("filePath") or use.text("file_path")
    created = details.get("isNewFile") or output.startswith(_CREATED)
    if isinstance(details.get("newContent"), str):
        before = None if created else details.get("originalContent")
        return [reader.whole_change(path, before=before, after=details["newContent"])]
    if use.spec.kind != "edit":
        return []
    if created and "content" in use.args:
        return [reader.whole_change(path, before=None, after=use.text("content"))]
    return [reader.partial_change(path, details.get("fileDiff", ""))]
