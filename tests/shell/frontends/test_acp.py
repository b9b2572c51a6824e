"""With the protocol's official client."""

import asyncio
import functools
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import acp
import pytest
from acp import schema

from support.provider import Reply
from support.repos import give_identity
from support.world import COMMAND, KEY, Screen, calls, edit, processes_in, shell, write

SERVER = str(Path(__file__).parents[2] / "support/mcp_server.py")


class Editor:
    def __init__(self):
        self.updates = []
        self.questions = []
        self._updated = asyncio.Event()

    async def session_update(self, session_id, update, **_):
        self.updates.append(update)
        self._updated.set()

    async def request_permission(self, session_id, tool_call, options, **_):
        self.questions.append(tool_call)
        outcome = schema.AllowedOutcome(outcome="selected", option_id=options[0].option_id)
        return schema.RequestPermissionResponse(outcome=outcome)

    def of(self, kind):
        return [update for update in self.updates if update.session_update == kind]

    async def hears(self, text):
        async with asyncio.timeout(40):
            while text not in str(self.updates):
                self._updated.clear()
                await self._updated.wait()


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
            assert (await turn).stop_reason == "cancelled"
            assert len(editor.questions) == 1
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
    assert "x = 1" in world.requests()[0].messages[-1]["content"]
    assert processes_in(world.project) == []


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


def synchronous(test):
    @functools.wraps(test)
    def run(*args, **fixtures):
        asyncio.run(test(*args, **fixtures))

    return run


@asynccontextmanager
async def in_session(world):
    async with connected(world) as (editor, agent):
        yield editor, agent, await new_session(world, agent)


async def new_session(world, agent):
    return (await agent.new_session(cwd=str(world.project), mcp_servers=[])).session_id


async def error_of(request):
    with pytest.raises(acp.RequestError) as raised:
        await request
    return raised.value


def answer_to(world, method, params):
    line = json.dumps({"id": 1, "method": method, "params": params})
    return json.loads(world.run("--acp", stdin=line + "\n").stdout.splitlines()[0])


def without_a_model(world):
    (world.config / "settings.json").unlink()


def give_a_model(world, screen):
    screen.see("Which model?")
    screen.say(f"main {world.provider.url}")
    return screen.proc.wait(30)


# Signing in


@pytest.mark.parametrize("launch", [[COMMAND, "--acp"], [COMMAND]], ids=["args appended", "args in place"])
@pytest.mark.parametrize("term", ["xterm-256color", "dumb"])
def test_the_terminal_method_signs_in(world, launch, term):
    without_a_model(world)
    hello = answer_to(world, "initialize", {"clientCapabilities": {"auth": {"terminal": True}}})
    (method,) = schema.InitializeResponse.model_validate(hello["result"]).auth_methods
    assert method.type == "terminal"
    with Screen([*launch, *method.args], world.env | {"TERM": term}, world.project, 100, 30) as screen:
        assert give_a_model(world, screen) == 0
    assert "result" in answer_to(world, "session/new", {"cwd": str(world.project)})


def test_an_older_editor_is_given_a_whole_command_that_signs_in(world):
    without_a_model(world)
    world.file("shortlog.py", "raise SystemExit('not the program')")
    hello = answer_to(world, "initialize", {"clientCapabilities": {"_meta": {"terminal-auth": True}}})
    launch = hello["result"]["authMethods"][0]["_meta"]["terminal-auth"]
    with Screen([launch["command"], *launch["args"]], world.env, world.project, 100, 30) as screen:
        assert give_a_model(world, screen) == 0


@synchronous
async def test_an_editor_with_no_terminal_authenticates_once_a_model_is_set(world):
    without_a_model(world)
    async with connected(world) as (_, agent):
        (method,) = (await agent.initialize(protocol_version=1)).auth_methods
        assert (await error_of(agent.authenticate(method_id=method.id))).code == -32000
        world.set()
        await agent.authenticate(method_id=method.id)
        assert await new_session(world, agent)


@pytest.mark.parametrize("key", ["\x1b", "\x03", "\x04"], ids=["Esc", "Ctrl+C", "Ctrl+D"])
def test_a_sign_in_that_is_left_fails(world, key):
    with world.repl("--auth") as screen:
        screen.see("Which model?")
        screen.send(key)
        assert screen.proc.wait(30) == 1


def test_a_sign_in_needs_a_terminal(world):
    assert world.run("--auth").stderr == "shortlog: --auth asks questions, so it needs a terminal.\n"


@pytest.mark.parametrize("lacking", ["model", "MY_KEY"])
def test_a_new_session_with_no_model_or_key_says_to_sign_in_first(world, lacking):
    if lacking == "model":
        without_a_model(world)
    del world.env["MY_KEY"]
    error = answer_to(world, "session/new", {"cwd": str(world.project)})["error"]
    assert error["code"] == -32000
    assert lacking in error["message"]


@synchronous
async def test_a_model_that_only_the_project_names_is_used_once_it_is_trusted(world):
    without_a_model(world)
    world.file(".shortlog/settings.json", json.dumps(world.settings))
    async with in_session(world) as (editor, agent, session):
        assert (await agent.prompt(session_id=session, prompt=[text("go")])).stop_reason == "end_turn"
        assert editor.of("config_option_update")[-1].config_options[1].current_value == "main"


@pytest.mark.parametrize(("status", "code"), [(401, -32000), (404, -32603)])
@synchronous
async def test_only_a_refused_key_says_to_sign_in_first(world, status, code):
    world.script(Reply(status=status))
    async with in_session(world) as (_, agent, session):
        assert (await error_of(agent.prompt(session_id=session, prompt=[text("go")]))).code == code


@synchronous
async def test_an_open_session_takes_up_a_key_that_was_stored_since_and_keeps_its_mode(world):
    world.run("-p", "earlier")
    session = world.sessions()[0].stem
    del world.env["MY_KEY"]
    async with connected(world) as (_, agent):
        await agent.load_session(cwd=str(world.project), session_id=session, mcp_servers=[])
        await agent.set_session_mode(session_id=session, mode_id="plan")
        assert (await error_of(agent.prompt(session_id=session, prompt=[text("go")]))).code == -32000
        (world.data / "credentials.json").write_text(json.dumps({"MY_KEY": KEY}))
        assert (await agent.prompt(session_id=session, prompt=[text("go")])).stop_reason == "end_turn"
    assert world.events("mode")[-1]["mode"] == "plan"


# Pickers


@synchronous
async def test_every_command_declares_its_input(world):
    world.file(".shortlog/commands/review.md", "Review $ARGUMENTS")
    async with in_session(world) as (editor, _, _):
        await editor.hears("review")
        commands = editor.of("available_commands_update")[0].available_commands
        assert [command.name for command in commands if not command.input] == []
        assert {"undo", "compact", "commit"} < {command.name for command in commands}
        assert [command.description for command in commands if command.name == "review"] == ["Review $ARGUMENTS"]


@synchronous
async def test_undo_keeps_to_a_file_that_comes_as_an_attachment(world):
    world.script(calls(write("a", "1\n"), write("b", "2\n")))
    async with in_session(world) as (_, agent, session):
        await agent.prompt(session_id=session, prompt=[text("go")])
        await agent.prompt(session_id=session, prompt=[text("/undo "), embedded((world.project / "a").as_uri(), "1")])
    assert [path.name for path in world.project.iterdir()] == ["b"]


@synchronous
async def test_the_sessions_of_a_folder_are_listed_newest_first(world):
    world.run("-p", "first")
    world.run("-p", "second\nof two")
    async with connected(world) as (_, agent):
        listed = (await agent.list_sessions(cwd=str(world.project))).sessions
    assert [each.title for each in listed] == ["second of two", "first"]
    assert [each.session_id for each in listed] == [path.stem for path in reversed(world.sessions())]


@synchronous
async def test_the_list_follows_the_folder_that_is_asked_for(world):
    world.run("-p", "go")
    link = world.home / "link"
    link.symlink_to(world.project)
    async with connected(world) as (_, agent):
        for asked, folders in ((None, [str(world.project)]), (str(link), [str(link)]), (str(world.home), [])):
            assert [each.cwd for each in (await agent.list_sessions(cwd=asked)).sessions] == folders


@synchronous
async def test_a_long_list_comes_in_pages_without_the_files_that_are_no_sessions(world):
    world.run("-p", "go")
    (saved,) = world.sessions()
    for number in range(60):
        saved.with_stem(f"copy{number}").write_bytes(saved.read_bytes())
    saved.write_text("damaged\n")
    async with connected(world) as (_, agent):
        first = await agent.list_sessions()
        second = await agent.list_sessions(cursor=first.next_cursor)
    assert len({each.session_id for each in first.sessions + second.sessions}) == 60
    assert second.next_cursor is None


@synchronous
async def test_closing_a_session_ends_its_turn_and_commands_and_frees_its_file(world):
    world.script(calls(shell("echo begun-$((1+1)); sleep 99")))
    async with in_session(world) as (editor, agent, session):
        turn = asyncio.create_task(agent.prompt(session_id=session, prompt=[text("wait")]))
        await editor.hears("begun-2")
        await agent.close_session(session_id=session)
        assert (await turn).stop_reason == "cancelled"
        assert processes_in(world.project) == []
        assert world.run("-r", session, "-p", "again").returncode == 0


@synchronous
async def test_the_picker_of_models_changes_who_is_asked(world):
    async with connected(world) as (_, agent):
        opened = await agent.new_session(cwd=str(world.project), mcp_servers=[])
        _, picker = opened.config_options
        assert [row.value for row in picker.options] == ["main", "quick"]
        changed = await agent.set_config_option(session_id=opened.session_id, config_id=picker.id, value="quick")
        assert changed.config_options[1].current_value == "quick"
        await agent.prompt(session_id=opened.session_id, prompt=[text("go")])
    assert [request.model for request in world.provider.requests] == ["quick"]
    assert json.loads((world.config / "settings.json").read_text()) == world.settings


@synchronous
async def test_a_picked_model_outlasts_the_question_about_trust(world):
    world.file(".shortlog/settings.json", '{"model": {"name": "main"}}')
    async with in_session(world) as (_, agent, session):
        await agent.set_config_option(session_id=session, config_id="model", value="quick")
        await agent.prompt(session_id=session, prompt=[text("go")])
    assert [request.model for request in world.provider.requests] == ["quick"]


@synchronous
async def test_a_named_session_is_listed_by_its_name(world):
    world.run("--name", "auth", "-p", "go")
    async with connected(world) as (_, agent):
        listed = await agent.list_sessions()
    assert [session.title for session in listed.sessions] == ["auth"]


def test_a_providers_key_brings_its_models_into_the_picker(world):
    world.env["ANTHROPIC_API_KEY"] = KEY
    _, picker = answer_to(world, "session/new", {"cwd": str(world.project)})["result"]["configOptions"]
    assert {row["value"].partition("/")[0] for row in picker["options"]} == {"main", "quick", "anthropic"}


@synchronous
async def test_both_pickers_of_modes_stay_in_step(world):
    async with in_session(world) as (editor, agent, session):
        await agent.set_config_option(session_id=session, config_id="mode", value="plan")
        await agent.set_session_mode(session_id=session, mode_id="yolo")
        await agent.prompt(session_id=session, prompt=[text("go")])
    assert [each.current_mode_id for each in editor.of("current_mode_update")] == ["plan", "yolo"]
    assert [each.config_options[0].current_value for each in editor.of("config_option_update")] == ["plan", "yolo"]


# Prompts and errors


def embedded(uri, content):
    return schema.EmbeddedResourceContentBlock(
        type="resource", resource=schema.TextResourceContents(uri=uri, text=content)
    )


@pytest.mark.parametrize(("finish", "reason"), [("length", "max_tokens"), ("content_filter", "refusal")])
@synchronous
async def test_a_cut_reply_stops_with_its_reason(world, finish, reason):
    world.script(Reply("It is", finish=finish))
    async with in_session(world) as (_, agent, session):
        assert (await agent.prompt(session_id=session, prompt=[text("go")])).stop_reason == reason


@pytest.mark.parametrize("sent", ["embedded", "linked"])
@synchronous
async def test_a_selection_reaches_the_model_with_its_lines(world, sent):
    uri = world.file("a b.py", "one\ntwo\nthree\n").as_uri() + "#L2:3"
    link = schema.ResourceContentBlock(type="resource_link", name="a", uri=uri)
    selection = embedded(uri, "two\nthree") if sent == "embedded" else link
    async with in_session(world) as (_, agent, session):
        await agent.prompt(session_id=session, prompt=[text("explain"), selection])
    said = world.requests()[0].messages[-1]["content"]
    assert "(lines 2-3)" in said
    assert "three" in said


WITH_A_BUG = """
from shortlog.agent import Agent
from shortlog.cli import main
Agent.status = lambda self: {}["oops"]
main()
"""


def test_our_own_bug_is_not_blamed_on_the_parameters(world):
    line = json.dumps({"id": 1, "method": "session/new", "params": {"cwd": str(world.project)}})
    command = [sys.executable, "-c", WITH_A_BUG, "--acp"]
    done = subprocess.run(command, cwd=world.project, env=world.env, input=line + "\n", capture_output=True, text=True)
    error = json.loads(done.stdout)["error"]
    assert error == {
        "code": -32603,
        "message": "shortlog failed unexpectedly: KeyError('oops'); --debug writes the traceback to a file",
    }


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        ("session/new", [1], "params must be an object."),
        ("session/new", {"cwd": 5}, "cwd must be a string."),
        ("session/load", {"cwd": ".", "sessionId": ""}, "sessionId is empty."),
        ("session/prompt", {"sessionId": "s"}, "prompt is missing."),
        ("session/set_mode", {"sessionId": "s", "modeId": "bold"}, 'modeId cannot be "bold". Give one of plan,'),
    ],
)
def test_a_bad_parameter_is_named(world, method, params, message):
    error = answer_to(world, method, params)["error"]
    assert error["code"] == -32602
    assert error["message"].startswith(message)


@synchronous
async def test_an_editor_can_list_diff_review_revert_sum_up_and_commit(world):
    give_identity(world)
    world.git("init", "-q")
    world.script(calls(write("a", "1\n")), calls(write("b", "2\n")), "Written.", "Nothing is wrong.")
    async with in_session(world) as (editor, agent, session):
        for prompt, answer in [
            ("add the two files", "Written."),
            ("/log", "#2 ✓ Wrote b"),
            ("/diff 1", "a (new) +1"),
            ("/review", "Nothing is wrong."),
            ("/revert 1", "takes this back"),
            ("/summary", "- `b` +1 (new)"),
            ("/commit", "Committed "),
        ]:
            await agent.prompt(session_id=session, prompt=[text(prompt)])
            await editor.hears(answer)
    assert world.git("show", "--name-only", "--format=%s").split("\n\n") == ["Add the two files", "b\n"]
