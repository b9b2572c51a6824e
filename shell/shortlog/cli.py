"""Flags in, a front end out. Each branch imports only what it needs: start-up time is mostly imports."""

import argparse
import gc
import os
import select
import sys
from collections.abc import Coroutine
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, NoReturn

from shortlog.flags import parser
from shortlog.screen.encoding import use_stand_ins
from shortlog.system import require_posix
from shortlog_core import limits
from shortlog_core.errors import UserError
from shortlog_core.text import printable

if TYPE_CHECKING:
    from shortlog.frontends.repl.opening import EarlyKeys
    from shortlog.models.client import Route
    from shortlog.settings.config import Config, Options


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
    require_posix()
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
        if args.auth:  # before --acp: an editor adds this flag to the command that it serves with
            work = _auth(args, cleanup)
        elif args.acp:
            work = _acp(args)
        elif interactive:
            work = _repl(args, cleanup)
        else:
            work = _headless(args, cleanup)
        import asyncio

        gc.freeze()
        gc.enable()
        # Not asyncio.run, which would wait for threads that are still importing.
        return asyncio.new_event_loop().run_until_complete(work)


def _look_back(args: argparse.Namespace) -> int:
    from shortlog import disk
    from shortlog.session import saved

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
            history.print_diff(saved.SavedSession(saved.find(args.diff, args.peer, root, data), root, data), root)
        return 0
    from shortlog.frontends.log import Log

    source = saved.SavedSession(saved.find(args.log, args.peer, root, data), root, data, outputs=args.label)
    relabelling = None
    if args.label:
        from shortlog.agent import Relabelling

        relabelling = Relabelling(_config(args), source.kept_labels())
    masking = None
    if form == "markdown":
        from shortlog.settings.known_secrets import known_secrets
        from shortlog_core.session.masking import Masking

        masking = Masking(known_secrets(root, _options(args)))
    if not source.ours or args.follow:
        gc.enable()
    log = Log(source, root, detailed=form == "json", relabelling=relabelling, masking=masking)
    if args.follow:
        log.follow()
    else:
        log.print(form)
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

        return cleanup.enter_context(demo.project()), demo.REQUEST, demo.ScriptedModel()
    return _config(args), " ".join([*filter(None, [args.prompt]), *args.words]), None


def _open_screen(cleanup: ExitStack, *, demo: bool) -> "EarlyKeys | None":
    """Prints the banner and starts to take keys, unless the terminal is dumb."""
    from shortlog.frontends.repl.opening import EarlyKeys, print_banner

    print_banner(demo)
    if os.environ.get("TERM") == "dumb":
        return None
    early = cleanup.enter_context(closing(EarlyKeys()))
    early.start()
    return early


def _repl(args: argparse.Namespace, cleanup: ExitStack) -> Coroutine[None, None, int]:
    early = _open_screen(cleanup, demo=args.demo)
    from shortlog.frontends.repl import app

    return app.run(*_inputs(args, cleanup), early)


def _auth(args: argparse.Namespace, cleanup: ExitStack) -> Coroutine[None, None, int]:
    if args.prompt is not None or args.words or args.demo or args.latest or args.resume is not None:
        raise UserError("--auth starts no session, so it does not go with a prompt, -c, -r or --demo.")
    if not (os.isatty(0) and os.isatty(1)):
        raise UserError("--auth asks questions, so it needs a terminal.")
    early = _open_screen(cleanup, demo=False)
    from shortlog.frontends.repl import app

    return app.sign_in(_config(args), early)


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
    use_stand_ins()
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
