"""The command line's flags."""

import argparse
from typing import TYPE_CHECKING, NoReturn

from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.settings.config import Options

# Each works on saved sessions, and starts no agent.
HISTORY_FLAGS = ("sessions", "log", "receipt", "show", "diff", "blame", "grep", "summary", "commit", "revert", "undo")
HISTORY_FLAGS_LISTED = ", ".join(f"--{flag}" for flag in HISTORY_FLAGS)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}. See shortlog --help.")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number from 1 up")
    return int(text)


def parser() -> argparse.ArgumentParser:
    flags = _Parser(
        prog="shortlog",
        usage="shortlog [options] [PROMPT]",
        description="A terminal coding agent whose transcript reads like git log --oneline.",
        allow_abbrev=False,
    )
    _add_prompt(flags)
    _add_models(flags)
    _add_permissions_and_context(flags)
    _add_sessions(flags)
    _add_history(flags)
    _add_limits(flags)
    _add_other_uses(flags)
    # Every field of Options is read from the parsed flags. This one has no flag: only an editor sets it, over ACP.
    flags.set_defaults(mcp_servers=None)
    return flags


def _add_prompt(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("words", nargs="*", metavar="PROMPT", help="start the REPL with this message")
    add("-p", "--prompt", metavar="TEXT", help="one turn with no REPL; piped input is added to TEXT")
    add(
        "-o",
        "--output-format",
        choices=["text", "json", "stream-json", "markdown"],
        help="with -p, --log, --receipt or --sessions; default: text",
    )


def _add_models(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("-m", "--model", metavar="NAME", help="the main model for this run")
    add("--fast-model", metavar="NAME", help="the model that writes labels for this run, or off")
    add("--base-url", metavar="URL", help="with -m: an OpenAI-compatible endpoint for this run")
    add("--env-key", metavar="NAME", help="with --base-url: the variable that holds its key")
    add("--effort", choices=["off", "low", "medium", "high", "xhigh", "max"], help="how hard the main model thinks")


def _add_permissions_and_context(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("--approval-mode", choices=["plan", "default", "auto-edit", "yolo"], help="what runs without asking")
    add(
        "-y",
        "--yolo",
        dest="approval_mode",
        action="store_const",
        const="yolo",
        help="run all that no rule denies; with --commit, --attach and the like, do not ask",
    )
    add(
        "--allowed-tools",
        action="append",
        default=[],
        metavar="RULE",
        help="allow this, like 'Bash(git *)'; repeatable",
    )
    add(
        "--add-dir",
        dest="add_dirs",
        action="append",
        default=[],
        metavar="PATH",
        help="count this folder as the project's too; repeatable",
    )
    add("--append-system-prompt", default="", metavar="TEXT", help="more instructions for the model")
    add("--sandbox", action="store_true", help="commands write only to the project, and have no network")
    add("--trust", action="store_true", help="apply this project's own settings in full")


def _add_sessions(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("-c", "--continue", dest="latest", action="store_true", help="resume this folder's latest session")
    add("-r", "--resume", nargs="?", const="", metavar="ID|FILE", help="resume a session, or pick one")
    add("--name", metavar="NAME", help="name the session, so that -r NAME resumes it")
    add("--fork-session", action="store_true", help="with -c or -r: go on in a copy")
    add(
        "--from",
        dest="peer",
        choices=["claude", "codex", "qwen", "gemini", "pi", "all"],
        help="use that agent's sessions of this folder, or every agent's",
    )


def _add_history(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("--sessions", action="store_const", const="", help="list every agent's sessions, with their changes and checks")
    add("--since", metavar="WHEN", help="with --sessions, --log or --grep: today, yesterday, 3d, 2h or a date")
    add("--all-projects", action="store_true", help="with --sessions, --log or --grep: the sessions of every folder")
    add(
        "--log",
        nargs="?",
        const="",
        metavar="ID|FILE",
        help="print a session's batches (default: this folder's latest)",
    )
    add("--follow", action="store_true", help="with --log: go on printing as the session grows")
    add("--label", action="store_true", help="with --log: ask the fast model for missing labels, and keep them")
    add(
        "--receipt",
        action="store_const",
        const="",
        help="print where a session's checks stand; exit 1 if one failed or a claim is unbacked",
    )
    add("--show", nargs="?", const="", metavar="N[.M]", help="print a batch's calls, output and diff")
    add("--diff", nargs="?", const="", metavar="ID|FILE", help="print a session's net change, as a patch")
    add("--batches", metavar="N[-M]", help="with --diff: only these batches")
    add(
        "--path",
        dest="paths",
        action="append",
        default=[],
        metavar="PATH",
        help="with --diff or --undo: only this; repeatable",
    )
    add("--stat", action="store_true", help="with --diff: only the counts of lines")
    add("--blame", metavar="PATH[:LINE]", help="print the batch, request and commit behind each line")
    add("--grep", metavar="TEXT", help="search this folder's sessions")
    add("--summary", action="store_const", const="", help="print masked Markdown for a pull request")
    add("--commit", nargs="*", metavar="N[-M]", help="make a git commit for each request, or for each range given")
    add("--revert", metavar="N[-M]", help="take back those batches alone, and keep the later ones")
    add("--undo", nargs="?", const="", metavar="N", help="put files back as before a batch (default: the last change)")
    add("--session", metavar="ID|FILE", help="the session, of any agent, for --log, --diff, --commit and the like")


def _add_limits(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("--max-budget-usd", dest="max_budget", type=float, metavar="N", help="stop once the session has cost this much")
    add("--max-session-turns", dest="max_turns", type=_positive, metavar="N", help="stop after N main requests")


def _add_other_uses(flags: argparse.ArgumentParser) -> None:
    add = flags.add_argument
    add("--acp", action="store_true", help="serve an editor: the Agent Client Protocol on stdio")
    add("--attach", choices=["claude", "codex"], help="add shortlog's checkpoints and receipt to that agent, as hooks")
    add("--detach", choices=["claude", "codex"], help="remove those hooks again")
    add("--hook", nargs=2, help=argparse.SUPPRESS)  # what those hooks fall back on: the agent, and the data folder
    add("--auth", action="store_true", help="choose a provider, give its key, pick models, and quit")
    add("--completion", choices=["bash", "zsh", "fish"], help="print a script that completes these flags")
    add("--demo", action="store_true", help="watch a scripted model fix a bug; needs no key")
    add("--debug", action="store_true", help="write tracebacks and requests' outlines, masked, to a file that it names")
    add("--version", action="store_true", help="print the version")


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
