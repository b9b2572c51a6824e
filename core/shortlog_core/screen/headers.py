"""What the calls alone say about a batch: its header, and the targets on the line below."""

import posixpath
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from shortlog_core.bash import programs
from shortlog_core.bash.syntax import Command, parse
from shortlog_core.events import FileChange, Status, ToolCall
from shortlog_core.session.batch import Batch, Step
from shortlog_core.text import clip, count, one_line, revealed, short_path
from shortlog_core.tools import registry as tools


class Verb(NamedTuple):
    base: str
    running: str
    past: str
    many: str = "{} files"


READ = Verb("read", "reading", "read")
SEARCH = Verb("search for", "searching for", "searched for", "{} patterns")
LIST = Verb("list", "listing", "listed", "{} folders")
FIND = Verb("look for", "looking for", "looked for", "{} file patterns")
WRITE = Verb("write", "writing", "wrote")
EDIT = Verb("edit", "editing", "edited")
RUN = Verb("run", "running", "ran", "{} commands")
START = Verb("start", "starting", "started", "{} commands")
COMMIT = Verb("commit", "committing", "committed", "{} times")
DELETE = Verb("delete", "deleting", "deleted", "{} paths")
DELEGATE = Verb("delegate", "delegating", "delegated", "{} tasks")
CALL = Verb("call", "calling", "called", "{} tools")
UNDO = Verb("restore", "restoring", "restored")

_TITLES = {
    tools.READ: "ReadFile",
    tools.GREP: "Grep",
    tools.GLOB: "Glob",
    tools.LIST: "ListFiles",
    tools.WRITE: "WriteFile",
    tools.EDIT: "Edit",
    tools.SHELL: "Shell",
    tools.AGENT: "Agent",
    tools.UNDO: "Undo",
}
_OPTIONS_WITH_VALUE = {"-A", "-B", "-C", "-m", "-g", "-t", "-L", "-I", "--include", "--exclude", "--glob", "--type"}
_HEADER_CHARS = 72


class Target(NamedTuple):
    """One thing that a batch touched, and what came of it."""

    subject: str
    facts: tuple[str, ...] = ()
    status: Status | None = None  # None while it runs
    plain: bool = False  # a read that went well: it can share a row with others
    call_id: str = ""


def header(batches: Sequence[Batch]) -> str:
    """`Read 4 files`, `Edited session.py, ran pytest -q`; `Tool × N` for tools it knows nothing about."""
    steps = [step for batch in batches for step in batch.steps]
    if not any(step.call.name in _TITLES or step.call.name.startswith("mcp__") for step in steps):
        return f"Tool × {len(steps)}"
    running = any(step.result is None for step in steps)
    things: dict[tuple[str, Verb], dict[str, str]] = {}
    for step in steps:
        verb, thing = action(step.call, batches[0].root)
        phrase = verb.running if running else _tense(verb, step)
        things.setdefault((phrase, verb), {})[subject(step.call, batches[0].root)] = thing
    named = [(phrase, verb, [*names.values()]) for (phrase, verb), names in things.items()]
    text = ", ".join(f"{p} {names[0] if len(names) == 1 else verb.many.format(len(names))}" for p, verb, names in named)
    return clip(text[0].upper() + text[1:], _HEADER_CHARS)


def _tense(verb: Verb, step: Step) -> str:
    status = step.result.status if step.result else "ok"
    if status == "refused":
        return f"did not {verb.base}"
    if status == "interrupted":
        return f"stopped {verb.running}"
    ran_and_failed = verb is RUN and step.result is not None and bool(step.result.exit_code or step.result.verdict)
    return verb.past if status == "ok" or ran_and_failed else f"failed to {verb.base}"


def action(call: ToolCall, root: str) -> tuple[Verb, str]:
    """What a call does, and to what, in a few words."""
    match call.name:
        case tools.READ | tools.WRITE | tools.EDIT:
            verb = {tools.READ: READ, tools.WRITE: WRITE, tools.EDIT: EDIT}[call.name]
            return verb, _name(call.text("file_path")) or "a file"
        case tools.GREP:
            return SEARCH, _quoted(call.text("pattern"))
        case tools.GLOB:
            return FIND, one_line(call.text("pattern"), 40)
        case tools.LIST:
            return LIST, _folder(call.text("path"), root)
        case tools.SHELL:
            verb, thing = _command_action(call.text("command"), root)
            return START if call.text("is_background").lower() == "true" else verb, thing
        case tools.AGENT:
            return DELEGATE, _quoted(call.text("description"), 60)
        case tools.UNDO:
            return UNDO, subject(call, root)
    return CALL, title(call)


def _command_action(source: str, root: str) -> tuple[Verb, str]:
    script = parse(source)
    main = programs.main_commands(script)
    if script.broken or not main:
        return RUN, one_line(source, 60) or "a command"
    working = [command for command in main if command.program not in ("cat", "echo", "printf")]
    if script.writes and not working:
        return WRITE, ", ".join(map(_name, script.writes))
    main = working if script.writes else main
    last = main[-1]
    if last.program == "git" and programs.subcommand(last) == "commit":
        messages = [last.core[at + 1] for at, word in enumerate(last.core[:-1]) if re.fullmatch(r"-a?m", word)]
        if messages:
            return COMMIT, _quoted(re.sub(r"""\A"?\$\(cat <<.*\n""", "", messages[0]).strip().partition("\n")[0], 58)
    if len(main) == 1 and not script.writes and (plain := _file_action(last, root)):
        return plain
    return RUN, ", ".join(dict.fromkeys(_brief(command, root, whole=len(main) == 1) for command in main))


def _file_action(command: Command, root: str) -> tuple[Verb, str] | None:
    """For the commands that do what a file tool does."""
    program, words = command.program, command.core
    operands = [w for before, w in pairwise(words) if w[:1] != "-" and before not in _OPTIONS_WITH_VALUE]
    if program == "rm" and operands:
        return DELETE, _name(operands[0]) if len(operands) == 1 else count(len(operands), "path")
    if not programs.only_looks(command):
        return None
    if program in programs.SEARCHERS and operands and "--files" not in words:
        return SEARCH, _quoted(operands[0])
    if program in ("ls", "tree") and len(operands) < 2:
        return LIST, _folder(operands[0] if operands else "", root)
    if program == "find" and (names := [words[at + 1] for at, w in enumerate(words[:-1]) if w in ("-name", "-iname")]):
        return FIND, one_line(", ".join(names), 40)
    files = [word for word in operands[program == "sed" :] if not word.lstrip("+").isdigit()]
    return (READ, _name(files[0])) if program in programs.READERS and len(files) == 1 else None


def _brief(command: Command, root: str, whole: bool) -> str:
    words = command.core
    if re.fullmatch(r"python[\d.]*|node|ruby|perl|(ba|z)?sh", command.program) and words[1:2] in (
        (), ("-",), ("-c",), ("-e",)
    ):  # fmt: skip
        return f"a {command.program} snippet"
    if not whole:
        return one_line(" ".join([command.program, *(w for w in words[1:3] if re.fullmatch(r"[a-z][\w:.-]*", w))]))
    shown = [short_path(word, root) for word in words[1:]]
    program = command.program if words[0].startswith(("/", ".venv/")) else words[0]
    return one_line(" ".join([program, *(f'"{word}"' if re.match(r"""[^"']* """, word) else word for word in shown)]))


def title(call: ToolCall) -> str:
    return _TITLES.get(call.name) or one_line(call.name.removeprefix("mcp__").replace("__", " ", 1), 70) or "Tool"


def subject(call: ToolCall, root: str) -> str:
    """The file, pattern or command of a call, on one line."""
    place = f" in {_shown(short_path(call.text('path'), root))}" if call.text("path") not in ("", ".", root) else ""
    match call.name:
        case tools.READ | tools.WRITE | tools.EDIT:
            return _shown(short_path(call.text("file_path"), root)) if call.text("file_path") else ""
        case tools.GREP:
            return _quoted(call.text("pattern"), 80) + place
        case tools.GLOB:
            return _shown(call.text("pattern")) + place
        case tools.LIST:
            return _folder(call.text("path"), root)
        case tools.SHELL:
            command = re.sub(rf"^cd {re.escape(root)}/? && | 2>&1", "", call.text("command").strip())
            folder = short_path(call.text("directory"), root)
            return _shown(command) + ("" if folder == "." else f" (in {_shown(folder)})")
        case tools.AGENT:
            return one_line(call.text("description"))
        case tools.UNDO:
            return f"files as before #{call.text('back_to')}"
    return one_line(" ".join([title(call), *(f"{key}={value}" for key, value in call.args.items())]))


def asking(call: ToolCall, root: str, subagent: str) -> str:
    """What follows "Allow" in the question about a call."""
    verb = action(call, root)[0]
    if call.name == tools.SHELL:
        what = "this command" + (" in the background" if verb is START else "")
        what += f" in {_shown(call.text('directory'))}" if call.text("directory") else ""
    else:
        what = f"{verb.running} {subject(call, root) if call.name in _TITLES else title(call)}"
    return what + (f" (subagent: {one_line(subagent, 40)})" if subagent else "")


def in_full(call: ToolCall) -> str:
    """All of what a question is about, where its first line cannot say it."""
    if call.name == tools.SHELL:
        return call.text("command")
    if call.name in tools.READ_ONLY:
        return ""
    return "\n".join(f"{key}: {value}" for key, value in call.args.items())


def facts(step: Step, root: str) -> tuple[str, ...]:
    """What came of a call: `exit 1`, `1 failed, 11 passed`, `+2 -1`."""
    result = step.result
    if result is None:
        return ()
    if result.status in ("refused", "interrupted"):
        return (one_line(result.verdict) or result.status, *_changed(result.changes))
    exit_status = f"exit {result.exit_code}" if result.exit_code and not step.ok else ""
    error = "" if step.ok or result.exit_code is not None else result.output.strip().partition("\n")[0]
    error = error.removeprefix(subject(step.call, root) + " ")
    verdict = one_line(result.verdict or re.split(r"(?<=\.) (?=[A-Z])", error)[0].rstrip("."), 100)
    own_file = step.call.name in tools.EDITING
    changed = (line_counts(result.changes),) if own_file else _changed(result.changes)
    return tuple(fact for fact in (exit_status, verdict, *changed) if fact)


def _changed(changes: Sequence[FileChange]) -> tuple[str, ...]:
    paths = [*dict.fromkeys(change.path for change in changes)]
    if not paths:
        return ()
    what = ", ".join(map(_shown, paths)) if len(paths) <= 2 else count(len(paths), "file")
    return (f"changed {what} {line_counts(changes)}".rstrip(),)


def line_counts(changes: Sequence[FileChange]) -> str:
    added, removed = sum(change.added for change in changes), sum(change.removed for change in changes)
    return " ".join(f"{sign}{number}" for sign, number in (("+", added), ("-", removed)) if number)


def targets(batches: Sequence[Batch]) -> list[Target]:
    """Each thing touched, in order. Edits to one file are added up, and a file read twice is named once."""
    found: dict[object, Target] = {}
    edits: dict[str, list[FileChange]] = {}
    for batch in batches:
        for step in batch.steps:
            name, status = subject(step.call, batch.root), step.result.status if step.result else None
            if step.call.name in tools.READ_ONLY and status in ("ok", None):
                found[name] = Target(name, status=status, plain=True)
            elif step.call.name in tools.EDITING and step.result and step.ok:
                edits.setdefault(name, []).extend(step.result.changes)
                found["edit", name] = Target(f"{name} {line_counts(edits[name])}".rstrip(), status=status)
            else:
                found["call", step.call.id] = Target(
                    name or title(step.call), facts(step, batch.root), status, call_id=step.call.id
                )
    return list(found.values())


def numbers(batches: Sequence[Batch]) -> str:
    first, last = batches[0].number, batches[-1].number
    return f"#{first}" if first == last else f"#{first}-{last}"


def _shown(text: str) -> str:
    return clip(revealed(text[:400]).replace("\n", " ⏎ ").replace("\t", " "), 300)


def _name(path: str) -> str:
    return _shown(posixpath.basename(path.rstrip("/")))


def _folder(path: str, root: str) -> str:
    return _shown(short_path(path or ".", root).rstrip("/") + "/")


def _quoted(text: str, limit: int = 40) -> str:
    return f'"{one_line(text, limit)}"'
