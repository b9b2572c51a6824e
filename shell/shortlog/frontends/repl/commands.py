"""The slash commands."""

from __future__ import annotations

import time
from collections.abc import Callable, Coroutine
from typing import TYPE_CHECKING, Any, NamedTuple

from shortlog.agent.approvals import Question
from shortlog.frontends.repl.model_choice import model
from shortlog.session.log import Session
from shortlog_core import events as ev
from shortlog_core.errors import UserError
from shortlog_core.screen.blocks import Calls, Divider, Note, Preview, Table
from shortlog_core.screen.headers import header, line_counts
from shortlog_core.session import undo as undoing
from shortlog_core.text import count, duration, one_line

if TYPE_CHECKING:
    from shortlog.frontends.repl.app import Repl

_KEYS = (
    ("@path", "attach a file, folder or image"),
    ("!command", "run a command yourself; the model sees its output"),
    ("Ctrl+O", "compact or full view"),
    ("Esc, Ctrl+C", "interrupt"),
    ("Shift+Tab", "next approval mode"),
    ("Ctrl+J, Alt+Enter", "new line"),
    ("Ctrl+G", "edit the message in $EDITOR"),
    ("Ctrl+R", "search your earlier messages"),
    ("Tab", "complete, or take the suggestion"),
)


class Command(NamedTuple):
    """A command either only shows something, at once, or waits until nothing else is running."""

    arguments: str
    about: str
    at_once: Callable[[Repl, str], None] | None = None
    in_turn: Callable[[Repl, str], Coroutine[Any, Any, None]] | None = None


def show_help(repl: Repl, _: str) -> None:
    arguments = {name: command.arguments for name, command in COMMANDS.items()}
    names = [
        (f"/{name} {arguments.get(name, '')}", one_line(about, 80)) for name, about in repl.command_names().items()
    ]
    repl.view.show(Table((("", ""), *names)), Table((("", ""), *_KEYS)))


def stats(repl: Repl, _: str) -> None:
    figures = repl.agent.session.stats
    health = repl.agent.labeller.health.describe(time.monotonic())
    last_error = [f"Last error {figures.last_error}"] * bool(figures.last_error)
    repl.view.show(Table(figures.table()), Note("\n".join([figures.label_summary(), *health, *last_error])))


def log(repl: Repl, _: str) -> None:
    rows = list(repl.agent.session.history.log())
    repl.view.show(Divider("log") if rows else Note("Nothing has happened yet."), *rows)


def _number(argument: str) -> int | None:
    if argument and not argument.removeprefix("#").isdecimal():
        raise UserError(f"{one_line(argument, 30)} is not a batch's number. /log lists them.")
    return int(argument.removeprefix("#")[:18]) if argument else None


def show(repl: Repl, argument: str) -> None:
    history, number = repl.agent.session.history, _number(argument)
    batch = history.batches.get(history.next_batch - 1 if number is None else number)
    if batch is None:
        raise UserError(f"There is no batch {'yet' if number is None else f'#{number}'}. /log lists them.")
    label = history.labels.get(batch.ids[0]) or header([batch])
    repl.view.show(Divider(f"#{batch.number} {label}"), Calls(batch, whole=True))
    for change, diff in repl.agent.toolbox.checkpoints.diffs(batch.changes):
        repl.view.show(Preview(diff, diff=True, title=f"{change.path}{undoing.kind(change)} {line_counts([change])}"))


async def undo(repl: Repl, argument: str) -> None:
    session, checkpoints = repl.agent.session, repl.agent.toolbox.checkpoints
    batches = session.history.batches
    first = undoing.first_to_undo(batches, _number(argument))
    plan = checkpoints.plan_undo(
        first, [c for batch in batches.values() if batch.number >= first for c in batch.changes]
    )
    if plan.left_alone:
        repl.note(f"Left alone, since changed by someone else: {', '.join(plan.left_alone)}", "warning")
    if not plan.restore:
        repl.note("There is nothing to restore.")
        return
    listed = Preview("\n".join(f"{undoing.describe(change)} {line_counts([change])}" for change in plan.restore))
    question = Question(f"undoing the changes to {count(len(plan.restore), 'file')} from #{first} on", listed)
    if await repl.ask(question) != "y":
        repl.note("Nothing was undone.")
        return
    restored, problems = checkpoints.undo(plan)
    if restored:
        session.emit(ev.Undone(session.history.next_batch, first, restored))
        repl.note("/undo takes this back; /undo N goes further back.")
    if problems:
        repl.note(f"Not restored: {', '.join(problems)}", "error")


async def compact(repl: Repl, focus: str) -> None:
    agent = repl.agent
    if not agent.session.conversation.entries or not await agent.compact(focus):
        repl.note("There is nothing to compact yet.")


async def clear(repl: Repl, _: str) -> None:
    await repl.agent.switch_to(Session.new(repl.config.root, repl.agent.store))
    repl.view.show(Divider("new session"))


async def resume(repl: Repl, prefix: str) -> None:
    agent = repl.agent
    if prefix:
        path = agent.store.find(prefix)
    else:
        found = [summary for summary in agent.store.summaries(30) if summary.path.stem != agent.session.id]
        if not found:
            raise UserError("This folder has no other session.")
        rows = [
            f"{duration(time.time() - each.modified).split()[0]:>3} ago  {one_line(each.first_message, 44)}"
            + f"  → {one_line(each.last_label)}" * bool(each.last_label)
            for each in found
        ]
        if (answer := await repl.choose("Resume which session? ↑ ↓ and Enter, or Esc.", rows)) is None:
            return
        path = found[answer].path if isinstance(answer, int) else agent.store.find(answer)
    if path.stem == agent.session.id:
        raise UserError("That is this session.")
    await agent.switch_to(Session.resume(repl.config.root, path))
    repl.view.resume(agent.session.id, agent.session.history)


def mcp(repl: Repl, _: str) -> None:
    servers = repl.agent.toolbox.mcp.servers
    if not servers:
        repl.note(f"No MCP server is set. Add one under mcpServers in {repl.config.user_file}.")
    for server in servers:
        about = {"starting": "", "ready": f", {count(len(server.tools), 'tool')}", "failed": f": {server.problem}"}
        names = [f"  {one_line(tool.name)}" for tool in server.tools.values() if server.state == "ready"]
        text = "\n".join([f"{server.settings.name}: {server.state}{about[server.state]}", *names])
        repl.note(text, "error" if server.state == "failed" else "info")


async def run_own(repl: Repl, command: str) -> None:
    """`!command`. It is the user's own, so no rule and no sandbox applies."""
    if not command:
        raise UserError("Put a command after the !, like !git status.")
    emit = repl.agent.session.emit
    emit(ev.Activity(f"Running {one_line(command)}"))
    result = await repl.agent.toolbox.commands.foreground("!", command, repl.config.root, None, emit, confined=False)
    emit(ev.UserCommand(command, result.output, result.exit_code))


COMMANDS = {
    "log": Command("", "every batch, one line each", log),
    "show": Command("[N]", "a batch's calls, output and diff", show),
    "undo": Command("[N]", "put files back as before a batch", in_turn=undo),
    "model": Command("[--fast] [NAME [URL]]", "show the models, or set and save one", model),
    "stats": Command("", "requests, tokens, cost and labels", stats),
    "compact": Command("[FOCUS]", "shrink the context", in_turn=compact),
    "clear": Command("", "start a new session", in_turn=clear),
    "resume": Command("[ID]", "go back to an earlier session", in_turn=resume),
    "mcp": Command("", "MCP servers and their tools", mcp),
    "help": Command("", "commands and keys", show_help),
    "quit": Command("", "leave (also Ctrl+D)", lambda repl, _: repl.terminal.exit()),
}
ALIASES = {"exit": "quit", "new": "clear", "compress": "compact"}
