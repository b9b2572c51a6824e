"""The slash commands."""

from collections.abc import Callable
from typing import NamedTuple, get_args

from shortlog.agent import Agent
from shortlog.frontends.repl import log_commands
from shortlog.frontends.repl.tasks import Work
from shortlog.frontends.repl.user import ReplUser
from shortlog_core.context.prompts import INIT, YIELDING_COMMANDS
from shortlog_core.errors import UserError
from shortlog_core.events import Effort
from shortlog_core.permissions.listing import ListedRule
from shortlog_core.screen.blocks import Divider, Note, Preview, Table
from shortlog_core.screen.routing import CommandTiming
from shortlog_core.text import one_line

_KEYS = (
    ("@path", "attach a file, folder or image"),
    ("#7, #3-4", "tell the model which batches you mean"),
    ("!command", "run a command yourself; the model sees its output"),
    ("Ctrl+O", "compact or full view"),
    ("Esc, Ctrl+C", "interrupt"),
    ("Ctrl+B", "move the running command to the background"),
    ("↑", "take a queued message back"),
    ("Shift+Tab", "next approval mode"),
    ("Ctrl+J, Alt+Enter", "new line"),
    ("Ctrl+G", "edit the message or a plan in $EDITOR"),
    ("Ctrl+V", "attach the clipboard's image"),
    ("Ctrl+R", "search your earlier messages"),
    ("Tab", "complete, or take the suggestion"),
)


class SlashCommand(NamedTuple):
    """A built-in command. `run` either does the job and returns None, or returns a coroutine for the REPL to run."""

    about: str
    run: Callable[[Agent, ReplUser, str], Work | None]
    arguments: str = ""  # the syntax of the arguments, for /help
    timing: CommandTiming = "at_once"  # "at_once" runs even during a turn; "at_rest" waits until nothing is running


def find(name: str, agent: Agent) -> SlashCommand | None:
    if name in YIELDING_COMMANDS and name in agent.custom_commands:
        return None
    return _COMMANDS.get(_ALIASES.get(name, name))


def descriptions(agent: Agent) -> dict[str, str]:
    """What each command does, by its name. Most built-in commands hide a custom one of the same name."""
    about = {name: command.about for name, command in _COMMANDS.items()}
    for name, custom in agent.custom_commands.items():
        if name not in about or name in YIELDING_COMMANDS:
            about[name] = custom.description
    return about


def show_help(agent: Agent, user: ReplUser, _: str) -> None:
    rows = []
    for name, about in descriptions(agent).items():
        command = find(name, agent)
        arguments = command.arguments if command else ""
        rows.append((f"/{name} {arguments}", one_line(about, 80)))
    no_heading = ("", "")
    user.view.show(Table((no_heading, *rows)), Table((no_heading, *_KEYS)))


def stats(agent: Agent, user: ReplUser, _: str) -> None:
    session_stats = agent.stats
    remarks = [session_stats.label_summary(), *agent.models.label_health()]
    if session_stats.last_error:
        remarks.append(f"Last error {session_stats.last_error}")
    user.view.show(Table(session_stats.table()), Note("\n".join(remarks)))


def context(agent: Agent, user: ReplUser, _: str) -> None:
    user.view.show(*agent.context.breakdown())


async def model(agent: Agent, user: ReplUser, argument: str) -> None:
    words = argument.split()
    fast = "--fast" in words
    for_session = "--session" in words
    name_and_url = " ".join(word for word in words if word not in ("--fast", "--session"))
    if name_and_url:
        await agent.models.choose(name_and_url, fast=fast, save=not for_session)
        return
    from shortlog.frontends.repl.lists import pick_model

    user.tell(agent.models.describe())
    await pick_model(agent, user, fast=fast, for_session=for_session)


async def auth(agent: Agent, user: ReplUser, _: str) -> None:
    await agent.models.auth()


def effort(agent: Agent, user: ReplUser, level: str) -> None:
    if level:
        agent.models.set_effort(level.lower())
    else:
        current = agent.status().effort or "the model's own default"
        user.tell(f"Effort: {current}. /effort LEVEL sets it: {', '.join(get_args(Effort))}.")


async def compact(agent: Agent, user: ReplUser, focus: str) -> None:
    compacted = await agent.context.compact(focus)
    if not compacted:
        user.tell("There is nothing to compact yet.")


async def clear(agent: Agent, user: ReplUser, _: str) -> None:
    await agent.sessions.new()
    user.view.show(Divider("new session"))


def rename(agent: Agent, user: ReplUser, argument: str) -> None:
    from shortlog_core.session.names import without_quotes

    if argument:
        agent.sessions.rename(without_quotes(argument))
    name = agent.status().name
    if name:
        user.tell(f'This session is named "{name}".')
    else:
        user.tell("This session has no name. /rename NAME gives it one.")


async def resume(agent: Agent, user: ReplUser, prefix: str) -> None:
    """Resumes the session of that name, or whose id starts with `prefix`. Given "", the user picks from a list."""
    from shortlog.frontends.repl.lists import pick_session
    from shortlog_core.session.names import without_quotes

    wanted = without_quotes(prefix) or await pick_session(agent, user)
    if not wanted:
        return
    warnings = await agent.sessions.resume(wanted)
    user.view.resume(agent.status().session, agent.history)
    for warning in warnings:
        user.tell(warning, "warning")


def mcp(agent: Agent, user: ReplUser, argument: str) -> Work | None:
    verb, _, server = argument.partition(" ")
    if verb in ("login", "auth"):
        return _sign_in(agent, user, server.strip())
    _list_servers(agent, user)
    return None


async def _sign_in(agent: Agent, user: ReplUser, server: str) -> None:
    await agent.tools.sign_in(server)
    _list_servers(agent, user)


def _list_servers(agent: Agent, user: ReplUser) -> None:
    servers = agent.tools.servers()
    if not servers:
        user.tell("No MCP server is set. Add one under mcpServers in your settings.json.")
    for server in servers:
        user.tell(server.describe(), "error" if server.state == "failed" else "info")


def jobs(agent: Agent, user: ReplUser, argument: str) -> Work | None:
    words = argument.split()
    if not words:
        _list_jobs(agent, user)
        return None
    by_number = {str(job.number): job for job in agent.jobs.states()}
    numbers = [word for word in words if word not in ("stop", "tail")]  # `/jobs tail N` is the same as `/jobs N`
    if len(numbers) != 1 or numbers[0] not in by_number:
        raise UserError("Give /jobs N or /jobs stop N, with a number that /jobs lists.")
    job = by_number[numbers[0]]
    if "stop" in words:
        return _stop_job(agent, user, job.number)
    title = f"Job {job.number}: {one_line(job.command, 60)} · {job.state}"
    user.view.show(Preview("\n".join(job.lines), title=title))
    return None


def _list_jobs(agent: Agent, user: ReplUser) -> None:
    rows = [(str(job.number), one_line(job.command, 60), job.state) for job in agent.jobs.states()]
    if not rows:
        user.tell("No command has run in the background.")
        return
    heading = ("job", "command", "state")
    user.view.show(Table((heading, *rows)))
    user.tell("/jobs N shows its last lines; /jobs stop N ends it.")


async def _stop_job(agent: Agent, user: ReplUser, number: int) -> None:
    await agent.jobs.stop(number)
    user.tell(f"Job {number} is stopped.")


def permissions(agent: Agent, user: ReplUser, argument: str) -> None:
    if not argument:
        _list_rules(agent, user)
        return
    verb, _, number_or_text = argument.partition(" ")
    rule = _find_rule(agent.permissions.rules(), number_or_text.strip())
    if verb != "remove" or rule is None:
        raise UserError("Give /permissions remove N, with a number that /permissions lists.")
    agent.permissions.remove_rule(rule)
    user.tell(f"Removed: {rule.kind} {rule.text} ({rule.source}).")


def _list_rules(agent: Agent, user: ReplUser) -> None:
    mode = agent.status().mode
    rules = agent.permissions.rules()
    if not rules:
        user.tell(f"Mode: {mode}. No rule is set; the answer `always` saves one.")
        return
    rows = [("", "", "rule", "from")]
    for number, rule in enumerate(rules, start=1):
        rows.append((str(number), rule.kind, one_line(rule.text), rule.source))
    user.view.show(Table(tuple(rows)))
    user.tell(f"Mode: {mode}. /permissions remove N removes one.")


def _find_rule(rules: list[ListedRule], number_or_text: str) -> ListedRule | None:
    for number, rule in enumerate(rules, start=1):
        if number_or_text in (str(number), rule.text):
            return rule
    return None


def copy(agent: Agent, user: ReplUser, _: str) -> None:
    if not (user.copyable or agent.history.answer):
        raise UserError("There is no answer to copy yet.")
    user.terminal.copy(user.copyable or agent.history.answer)
    user.tell(f"Sent the {'summary' if user.copyable else 'last answer'} to the clipboard.")


async def init(agent: Agent, user: ReplUser, argument: str) -> None:
    has_model = await agent.models.ask_if_none()  # asks the user to choose a model if none is set
    if has_model:
        typed = f"/init {argument}".strip()
        prompt = f"{INIT}\n\n{argument}".strip()
        await agent.turns.run(agent.turns.message(typed, prompt))


async def review(agent: Agent, user: ReplUser, focus: str) -> None:
    has_model = await agent.models.ask_if_none()
    if has_model:
        await agent.turns.run(agent.turns.message(f"/review {focus}".strip()))


def leave(agent: Agent, user: ReplUser, _: str) -> None:
    user.terminal.exit()


_COMMANDS = {
    "log": SlashCommand("every batch, one line each", log_commands.log, "[TEXT]"),
    "show": SlashCommand("a batch's calls, output and diff", log_commands.show, "[N[.M]]"),
    "receipt": SlashCommand("where the checks stand", log_commands.receipt),
    "diff": SlashCommand("the net change", log_commands.diff, "[N[-M]] [--stat] [PATH…]"),
    "blame": SlashCommand("the batch and request behind each line", log_commands.blame, "PATH[:LINE]"),
    "summary": SlashCommand("Markdown for a pull request", log_commands.summary),
    "review": SlashCommand("have the net change reviewed", review, "[FOCUS]", timing="at_rest"),
    "commit": SlashCommand("a git commit for each request or range", log_commands.commit, "[N[-M]…]", timing="at_rest"),
    "revert": SlashCommand("take back those batches alone", log_commands.revert, "N[-M]", timing="at_rest"),
    "undo": SlashCommand("put files back as before a batch", log_commands.undo, "[N] [PATH…]", timing="at_rest"),
    "rewind": SlashCommand("go back to before a request, in a copy", log_commands.rewind, "[N]", timing="at_rest"),
    "model": SlashCommand("choose a model; --session does not save it", model, "[--fast] [--session] [NAME [URL]]"),
    "auth": SlashCommand("choose a provider, give its key, pick models", auth, timing="at_rest"),
    "effort": SlashCommand("how hard the model thinks", effort, "[LEVEL]"),
    "stats": SlashCommand("requests, tokens, cost and labels", stats),
    "jobs": SlashCommand("list, tail or stop background commands", jobs, "[[stop] N]"),
    "permissions": SlashCommand("the rules, and where each comes from", permissions, "[remove N]"),
    "context": SlashCommand("what fills the context window", context),
    "init": SlashCommand("have AGENTS.md written", init, timing="at_rest"),
    "copy": SlashCommand("copy the last answer or summary", copy),
    "compact": SlashCommand("shrink the context", compact, "[FOCUS]", timing="at_rest"),
    "clear": SlashCommand("start a new session", clear, timing="at_rest"),
    "resume": SlashCommand("go back to an earlier session", resume, "[NAME|ID]", timing="at_rest"),
    "rename": SlashCommand("name this session", rename, "NAME"),
    "mcp": SlashCommand("MCP servers and their tools; sign in to one", mcp, "[login NAME]"),
    "help": SlashCommand("commands and keys", show_help),
    "quit": SlashCommand("leave (also Ctrl+D)", leave),
}
_ALIASES = {"exit": "quit", "new": "clear", "compress": "compact"}
