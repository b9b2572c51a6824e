"""What the fast model is told about a batch: little, chosen for meaning, and with no secret in it."""

import re
from collections.abc import Callable, Sequence

from shortlog_core.bash import programs
from shortlog_core.bash.syntax import parse
from shortlog_core.events import ToolCall
from shortlog_core.labels.truncate import truncate
from shortlog_core.screen.headers import title
from shortlog_core.secrets import MASK, is_secret_file, mask_secrets
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import common_start, count, printable, short_path
from shortlog_core.tools import registry as tools

FIELD_CHARS = 300
INTENT_CHARS = 200
TOTAL_CHARS = 4_000
_SMALL_EDIT_CHARS = 200  # the evidence holds all of such a change
_Mask = Callable[[str], str]


def evidence(batch: Batch, intent: str = "", secrets: Sequence[str] = ()) -> str:
    def mask(text: str) -> str:
        return mask_secrets(printable(text), secrets)

    note = "" if any(map(_falls_short_of_intent, batch.steps)) else truncate(_squeezed(mask(intent)), INTENT_CHARS)
    lines = [f"Goal: {note}"] if note else []
    room = TOTAL_CHARS - sum(len(line) + 1 for line in lines) - 50
    steps = sorted(batch.steps, key=lambda step: step.ok)
    for at, step in enumerate(steps):
        entry = _entry(step, batch.root, mask)
        room -= len(entry) + 1
        if room < 0:
            failed = sum(not step.ok for step in steps[at:])
            lines.append(f"And {count(len(steps) - at, 'more call')}" + (f", {failed} FAILED" if failed else ""))
            break
        lines.append(entry)
    return "\n".join(lines)


def _falls_short_of_intent(step: Step) -> bool:
    """Beside a failure, a command or a small edit, a small model reports what was intended as if it had happened."""
    call = step.call
    if step.ok and call.name == tools.EDIT:
        return sum(map(len, _difference(call.text("old_string"), call.text("new_string")))) < _SMALL_EDIT_CHARS
    return not step.ok or (call.name == tools.SHELL and not looks(call))


def looks(call: ToolCall) -> bool:
    """The call can only have read, listed or searched."""
    if call.name == tools.SHELL:
        return programs.script_only_looks(parse(call.text("command")))
    return call.name in tools.READ_ONLY


def _entry(step: Step, root: str, mask: _Mask) -> str:
    hidden = _touches_secret_file(step.call)
    line = _call(step.call, root, mask, hidden)
    result = MASK if hidden and step.call.name not in tools.EDITING else _result(step, mask)
    if step.result and step.result.status in ("refused", "interrupted"):
        return f"{line}\nNOT DONE: {step.result.status}"
    if not step.ok:
        line = re.sub("^Wrote", "Tried to write", re.sub("^Edited", "Tried to edit", line))
        return f"{line}\nFAILED: {result}"
    return f"{line}\nResult: {result}" if result else line


def _call(call: ToolCall, root: str, mask: _Mask, hidden: bool) -> str:
    def field(name: str) -> str:
        return _squeezed(mask(call.text(name).replace(f"{root}/", "") if root else call.text(name)))

    path = truncate("/".join(mask(short_path(call.text("file_path"), root)).split("/")[-2:]), 80)
    room = FIELD_CHARS - len(path) - 20
    match call.name:
        case tools.READ:
            return f"Read {path}"
        case tools.EDIT | tools.WRITE if hidden:
            return f"Edited {path}"
        case tools.EDIT:
            return f"Edited {path}" + _changed_lines(mask(call.text("old_string")), mask(call.text("new_string")), room)
        case tools.WRITE:
            return f"Wrote {path}\nContent: {truncate(_gist(mask(call.text('content'))), room // 2)}"
        case tools.GREP:
            return f"Searched for {truncate(field('pattern'), 150)}"
        case tools.GLOB | tools.LIST:
            return f"Listed files: {truncate(field('pattern') or field('path') or 'the project', 150)}"
        case tools.SHELL if hidden:
            main = programs.main_commands(parse(call.text("command")))
            return "Ran " + truncate(mask(", ".join(c.program for c in main)), 100) + " on a file of secrets"
        case tools.SHELL:
            noise = r"^cd \S+ && | 2>&1| 2>/dev/null| \| (?:head|tail)[ \dn-]*$"
            return "Ran: " + truncate(re.sub(noise, "", field("command")), 200, tail=50)
        case tools.AGENT:
            return "Asked a subagent: " + truncate(f"{field('description')}. {field('prompt')}", 200)
    arguments = " ".join(f"{key}={value!r}" for key, value in call.args.items())
    return f"Called {title(call)}: {truncate(_squeezed(mask(arguments)), 200)}"


def _result(step: Step, mask: _Mask) -> str:
    name, verdict = step.call.name, mask(step.result.verdict) if step.result else ""
    if step.ok and name in (tools.READ, *tools.EDITING):
        return ""  # a file's first lines say less than its name
    if verdict and name == tools.SHELL and not verdict.endswith("…"):  # one that was cut may end in half a secret
        return truncate(verdict, FIELD_CHARS)
    # Lines of a search that come from a file of secrets.
    lines = [line for line in step.output.split("\n") if not is_secret_file(re.split(r":|-\d+-", line[:300])[0])]
    output = _squeezed(mask("\n".join(lines)))
    if name == tools.AGENT:
        return truncate(output, 160)
    return truncate(output, FIELD_CHARS if not step.ok else 160, tail=200 if not step.ok else 90) or "no output"


def _touches_secret_file(call: ToolCall) -> bool:
    words = re.split(r"""[\s"'<>|;&=():*]+""", call.text("command"))
    values = [value for value in call.args.values() if isinstance(value, str) and "\n" not in value]
    paths = [call.text(name) for name in ("file_path", "path", "glob")] if call.name[:5] != "mcp__" else values
    return any(is_secret_file(word) and word != "process.env" for word in (*words, *paths))


def _difference(old: str, new: str) -> tuple[str, str]:
    """The lines removed, and those added."""
    old_lines, new_lines = ([line.strip() for line in text.split("\n") if line.strip()] for text in (old, new))
    in_old, in_new = set(old_lines), set(new_lines)
    removed = _squeezed(" ".join(line for line in old_lines if line not in in_new))
    return removed, _squeezed(" ".join(line for line in new_lines if line not in in_old))


def _changed_lines(old: str, new: str, room: int) -> str:
    """The lines that differ, from near the first difference: the start of an edit is mostly unchanged context."""
    removed, added = _difference(old, new)
    start = max(0, common_start(removed, added) - 40)
    removed = truncate(removed[start:], room // 3 if added else room)
    added = truncate(added[start:], room - len(removed))
    if removed and added:
        return f"\nOld: {removed}\nNew: {added}"
    return f"\nAdded: {added}" if added else f"\nRemoved: {removed}" if removed else ""


def _gist(content: str) -> str:
    """A new file from its first line that is not boilerplate."""
    lines = (line for line in content.split("\n") if not re.match(r"""\s*(import |from |#!|use |['"]use )""", line))
    return _squeezed(" ".join(lines))


def _squeezed(text: str) -> str:
    """One line, without rulers or the deep part of paths: they cost tokens and say nothing."""
    text = re.sub(r"(?<![\w:/.])(?:/[\w.@~-]+){2,}/(?=[\w.-]+/[\w.-])", "", text)
    return " ".join(re.sub(r"([^\w\s])\1{3,}", " ", text).split())
