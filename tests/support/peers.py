"""Other agents' session files: one short session in each of their formats, and a way to read plain records."""

import hashlib
import json
import re
from typing import NamedTuple

from shortlog_core import events as ev
from shortlog_core.changes import git_patch
from shortlog_core.changes.log import ChangeLog
from shortlog_core.changes.net_diff import NetDiff
from shortlog_core.formats.peers.files import PeerFile

OLD = "def add(a, b):\n    return a - b\n"
NEW = "def add(a, b):\n    return a + b\n"
HUNK = "@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"


class Call(NamedTuple):
    id: str
    kind: str  # "read" or "edit", of calc.py, or "run"
    output: str
    command: str = ""
    exit_code: int = 0

    def name(self, **names):
        return names[self.kind]

    def args(self, root):
        if self.kind == "run":
            return {"command": self.command}
        args = {"file_path": f"{root}/calc.py"}
        if self.kind == "edit":
            args.update(old_string="-", new_string="+")
        return args


# Two reads, a failure that a pipe hides, a plain failure, an edit, and a pass.
BATCHES = [
    [Call("r1", "read", output=OLD), Call("r2", "read", output=OLD)],
    [Call("t1", "run", command="pytest | tail", output="1 failed in 0.1s")],
    [Call("x1", "run", command="./build\x1b[2J", output="no way", exit_code=2)],
    [Call("e1", "edit", output="done")],
    [Call("t2", "run", command="pytest", output="1 passed in 0.1s")],
]


def claude(root):
    yield {"type": "queue-operation"}
    yield {"type": "user", "cwd": root, "message": {"content": "Fix it"}}
    for number, batch in enumerate(BATCHES):
        for call in batch:
            name = call.name(read="Read", edit="Edit", run="Bash")
            use = {"type": "tool_use", "id": call.id, "name": name, "input": call.args(root)}
            yield {"type": "assistant", "message": {"id": f"m{number}", "content": [use]}}
        for call in reversed(batch):
            yield _claude_result(call, root)


def _claude_result(call, root):
    text = f"Exit code {call.exit_code}\n{call.output}" if call.exit_code else call.output
    result = {"type": "tool_result", "tool_use_id": call.id, "content": text, "is_error": bool(call.exit_code)}
    details = {"stdout": call.output}
    if call.kind == "edit":
        change = {"filePath": f"{root}/calc.py", "originalFile": OLD, "oldString": "-", "newString": "+"}
        details = {**change, "structuredPatch": []}
    return {"type": "user", "message": {"content": [result]}, "toolUseResult": details}


def codex(root):
    yield {"type": "session_meta", "payload": {"cwd": root}}
    yield {"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it"}}
    for batch in BATCHES:
        for call in batch:
            item = {"type": "function_call", "call_id": call.id, **_codex_call(call)}
            yield {"type": "response_item", "payload": item}
        for call in batch:
            if call.kind == "edit":
                changes = {f"{root}/calc.py": {"type": "update", "unified_diff": HUNK}}
                details = {"type": "patch_apply_end", "call_id": call.id, "changes": changes}
                yield {"type": "event_msg", "payload": details}
            text = f"Exit code: {call.exit_code}\nOutput:\n{call.output}"
            item = {"type": "function_call_output", "call_id": call.id, "output": text}
            yield {"type": "response_item", "payload": item}


def _codex_call(call):
    if call.kind == "edit":
        return {"name": "apply_patch", "input": "*** Update File: calc.py"}
    command = "cat calc.py" if call.kind == "read" else call.command
    return {"name": "shell", "arguments": json.dumps({"command": ["bash", "-lc", command]})}


def qwen(root):
    yield {"type": "user", "cwd": root, "message": {"parts": [{"text": "Fix it"}]}}
    for batch in BATCHES:
        parts = [{"functionCall": _gemini_call(call, root)} for call in batch]
        yield {"type": "assistant", "message": {"parts": parts}}
        for call in batch:
            message = {"parts": [_gemini_response(call)]}
            yield {"type": "tool_result", "message": message, "toolCallResult": _gemini_report(call)}


def gemini(root):
    yield {"projectHash": hashlib.sha256(root.encode()).hexdigest()}
    yield {"id": "u", "type": "user", "content": "Fix it"}
    for number, batch in enumerate(BATCHES):
        scheduled = [{**_gemini_call(call, root), "status": "scheduled"} for call in batch]
        yield {"id": number, "type": "gemini", "toolCalls": scheduled}
        ended = [
            {**_gemini_call(call, root), "result": [_gemini_response(call)], **_gemini_report(call)} for call in batch
        ]
        yield {"id": number, "type": "gemini", "toolCalls": ended}


def _gemini_call(call, root):
    name = call.name(read="read_file", edit="replace", run="run_shell_command")
    return {"id": call.id, "name": name, "args": call.args(root)}


def _gemini_response(call):
    text = f"Output: {call.output}\nExit Code: {call.exit_code}" if call.kind == "run" else call.output
    return {"functionResponse": {"id": call.id, "response": {"output": text}}}


def _gemini_report(call):
    display = {"originalContent": OLD, "newContent": NEW} if call.kind == "edit" else ""
    return {"status": "success", "resultDisplay": display}


def pi(root):
    yield {"type": "session", "cwd": root}
    yield {"type": "message", "message": {"role": "user", "content": "Fix it"}}
    for batch in BATCHES:
        blocks = [_pi_call(call, root) for call in batch]
        yield {"type": "message", "message": {"role": "assistant", "content": blocks}}
        for call in batch:
            text = f"{call.output}\n\nCommand exited with code {call.exit_code}" if call.exit_code else call.output
            result = {"role": "toolResult", "toolCallId": call.id, "content": text, "details": {"patch": HUNK}}
            yield {"type": "message", "message": result}


def _pi_call(call, root):
    name = call.name(read="read", edit="edit", run="bash")
    return {"type": "toolCall", "id": call.id, "name": name, "arguments": call.args(root)}


AGENTS = [claude, codex, qwen, gemini, pi]


def saved(world, agent):
    """Writes the session where that agent keeps this project's, and returns the file."""
    root = str(world.project)
    slug = re.sub(r"[^A-Za-z0-9]", "-", root)
    places = {
        claude: f".claude/projects/{slug}/s.jsonl",
        codex: ".codex/sessions/2026/01/02/rollout-s.jsonl",
        qwen: f".qwen/projects/{slug}/chats/s.jsonl",
        gemini: f".gemini/tmp/{hashlib.sha256(root.encode()).hexdigest()}/chats/session-s.jsonl",
        pi: f".pi/agent/sessions/--{root[1:].replace('/', '-')}--/s.jsonl",
    }
    path = world.home / places[agent]
    path.parent.mkdir(parents=True)
    path.write_bytes(b"".join(as_lines(agent(root))))
    return path


def as_lines(records):
    return [json.dumps(record).encode() + b"\n" for record in records]


class ReadSession:
    """What a whole file of these records comes to, when it is read in the folder /here.

    `related` has the records of the session's other files, by id.
    """

    def __init__(self, *records, related=None):
        self._related = related or {}
        self._file = PeerFile("session.jsonl", "/here", self._find)
        self.events = list(self._file.take(as_lines(records), ended=True))
        self.warnings = self._file.warnings
        assert self._file.damaged == []

    def _find(self, file_id):
        if file_id not in self._related:
            return None
        lines = iter(as_lines(self._related[file_id]))
        return lambda ended: lines

    @property
    def change_log(self):
        log = ChangeLog()
        for event in self.events:
            log.apply(event)
        return log

    @property
    def changed(self):
        """The batch and the path of each change, those of subagents included."""
        return [(step.batch, change.path) for step in self.change_log.steps() for change in step.changes]

    @property
    def patch(self):
        """The session's patch, and the remarks on it."""
        net = NetDiff(self.change_log.steps(), self._file.load, is_ignored=lambda path: False)
        return b"".join(git_patch.patch(net, prefix="")).decode(), net.remarks

    def of(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def kinds(self, *wanted):
        """The type names of the events of these types, in order."""
        return [type(event).__name__ for event in self.of(wanted)]

    @property
    def root(self):
        return self.of(ev.SessionStarted)[0].cwd

    @property
    def typed(self):
        return [message.text for message in self.of(ev.UserMessage)]

    @property
    def batches(self):
        """The ids of each batch's calls."""
        return [[call.id for call in reply.calls] for reply in self.of(ev.AssistantMessage) if reply.calls]

    @property
    def calls(self):
        return [call for reply in self.of(ev.AssistantMessage) for call in reply.calls]

    @property
    def result(self):
        """The last result."""
        return self.of(ev.ToolResult)[-1]

    @property
    def ending(self):
        """The last result's status, exit code and output."""
        return self.result.status, self.result.exit_code, self.result.output

    @property
    def change(self):
        """The last result's one change: its path, and either its hunks or the file before and after."""
        (change,) = self.result.changes
        if change.after.is_hunks:
            return {"path": change.path, "hunks": self._text(change.after)}
        return {"path": change.path, "before": self._text(change.before), "after": self._text(change.after)}

    def _text(self, version):
        return self._file.load(version).decode() if version else None
