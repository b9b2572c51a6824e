import json

import pytest

from shortlog_core import events as ev
from shortlog_core.formats.log import as_markdown
from shortlog_core.session.log_lines import LogLines
from shortlog_core.session.masking import Masking

TOKEN = "ghp_Zq7" + "a1B2" * 9
KNOWN = "Zq7-of-no-known-shape"
GO = ev.UserMessage(text="go")


def batch(name="run_shell_command", args=None, during=(), **result):
    call = ev.ToolCall(id="c", name=name, arguments=json.dumps(args or {"command": "deploy"}))
    ending = ev.ToolResult(call_id="c", **{"status": "ok", "output": "", **result})
    return [GO, ev.AssistantMessage.of("", [call], 1), *during, ending, ev.BatchEnded()]


def command(text, **more):
    return batch(args={"command": text}, **more)


def failed_job(text, verdict):
    started = ev.JobStarted(job=1, call_id="c", command=text)
    return [*command(text, during=[started]), ev.JobEnded(job=1, command=text, failed=True, verdict=verdict)]


def answer(text):
    return [ev.AssistantMessage.of(text), ev.TurnEnded(outcome="done")]


def then(name, args):
    call = ev.ToolCall(id="next", name=name, arguments=json.dumps(args))
    return [
        ev.AssistantMessage.of("", [call], 2),
        ev.ToolResult(call_id="next", status="ok", output=""),
        ev.BatchEnded(),
    ]


def delegated(name, args, **result):
    work = [ev.Nested(parent_id="c", event=event) for event in then(name, args)]
    return batch("agent", {"description": "Look"}, during=work, **result)


def receipt(text, outcome):
    return [GO, ev.Receipt(checks=(ev.LastRun(text, False, outcome, 1),))]


def markdown(events, masking=None):
    book = LogLines("/project")
    for event in events:
        book.apply(masking.masked(event) if masking else event)
    return "\n".join(as_markdown(book.requests()))


LEAKS = {
    "a request": [ev.UserMessage(text=f"use {TOKEN}")],
    "a request, with a known key": [ev.UserMessage(text=f"use {KNOWN}")],
    "a request, where it is cut": [ev.UserMessage(text="word " * 57 + TOKEN)],
    "a request, over two lines": [ev.UserMessage(text="password:\nZq7hunter")],
    "a request, with a colour code": [ev.UserMessage(text=f"{TOKEN[:4]}\x1b[0m{TOKEN[4:]}")],
    "a custom command": [ev.UserMessage(text="expanded", typed=f"/deploy {TOKEN}")],
    "a command": command(f"deploy {TOKEN}"),
    "a command, where it is cut": command(f"deploy {'x' * 48} {TOKEN}"),
    "a command, continued": command("deploy --token \\\n  Zq7hunter"),
    "a command that a hook rewrote": batch(arguments=json.dumps({"command": f"deploy {TOKEN}"})),
    "a commit message": command(f"git commit -m 'Use {TOKEN}'"),
    "a commit's subject": command("git commit -F message", output=f"a\nb\nc\nd\n[main 1a2b3c4] Use {TOKEN}"),
    "a commit's subject, from a job": [
        *command("git commit", during=[ev.JobStarted(job=1, call_id="c", command="git commit")]),
        ev.JobEnded(job=1, exit_code=0, tail=f"[main 1a2b3c4] Use {TOKEN}"),
    ],
    "a description": batch(args={"command": "deploy", "description": f"Deploy with {TOKEN}"}),
    "an unknown tool's argument": batch("Skill", {"skill": TOKEN}),
    "an answer": [GO, *answer(f"The key is {TOKEN}")],
    "an answer, after a file of secrets was read": [*command("cat .env"), *answer("It is Zq7")],
    "an answer, after a subagent read one": [*delegated("read_file", {"file_path": ".env"}), *answer("It is Zq7")],
    "an answer, after one was attached": [
        ev.UserMessage(text="see", attachments=(ev.Attachment(".env"),)),
        *answer("It is Zq7"),
    ],
    "an answer, after the user printed one": [
        ev.UserCommand(command="cat .env", output="", exit_code=0),
        GO,
        *answer("It is Zq7"),
    ],
    "the error of a subagent that read one": delegated("Bash", {"command": "cat .env"}, status="failed", output="Zq7"),
    "a description, after one was read": [
        *command("cat .env"),
        *then("Bash", {"command": "login", "description": "Log in with Zq7"}),
    ],
    "a subagent's task, after one was read": [*command("cat .env"), *then("agent", {"description": "Try Zq7"})],
    "a command with a value from one": [
        *batch("read_file", {"file_path": ".env"}, output='1\tA=b\n2\texport DB="Zq7xLm2Pv"'),
        *then("Bash", {"command": "login Zq7xLm2Pv"}),
    ],
    "text that an unknown tool types": batch("mcp__web__type", {"text": "Zq7"}),
    "the same, called by name": batch("mcp_call", {"name": "mcp__web__type", "arguments": {"text": "Zq7"}}),
    "the same, from a hook": batch("mcp__web__type", {"ref": 1}, arguments=json.dumps({"text": "Zq7"})),
    "the same, in its error": batch("mcp__web__type", {"ref": 1}, status="failed", output="Cannot type Zq7"),
    "a search": batch("grep_search", {"pattern": f"the longest of all the keys {TOKEN}"}),
    "a file's name": batch("read_file", {"file_path": f"{TOKEN}.txt"}),
    "a subagent's task": batch("agent", {"description": f"Try {TOKEN}", "prompt": "p"}),
    "a verdict": batch(status="failed", exit_code=1, verdict=f"bad key {KNOWN}"),
    "a verdict that was cut": batch(status="failed", exit_code=1, verdict="no way to https://me:Zq7hun…"),
    "a verdict from a file of secrets": command("cat .env; false", status="failed", exit_code=1, verdict="A=Zq7"),
    "an error": batch("web_fetch", {"url": "u"}, status="failed", output=f"refused {TOKEN}"),
    "a label": [*batch(), ev.Label(call_ids=("c",), outcome="shown", text=f"Used {TOKEN}")],
    "a job's verdict": failed_job("deploy", f"bad key {TOKEN}"),
    "a job's verdict from a file of secrets": failed_job("cat .env; false", "A=Zq7"),
    "a receipt's command": receipt(f"pytest {'x' * 40} {TOKEN}", ""),
    "a receipt's outcome": receipt("pytest", f"bad key {TOKEN}"),
    "a receipt's outcome from a file of secrets": [*command("lint .env"), *receipt("lint .env", "A=Zq7")],
}


@pytest.mark.parametrize("events", LEAKS.values(), ids=LEAKS)
def test_no_part_of_a_secret_is_shared(events):
    assert "Zq7" in markdown(events)
    assert "Zq7" not in markdown(events, Masking([KNOWN]))


@pytest.mark.parametrize("args", [{"password": "Zq7"}, {"headers": [{"Authorization": "Zq7"}]}])
def test_an_argument_is_masked_by_its_name(args):
    reply = batch("web_fetch", args)[1]
    assert "Zq7" not in Masking([]).masked(reply).calls[0].arguments


@pytest.mark.parametrize(
    "events",
    [
        command("pytest -k token", status="failed", exit_code=1, verdict="1 failed"),
        batch("read_file", {"file_path": ".env"}, status="refused", verdict="refused"),
        batch("Skill", {"skill": "review"}),
        batch(args={"command": "cat .env", "description": "See the settings"}),
        [*command("cat .env", output="MODE=production"), *then("Bash", {"command": "deploy production"})],
        receipt("pytest -k api_key", "3 passed"),
    ],
)
def test_what_holds_no_secret_is_unchanged(events):
    assert markdown(events, Masking([KNOWN])) == markdown(events)
