"""One short session in each of the other agents' formats: two reads, a failing check, an edit, and a pass."""

import hashlib
import json
import re

OLD, NEW = "def add(a, b):\n    return a - b\n", "def add(a, b):\n    return a + b\n"
HUNK = "@@ -1,2 +1,2 @@\n def add(a, b):\n-    return a - b\n+    return a + b\n"
# Each call's id, kind, output and exit code. The first failure is hidden by a pipe.
BATCHES = [
    [("r1", "read", OLD, 0), ("r2", "read", OLD, 0)],
    [("t1", "pytest | tail", "1 failed in 0.1s", 0)],
    [("x1", "./build\x1b[2J", "no way", 2)],
    [("e1", "edit", "done", 0)],
    [("t2", "pytest", "1 passed in 0.1s", 0)],
]


def _args(kind, root):
    path = {"file_path": f"{root}/calc.py"}
    return {"read": path, "edit": {**path, "old_string": "-", "new_string": "+"}}.get(kind, {"command": kind})


def _name(kind, read, edit, shell):
    return {"read": read, "edit": edit}.get(kind, shell)


def claude(root):
    yield {"type": "queue-operation"}
    yield {"type": "user", "cwd": root, "message": {"content": "Fix it"}}
    for number, batch in enumerate(BATCHES):
        for id_, kind, _, _ in batch:
            use = {
                "type": "tool_use",
                "id": id_,
                "name": _name(kind, "Read", "Edit", "Bash"),
                "input": _args(kind, root),
            }
            yield {"type": "assistant", "message": {"id": f"m{number}", "content": [use]}}
        for id_, kind, output, code in reversed(batch):
            text = f"Exit code {code}\n{output}" if code else output
            change = {"filePath": f"{root}/calc.py", "originalFile": OLD, "oldString": "-", "newString": "+"}
            details = {**change, "structuredPatch": []} if kind == "edit" else {"stdout": output}
            result = {"type": "tool_result", "tool_use_id": id_, "content": text, "is_error": bool(code)}
            yield {"type": "user", "message": {"content": [result]}, "toolUseResult": details}


def codex(root):
    yield {"type": "session_meta", "payload": {"cwd": root}}
    yield {"type": "event_msg", "payload": {"type": "user_message", "message": "Fix it"}}
    for batch in BATCHES:
        for id_, kind, _, _ in batch:
            args = json.dumps({"command": ["bash", "-lc", _name(kind, "cat calc.py", "", kind)]})
            call = (
                {"name": "apply_patch", "input": "*** Update File: calc.py"}
                if kind == "edit"
                else {"name": "shell", "arguments": args}
            )
            yield {"type": "response_item", "payload": {"type": "function_call", "call_id": id_, **call}}
        for id_, kind, output, code in batch:
            if kind == "edit":
                changes = {f"{root}/calc.py": {"type": "update", "unified_diff": HUNK}}
                yield {"type": "event_msg", "payload": {"type": "patch_apply_end", "call_id": id_, "changes": changes}}
            text = f"Exit code: {code}\nOutput:\n{output}"
            yield {"type": "response_item", "payload": {"type": "function_call_output", "call_id": id_, "output": text}}


def _google(root, id_, kind, output, code):
    name = _name(kind, "read_file", "replace", "run_shell_command")
    text = f"Output: {output}\nExit Code: {code}" if name == "run_shell_command" else output
    display = {"originalContent": OLD, "newContent": NEW} if kind == "edit" else ""
    response = {"functionResponse": {"id": id_, "response": {"output": text}}}
    return (
        {"id": id_, "name": name, "args": _args(kind, root)},
        response,
        {"status": "success", "resultDisplay": display},
    )


def qwen(root):
    yield {"type": "user", "cwd": root, "message": {"parts": [{"text": "Fix it"}]}}
    for batch in BATCHES:
        steps = [_google(root, *each) for each in batch]
        yield {"type": "assistant", "message": {"parts": [{"functionCall": call} for call, _, _ in steps]}}
        for _, response, said in steps:
            yield {"type": "tool_result", "message": {"parts": [response]}, "toolCallResult": said}


def gemini(root):
    yield {"projectHash": hashlib.sha256(root.encode()).hexdigest()}
    yield {"id": "u", "type": "user", "content": "Fix it"}
    for number, batch in enumerate(BATCHES):
        steps, row = [_google(root, *each) for each in batch], {"id": number, "type": "gemini"}
        yield {**row, "toolCalls": [{**call, "status": "scheduled"} for call, _, _ in steps]}
        yield {**row, "toolCalls": [{**call, "result": [response], **said} for call, response, said in steps]}


def pi(root):
    yield {"type": "session", "cwd": root}
    yield {"type": "message", "message": {"role": "user", "content": "Fix it"}}
    for batch in BATCHES:
        some = [
            {"type": "toolCall", "id": i, "name": _name(k, "read", "edit", "bash"), "arguments": _args(k, root)}
            for i, k, _, _ in batch
        ]
        yield {"type": "message", "message": {"role": "assistant", "content": some}}
        for id_, _, output, code in batch:
            text = f"{output}\n\nCommand exited with code {code}" if code else output
            yield {
                "type": "message",
                "message": {"role": "toolResult", "toolCallId": id_, "content": text, "details": {"patch": HUNK}},
            }


def saved(world, agent):
    """Writes the session where that agent keeps this project's, and returns the file."""
    root = str(world.project)
    slug = re.sub(r"[^A-Za-z0-9]", "-", root)
    path = (
        world.home
        / {
            claude: f".claude/projects/{slug}/s.jsonl",
            codex: ".codex/sessions/2026/01/02/rollout-s.jsonl",
            qwen: f".qwen/projects/{slug}/chats/s.jsonl",
            gemini: f".gemini/tmp/{hashlib.sha256(root.encode()).hexdigest()}/chats/session-s.jsonl",
            pi: f".pi/agent/sessions/--{root[1:].replace('/', '-')}--/s.jsonl",
        }[agent]
    )
    path.parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in agent(root)))
    return path
