"""Flags in, a front end out. Each branch imports only what it needs: start-up time is mostly imports."""

import argparse
import gc
import io
import os
import select
import sys
from collections.abc import Coroutine
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, NoReturn

from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.text import printable

if TYPE_CHECKING:
    from shortlog.models.client import Route
    from shortlog.settings.config import Config, Options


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
    add = flags.add_argument
    add("words", nargs="*", metavar="PROMPT", help="start the REPL with this message")
    add("-p", "--prompt", metavar="TEXT", help="one turn with no REPL; piped input is added to TEXT")
    add(
        "-o",
        "--output-format",
        choices=["text", "json", "stream-json", "markdown"],
        help="with -p or --log; default: text",
    )
    add("-m", "--model", metavar="NAME", help="the main model for this run")
    add("--fast-model", metavar="NAME", help="the model that writes labels for this run, or off")
    add("--base-url", metavar="URL", help="with -m: an OpenAI-compatible endpoint for this run")
    add("--env-key", metavar="NAME", help="with --base-url: the variable that holds its key")
    add("--effort", choices=["off", "low", "medium", "high", "xhigh", "max"], help="how hard the main model thinks")
    add("--approval-mode", choices=["plan", "default", "auto-edit", "yolo"], help="what runs without asking")
    add("-y", "--yolo", dest="approval_mode", action="store_const", const="yolo", help="run all that no rule denies")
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
    add("-c", "--continue", dest="latest", action="store_true", help="resume this folder's latest session")
    add("-r", "--resume", nargs="?", const="", metavar="ID|FILE", help="resume a session, or pick one")
    add("--fork-session", action="store_true", help="with -c or -r: go on in a copy")
    add(
        "--from",
        dest="peer",
        choices=["claude", "codex", "qwen", "gemini", "pi"],
        help="use that agent's sessions of this folder",
    )
    add(
        "--log",
        nargs="?",
        const="",
        metavar="ID|FILE",
        help="print a session's batches (default: this folder's latest)",
    )
    add("--follow", action="store_true", help="with --log: go on printing as the session grows")
    add("--label", action="store_true", help="with --log: ask the fast model for missing labels, and keep them")
    add("--diff", nargs="?", const="", metavar="ID|FILE", help="print a session's net change, as a patch")
    add("--blame", metavar="PATH[:LINE]", help="print the batch and the request behind each line")
    add("--grep", metavar="TEXT", help="search this folder's sessions")
    add("--max-budget-usd", dest="max_budget", type=float, metavar="N", help="stop once the session has cost this much")
    add("--max-session-turns", dest="max_turns", type=_positive, metavar="N", help="stop after N main requests")
    add("--acp", action="store_true", help="serve an editor: the Agent Client Protocol on stdio")
    add("--completion", choices=["bash", "zsh", "fish"], help="print a script that completes these flags")
    add("--demo", action="store_true", help="watch a scripted model fix a bug; needs no key")
    add("--version", action="store_true", help="print the version")
    flags.set_defaults(mcp_servers=None)
    return flags


def _piped_input(optional: bool) -> str:
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if optional and not select.select([sys.stdin], [], [], limits.STDIN_WAIT_SECONDS)[0]:
        said = f"Nothing came on stdin in {limits.STDIN_WAIT_SECONDS} s, so it is left out."
        print(f"shortlog: {said} To skip this wait, add </dev/null.", file=sys.stderr, flush=True)
        return ""
    data = sys.stdin.buffer.read(limits.MESSAGE_CHARS + 1)
    if len(data) > limits.MESSAGE_CHARS:
        raise UserError(
            f"The piped input is over {limits.size(limits.MESSAGE_CHARS)}. Save it to a file and name that."
        )
    if b"\0" in data or data.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise UserError("The piped input is UTF-16 or binary, not UTF-8 text. Convert it, as with iconv -f UTF-16.")
    return data.decode("utf-8-sig", "replace")


def _run(args: argparse.Namespace) -> int:
    if args.version:
        from importlib.metadata import version

        print(f"shortlog {version('shortlog')}")
        return 0
    if args.completion:
        import shtab

        print(shtab.complete(parser(), args.completion))
        return 0
    if (args.follow or args.label) and args.log is None:
        raise UserError("--follow and --label go with --log.")
    if asked := [flag for flag in ("log", "diff", "blame", "grep") if getattr(args, flag) is not None]:
        if asked[1:]:
            raise UserError(f"Give --{asked[0]} or --{asked[1]}, not both.")
        return _look_back(args)
    if args.output_format == "markdown" or (args.peer and args.resume is None and not args.latest):
        raise UserError(
            "--from goes with --log, --diff, --blame, --grep, -c or -r."
            if args.peer
            else "-o markdown goes with --log."
        )
    interactive = args.prompt is None and os.isatty(0) and os.isatty(1)
    if interactive and args.output_format:
        raise UserError("--output-format goes with -p.")
    with ExitStack() as cleanup:
        work = _acp(args) if args.acp else _repl(args, cleanup) if interactive else _headless(args, cleanup)
        import asyncio

        gc.freeze()
        gc.enable()
        # Not asyncio.run, which would wait for threads that are still importing.
        return asyncio.new_event_loop().run_until_complete(work)


def _look_back(args: argparse.Namespace) -> int:
    from shortlog import disk
    from shortlog.session import sources

    root, data, form = os.path.realpath("."), disk.data_folder(), args.output_format or "text"
    if form == "stream-json" and args.log is not None:
        form = "text"
    if form != "text" and (args.log is None or args.follow):
        raise UserError(f"-o {form} goes with --log, without --follow.")
    if args.log is None:
        from shortlog.frontends import history

        if args.grep is not None:
            return int(not history.print_matches(args.grep, args.peer, root, data))
        if args.blame is not None:
            history.print_blame(args.blame, args.peer, root, data)
        else:
            history.print_diff(sources.Source(sources.find(args.diff, args.peer, root, data), root, data), root)
        return 0
    from shortlog.frontends.log import Log

    source, relabelling = (
        sources.Source(sources.find(args.log, args.peer, root, data), root, data, outputs=args.label),
        None,
    )
    if args.label:
        from shortlog.agent import Relabelling

        relabelling = Relabelling(_config(args), source.kept_labels())
    if not source.ours or args.follow:
        gc.enable()
    log = Log(source, root, form == "json", relabelling)
    log.follow() if args.follow else log.print(form)
    return 0


def _config(args: argparse.Namespace) -> "Config":
    from shortlog.settings.config import Config

    return Config(".", _options(args))


def _options(args: argparse.Namespace) -> "Options":
    from shortlog.settings.config import Options

    given = (getattr(args, name) for name in Options._fields)
    return Options._make(tuple(value) if isinstance(value, list) else value for value in given)


def _inputs(args: argparse.Namespace, cleanup: ExitStack) -> "tuple[Config, str, Route | None]":
    """The configuration, the first message, and the demo's script."""
    if args.demo:
        from shortlog import demo

        return cleanup.enter_context(demo.project()), demo.REQUEST, demo.Script()
    return _config(args), " ".join([*filter(None, [args.prompt]), *args.words]), None


def _repl(args: argparse.Namespace, cleanup: ExitStack) -> Coroutine[None, None, int]:
    from shortlog.frontends.repl.opening import EarlyKeys, print_banner

    print_banner(args.demo)
    early = None if os.environ.get("TERM") == "dumb" else cleanup.enter_context(closing(EarlyKeys()))
    if early:
        early.start()
    from shortlog.frontends.repl import app

    return app.run(*_inputs(args, cleanup), early)


def _acp(args: argparse.Namespace) -> Coroutine[None, None, int]:
    from shortlog.frontends import acp

    return acp.run(_options(args))


def _headless(args: argparse.Namespace, cleanup: ExitStack) -> Coroutine[None, None, int]:
    from shortlog.frontends import headless

    config, prompt, script = _inputs(args, cleanup)
    piped = "" if args.demo else _piped_input(optional=bool(prompt.strip()))
    if args.prompt is None and not (prompt + piped).strip():
        raise UserError("The REPL needs a terminal. For a single turn, use -p TEXT.")
    return headless.run(config, prompt, piped, args.output_format or "text", script)


def main() -> NoReturn:
    sys.dont_write_bytecode = False  # uv compiles nothing as it installs, so without this every start would
    gc.disable()  # imports make many objects and no garbage
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has ✓
    try:
        status = _run(parser().parse_intermixed_args())
        sys.stdout.flush()
    except BrokenPipeError:
        status = 141
    except KeyboardInterrupt:
        status = 130
    except (UserError, OSError) as error:
        status = 2 if isinstance(error, UserError) else 1
        with suppress(OSError):
            print(f"shortlog: {printable(str(error))}", file=sys.stderr, flush=True)
    os._exit(status)  # everything is closed; tearing litellm down, or waiting for it to load, takes seconds
