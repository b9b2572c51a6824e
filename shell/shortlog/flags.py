"""The command line's flags."""

import argparse
from collections.abc import Callable
from typing import TYPE_CHECKING, NoReturn

from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.settings.config import Options

# Each works on saved sessions, and starts no agent.
HISTORY_FLAGS = ("sessions", "log", "receipt", "show", "diff", "blame", "grep", "summary", "commit", "revert", "undo")
HISTORY_FLAGS_LISTED = ", ".join(f"--{flag}" for flag in HISTORY_FLAGS)

# argparse does not wrap this, so its lines are short enough for a narrow terminal.
_DESCRIPTION = """\
A terminal coding agent whose transcript reads like
git log --oneline.

  shortlog               start a conversation here
  shortlog -p "fix it"   do one task and exit
  shortlog -c            go on with the latest session
  shortlog --log         see what that session did

A session is a saved conversation, and SESSION is its name,
id or file. A batch is all the tool calls of one model
reply, and N is its number in the log. In a conversation,
/help lists the commands and keys."""

_AddFlag = Callable[..., object]


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See shortlog --help.")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


def parser() -> argparse.ArgumentParser:
    """docs/flags.md is made from this, and says how to make it again."""
    flags = _Parser(
        prog="shortlog",
        usage="shortlog [options] [PROMPT]",
        description=_DESCRIPTION,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        add_help=False,
        allow_abbrev=False,
    )
    _add_start(flags.add_argument_group("Starting").add_argument)
    _add_models(flags.add_argument_group("Models, for this run only").add_argument)
    _add_permissions(flags.add_argument_group("Permissions and limits").add_argument)
    _add_sessions(flags.add_argument_group("Naming and resuming a session").add_argument)
    _add_reading(flags.add_argument_group("Seeing what a session did").add_argument)
    _add_changing(flags.add_argument_group("Committing or undoing its work").add_argument)
    _add_choice_of_sessions(flags.add_argument_group("Choosing which sessions").add_argument)
    _add_other_uses(flags.add_argument_group("Setup and help").add_argument)
    # Every field of Options is read from the parsed flags. This one has no flag: only an editor sets it, over ACP.
    flags.set_defaults(mcp_servers=None)
    return flags


def _add_start(add: _AddFlag) -> None:
    add("words", nargs="*", metavar="PROMPT", help="start the conversation with this message")
    add("-p", "--prompt", metavar="TEXT", help="answer this message and exit; piped input is added to it")
    add(
        "-o",
        "--output-format",
        choices=["text", "json", "stream-json", "markdown"],
        metavar="FORMAT",
        help="text (the default); json with -p, --log, --receipt or --sessions; stream-json with -p; "
        "markdown with --log",
    )
    add("--append-system-prompt", default="", metavar="TEXT", help="give the model more instructions")
    add("--demo", action="store_true", help="watch a scripted model fix a bug; needs no key")


def _add_models(add: _AddFlag) -> None:
    add("-m", "--model", metavar="NAME", help="the model that does the work, as provider/model or an endpoint's name")
    add("--fast-model", metavar="NAME", help="the small model that labels each batch of tool calls, or off")
    add("--base-url", metavar="URL", help="with -m: the OpenAI-compatible server that has the model")
    add("--env-key", metavar="NAME", help="with --base-url: the environment variable that holds its API key")
    add(
        "--effort",
        choices=["off", "low", "medium", "high", "xhigh", "max"],
        metavar="LEVEL",
        help="how hard the model thinks: %(choices)s",
    )


def _add_permissions(add: _AddFlag) -> None:
    add(
        "--approval-mode",
        choices=["plan", "default", "auto-edit", "yolo"],
        metavar="MODE",
        help="plan only reads; default asks before edits and commands; auto-edit asks before commands; yolo is -y",
    )
    add(
        "-y",
        "--yolo",
        dest="approval_mode",
        action="store_const",
        const="yolo",
        help="run everything that no rule denies, without asking; also answers yes for --commit, --revert, --undo, "
        "--attach and --detach",
    )
    add(
        "--allowed-tools",
        action="append",
        default=[],
        metavar="RULE",
        help="run what this rule matches without asking, such as 'Bash(git *)'; can be repeated",
    )
    add(
        "--add-dir",
        dest="add_dirs",
        action="append",
        default=[],
        metavar="PATH",
        help="treat this folder as part of the project; can be repeated",
    )
    add("--sandbox", action="store_true", help="let commands write only to the project, and use no network")
    add("--trust", action="store_true", help="apply all of this project's own settings, without asking")
    add("--max-budget-usd", dest="max_budget", type=float, metavar="N", help="stop once the session has cost N dollars")
    add("--max-session-turns", dest="max_turns", type=_positive, metavar="N", help="stop after N requests to the model")


def _add_sessions(add: _AddFlag) -> None:
    add("--name", metavar="NAME", help="name the session, so that -r NAME resumes it")
    add("-c", "--continue", dest="latest", action="store_true", help="resume this folder's latest session")
    add("-r", "--resume", nargs="?", const="", metavar="SESSION", help="resume that session, or pick one from a list")
    add("--fork-session", action="store_true", help="with -c or -r: go on in a copy, and leave the original as it is")


def _add_reading(add: _AddFlag) -> None:
    add("--sessions", action="store_const", const="", help="list every agent's sessions, with their changes and checks")
    add("--log", nargs="?", const="", metavar="SESSION", help="print one numbered line for each batch")
    add("--follow", action="store_true", help="with --log: keep printing as the session grows")
    add("--label", action="store_true", help="with --log: have the fast model write missing labels, and keep them")
    add("--show", nargs="?", const="", metavar="N[.M]", help="print batch N's calls, output and diff, or the last's")
    add("--diff", nargs="?", const="", metavar="SESSION", help="print the session's net change, as a patch")
    add("--batches", metavar="N[-M]", help="with --diff: only these batches")
    add(
        "--path",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="with --diff or --undo: only this file or folder; can be repeated",
    )
    add("--stat", action="store_true", help="with --diff: only the counts of changed lines")
    add(
        "--receipt",
        action="store_const",
        const="",
        help="print whether the tests and other checks pass; exit with 1 if one failed, or if the model said that one "
        "passes and no run shows it",
    )
    add("--summary", action="store_const", const="", help="print Markdown for a pull request, with secrets masked")
    add("--blame", metavar="PATH[:LINE]", help="print the batch, request and commit behind each line of a file")
    add("--grep", metavar="TEXT", help="search this folder's sessions for the text")


def _add_changing(add: _AddFlag) -> None:
    add("--commit", nargs="*", metavar="N[-M]", help="make a git commit for each request, or for each range of batches")
    add("--revert", metavar="N[-M]", help="take back those batches alone, and keep the later ones")
    add("--undo", nargs="?", const="", metavar="N", help="put files back as before batch N, or before the last change")


def _add_choice_of_sessions(add: _AddFlag) -> None:
    add("--session", metavar="SESSION", help="the session to see, commit or undo, in place of this folder's latest")
    add(
        "--from",
        dest="peer",
        choices=["claude", "codex", "qwen", "gemini", "pi", "all"],
        metavar="AGENT",
        help="use another agent's sessions, also with -c or -r: %(choices)s",
    )
    add("--since", metavar="WHEN", help="with --sessions, --log or --grep: since today, yesterday, 3d, 2h or a date")
    add("--all-projects", action="store_true", help="with --sessions, --log or --grep: the sessions of every folder")


def _add_other_uses(add: _AddFlag) -> None:
    add("--auth", action="store_true", help="choose a provider, give its API key, pick models, and exit")
    add("--attach", choices=["claude", "codex"], help="give that agent shortlog's undo and receipt, through its hooks")
    add("--detach", choices=["claude", "codex"], help="remove those hooks again")
    add("--hook", nargs=2, help=argparse.SUPPRESS)  # what those hooks fall back on: the agent, and the data folder
    add("--acp", action="store_true", help="serve an editor, with the Agent Client Protocol on stdin and stdout")
    add("--completion", choices=["bash", "zsh", "fish"], help="print a script that completes these flags in that shell")
    add("--debug", action="store_true", help="write a file for a bug report, with tracebacks and with secrets masked")
    add("--version", action="store_true", help="print the version")
    add("-h", "--help", action="help", help="print this help")


def history_flag(args: argparse.Namespace) -> str:
    """Which of HISTORY_FLAGS was given, or "". Raises UserError for an invalid combination of flags."""
    if (args.follow or args.label) and args.log is None:
        raise UserError("--follow and --label go with --log.")
    if (args.batches is not None or args.stat) and args.diff is None:
        raise UserError("--batches and --stat go with --diff.")
    if args.paths and args.diff is None and args.undo is None:
        raise UserError("--path goes with --diff or --undo.")
    given = [flag for flag in HISTORY_FLAGS if getattr(args, flag) is not None]
    if len(given) > 1:
        raise UserError(f"Give --{given[0]} or --{given[1]}, not both.")
    flag = given[0] if given else ""
    _check_choice_of_sessions(flag, args)
    _check_name(flag, args)
    return flag


def lists_logs(args: argparse.Namespace) -> bool:
    """Whether --log is for any number of sessions, and not for one."""
    is_named = args.log or args.session
    widens = args.all_projects or (args.peer == "all" and not is_named)
    return args.log is not None and (widens or args.since is not None)


def _check_choice_of_sessions(flag: str, args: argparse.Namespace) -> None:
    if args.session is not None and flag in ("", "sessions"):
        listed = HISTORY_FLAGS_LISTED.removeprefix("--sessions, ")
        raise UserError(f"--session goes with one of {listed}. To resume a session, use -r.")
    if (args.since is not None or args.all_projects) and flag not in ("sessions", "log", "grep"):
        raise UserError("--since and --all-projects go with --sessions, --log or --grep.")
    if args.all_projects and (args.log or args.session):
        raise UserError("Name a session or give --all-projects, not both.")
    if (args.follow or args.label) and lists_logs(args):
        raise UserError("--follow and --label are for one session, so not for --since, --all-projects or --from all.")
    if args.peer == "all" and not flag and (args.latest or args.resume is not None):
        raise UserError("-c and -r go on with one agent's session. Name that agent after --from.")


def _check_name(flag: str, args: argparse.Namespace) -> None:
    if args.name is None:
        return
    if flag:
        raise UserError(f"--name names a session, so it does not go with --{flag}. To choose one, use --session NAME.")
    if args.acp or args.resume == "":
        raise UserError("--name is for one known session, so it does not go with --acp, or with -r alone.")


def options_of(args: argparse.Namespace) -> "Options":
    """The flags as Options. Each field has a flag of the same `dest`; repeatable flags' lists become tuples."""
    from shortlog.settings.config import Options

    values = []
    for name in Options._fields:
        value = getattr(args, name)
        values.append(tuple(value) if isinstance(value, list) else value)
    return Options._make(values)
