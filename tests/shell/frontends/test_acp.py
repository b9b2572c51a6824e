"""With the protocol's official client."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import acp
from acp import schema

from support.provider import Reply
from support.world import COMMAND, calls, edit, processes_in, shell

SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")


class Editor:
    def __init__(self):
        self.updates, self.questions = [], []

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)

    async def request_permission(self, session_id, tool_call, options, **_):
        self.questions.append(tool_call)
        outcome = schema.AllowedOutcome(outcome="selected", option_id=options[0].option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    async def hears(self, text):
        async with asyncio.timeout(40):
            while text not in str(self.updates):
                await asyncio.sleep(0.02)


@asynccontextmanager
async def connected(world):
    editor = Editor()
    async with acp.spawn_agent_process(editor, COMMAND, "--acp", env=world.env, cwd=world.home) as (agent, _):
        assert (await agent.initialize(protocol_version=1)).agent_capabilities.load_session
        yield editor, agent


def text(words):
    return schema.TextContentBlock(type="text", text=words)


def test_a_turn_with_a_question_a_diff_and_a_label_a_cancel_and_a_load(world):
    path = world.file("a b.py", "x = 1\n")
    world.labels(lambda request: Reply("Changed x"))
    todos = ("todo_write", {"todos": [{"content": "Change x", "status": "in_progress"}]})
    world.script(
        calls(todos), calls(edit("a b.py", "1", "2")), "Changed.", calls(shell("echo begun-$((1+1)); sleep 99"))
    )

    async def first():
        async with connected(world) as (editor, agent):
            session = (await agent.new_session(cwd=str(world.project), mcp_servers=[])).session_id
            link = schema.ResourceContentBlock(type="resource_link", name="a", uri=path.as_uri())
            assert (await agent.prompt(session_id=session, prompt=[text("change"), link])).stop_reason == "end_turn"
            await editor.hears("Changed x")
            (diff,) = editor.questions[0].content
            assert (diff.path, diff.old_text, diff.new_text) == (str(path), "x = 1\n", "x = 2\n")
            assert editor.of("plan")[0].entries[0].content == "Change x"
            await agent.set_session_mode(session_id=session, mode_id="yolo")
            turn = asyncio.create_task(agent.prompt(session_id=session, prompt=[text("wait")]))
            await editor.hears("begun-2")
            await agent.cancel(session_id=session)
            assert (await turn).stop_reason == "cancelled" and len(editor.questions) == 1
            return session

    async def second(session):
        server = schema.McpServerStdio(name="t", command=sys.executable, args=["-P", SERVER], env=[])
        async with connected(world) as (editor, agent):
            await agent.load_session(cwd=str(world.project), session_id=session, mcp_servers=[server])
            await editor.hears("Changed x")
            assert [each.content.text[:4] for each in editor.of("user_message_chunk")] == ["chan", "wait"]
            while "mcp__t__echo" not in json.dumps(world.requests()[-1].body):
                assert len(world.requests()) < 2000
                await agent.prompt(session_id=session, prompt=[text("again")])

    asyncio.run(second(asyncio.run(first())))
    assert "x = 1" in world.requests()[0].messages[-1]["content"] and processes_in(world.project) == []


def test_bad_messages_get_errors_and_the_server_goes_on(world):
    asked = [
        ("nothing", {}),
        ("session/new", {}),
        ("session/load", {"sessionId": "f00", "cwd": "."}),
        ("initialize", {}),
    ]
    lines = ["{", *(json.dumps({"id": n, "method": name, "params": params}) for n, (name, params) in enumerate(asked))]
    answers = [json.loads(line) for line in world.run("--acp", stdin="\n".join(lines) + "\n").stdout.splitlines()]
    assert [answer.get("error", {}).get("code") for answer in answers] == [-32700, -32601, -32602, -32603, None]
