"""The slash commands."""

import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple, get_args

from shortlog.agent import Agent
from shortlog.frontends.repl import log_commands
from shortlog.frontends.repl.user import ReplUser
from shortlog_core.context.prompts import INIT
from shortlog_core.errors import UserError
from shortlog_core.events import Effort
from shortlog_core.screen.blocks import Divider, Note, Preview, Table
from shortlog_core.session.reading import SessionSummary
from shortlog_core.text import duration, one_line

Work = Coroutine[Any, Any, None]
_KEYS = (
    ("@path", "attach a file, folder or image"),
    ("!command", "run a command yourself; the model sees its output"),
    ("Ctrl+O", "compact or full view"),
    ("Esc, Ctrl+C", "interrupt"),
    ("Ctrl+B", "move the running command to the background"),
    ("↑", "take a queued message back"),
    ("Shift+Tab", "next approval mode"),
    ("Ctrl+J, Alt+Enter", "new line"),
    ("Ctrl+G", "edit the message in $EDITOR"),
    ("Ctrl+R", "search your earlier messages"),
    ("Tab", "complete, or take the suggestion"),
)


class SlashCommand(NamedTuple):
    """A command runs at once, even in a turn, and may return work to do beside that; or it waits for its turn."""

    arguments: str
    about: str
    at_once: Callable[[Agent, ReplUser, str], Work | None] | None = None
    in_turn: Callable[[Agent, ReplUser, str], Work] | None = None


def names(agent: Agent) -> dict[str, str]:
    """Every command, with what it does."""
    built_in = {name: command.about for name, command in COMMANDS.items()}
    return built_in | {name: each.description for name, each in agent.custom_commands.items() if name not in built_in}


def show_help(agent: Agent, user: ReplUser, _: str) -> None:
    arguments = {name: command.arguments for name, command in COMMANDS.items()}
    rows = [(f"/{name} {arguments.get(name, '')}", one_line(about, 80)) for name, about in names(agent).items()]
    user.view.show(Table((("", ""), *rows)), Table((("", ""), *_KEYS)))


def stats(agent: Agent, user: ReplUser, _: str) -> None:
    figures = agent.stats
    last_error = [f"Last error {figures.last_error}"] if figures.last_error else []
    user.view.show(
        Table(figures.table()), Note("\n".join([figures.label_summary(), *agent.models.label_health(), *last_error]))
    )


def model(agent: Agent, user: ReplUser, argument: str) -> Work | None:
    if given := " ".join(word for word in argument.split() if word != "--fast"):
        return agent.models.choose(given, fast="--fast" in argument.split())
    user.tell(agent.models.describe())
    return None


def effort(agent: Agent, user: ReplUser, level: str) -> None:
    if level:
        agent.models.set_effort(level.lower())
    else:
        now = agent.status().effort or "the model's own default"
        user.tell(f"Effort: {now}. /effort LEVEL sets it: {', '.join(get_args(Effort))}.")


async def compact(agent: Agent, user: ReplUser, focus: str) -> None:
    if not await agent.context.compact(focus):
        user.tell("There is nothing to compact yet.")


async def clear(agent: Agent, user: ReplUser, _: str) -> None:
    await agent.sessions.new()
    user.view.todos = ()
    user.view.show(Divider("new session"))


async def resume(agent: Agent, user: ReplUser, prefix: str) -> None:
    if not prefix:
        if not (found := agent.sessions.others(30)):
            raise UserError("This folder has no other session.")
        if (answer := await user.ask("Resume which session? ↑ ↓ and Enter, or Esc.", [*map(_row, found)])) is None:
            return
        prefix = found[answer].id if isinstance(answer, int) else answer
    warnings = await agent.sessions.resume(prefix)
    user.view.resume(agent.status().session, agent.history)
    for warning in warnings:
        user.tell(warning, "warning")


def _row(session: SessionSummary) -> str:
    row = f"{duration(time.time() - session.modified).split()[0]:>3} ago  {one_line(session.first_message, 44)}"
    return f"{row}  → {one_line(session.last_label)}" if session.last_label else row


async def _sign_in(agent: Agent, user: ReplUser, server: str) -> None:
    await agent.tools.sign_in(server)
    mcp(agent, user, "")


def mcp(agent: Agent, user: ReplUser, argument: str) -> Work | None:
    if argument.partition(" ")[0] in ("login", "auth"):
        return _sign_in(agent, user, argument.partition(" ")[2].strip())
    if not agent.tools.servers():
        user.tell("No MCP server is set. Add one under mcpServers in your settings.json.")
    for server in agent.tools.servers():
        user.tell(server.describe(), "error" if server.state == "failed" else "info")
    return None


def jobs(agent: Agent, user: ReplUser, argument: str) -> Work | None:
    words, every = argument.split(), {str(job.number): job for job in agent.jobs.states()}
    if not words:
        rows = ((number, one_line(job.command, 60), job.state) for number, job in every.items())
        hint = Note(
            "/jobs N shows its last lines; /jobs stop N ends it." if every else "No command has run in the background."
        )
        user.view.show(*([Table((("job", "command", "state"), *rows))] if every else []), hint)
        return None
    if len(named := [word for word in words if word not in ("stop", "tail")]) != 1 or named[0] not in every:
        raise UserError("Give /jobs N or /jobs stop N, with a number that /jobs lists.")
    job = every[named[0]]
    if "stop" in words:
        return _stop_job(agent, user, job.number)
    user.view.show(Preview("\n".join(job.lines), title=f"Job {job.number}: {one_line(job.command, 60)} · {job.state}"))
    return None


async def _stop_job(agent: Agent, user: ReplUser, number: int) -> None:
    await agent.jobs.stop(number)
    user.tell(f"Job {number} is stopped.")


def permissions(agent: Agent, user: ReplUser, argument: str) -> None:
    rules = {str(number): rule for number, rule in enumerate(agent.permissions.rules(), 1)}
    if not argument:
        rows = ((number, rule.kind, one_line(rule.text), rule.source) for number, rule in rules.items())
        hint = "/permissions remove N removes one." if rules else "No rule is set; the answer `always` saves one."
        user.view.show(
            *([Table((("", "", "rule", "from"), *rows))] if rules else []), Note(f"Mode: {agent.status().mode}. {hint}")
        )
        return
    verb, _, which = argument.partition(" ")
    rule = rules.get(which.strip()) or next((each for each in rules.values() if each.text == which.strip()), None)
    if verb != "remove" or rule is None:
        raise UserError("Give /permissions remove N, with a number that /permissions lists.")
    agent.permissions.remove_rule(rule)
    user.tell(f"Removed: {rule.kind} {rule.text} ({rule.source}).")


def copy(agent: Agent, user: ReplUser, _: str) -> None:
    if not agent.history.answer:
        raise UserError("There is no answer to copy yet.")
    user.terminal.copy(agent.history.answer)
    user.tell("Sent the last answer to the clipboard.")


async def init(agent: Agent, user: ReplUser, argument: str) -> None:
    if await agent.models.ask_if_none():
        await agent.turns.run(agent.turns.message(f"/init {argument}".strip(), f"{INIT}\n\n{argument}".strip()))


COMMANDS = {
    "log": SlashCommand("[TEXT]", "every batch, one line each", log_commands.log),
    "show": SlashCommand("[N[.M]]", "a batch's calls, output and diff", log_commands.show),
    "diff": SlashCommand("[N[-M]]", "the net change", log_commands.diff),
    "blame": SlashCommand("PATH[:LINE]", "the batch and request behind each line", log_commands.blame),
    "undo": SlashCommand("[N] [PATH…]", "put files back as before a batch", in_turn=log_commands.undo),
    "rewind": SlashCommand("[N]", "go back to before a request, in a copy", in_turn=log_commands.rewind),
    "model": SlashCommand("[--fast] [NAME [URL]]", "show the models, or set and save one", model),
    "auth": SlashCommand(
        "", "choose a provider, give its key, pick models", in_turn=lambda agent, user, _: agent.models.auth()
    ),
    "effort": SlashCommand("[LEVEL]", "how hard the model thinks", effort),
    "stats": SlashCommand("", "requests, tokens, cost and labels", stats),
    "jobs": SlashCommand("[[stop] N]", "list, tail or stop background commands", jobs),
    "permissions": SlashCommand("[remove N]", "the rules, and where each comes from", permissions),
    "context": SlashCommand(
        "", "what fills the context window", lambda agent, user, _: user.view.show(*agent.context.breakdown())
    ),
    "init": SlashCommand("", "have AGENTS.md written", in_turn=init),
    "copy": SlashCommand("", "copy the last answer", copy),
    "compact": SlashCommand("[FOCUS]", "shrink the context", in_turn=compact),
    "clear": SlashCommand("", "start a new session", in_turn=clear),
    "resume": SlashCommand("[ID]", "go back to an earlier session", in_turn=resume),
    "mcp": SlashCommand("[login NAME]", "MCP servers and their tools; sign in to one", mcp),
    "help": SlashCommand("", "commands and keys", show_help),
    "quit": SlashCommand("", "leave (also Ctrl+D)", lambda agent, user, _: user.terminal.exit()),
}
ALIASES = {"exit": "quit", "new": "clear", "compress": "compact"}
