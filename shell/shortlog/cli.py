"""The command's entry point: parses the flags and starts a front end.

Each branch imports only what it needs, because start-up time is mostly imports.
"""

import argparse
import gc
import os
import select
import sys
from collections.abc import Coroutine
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from shortlog import debug
from shortlog.flags import HISTORY_FLAGS_LISTED, history_flag, options_of, parser
from shortlog.screen.encoding import use_stand_ins
from shortlog.system import require_posix
from shortlog_core import limits
from shortlog_core.errors import UserError

if TYPE_CHECKING:
    from shortlog.frontends.repl.opening import EarlyKeys
    from shortlog.models.client import Route
    from shortlog.settings.config import Config

# Exit statuses. The last two are what a shell gives for SIGINT and SIGPIPE.
_FAILED = 1
_WRONG_USAGE = 2
_INTERRUPTED = 130
_CLOSED_PIPE = 141

_STDIN = 0
_STDOUT = 1
_UTF_16_BOMS = (b"\xff\xfe", b"\xfe\xff")

_FrontEnd = Coroutine[None, None, int]  # returns the exit status


def main() -> NoReturn:
    # Override PYTHONDONTWRITEBYTECODE. uv installs no .pyc files, so otherwise every start would recompile the code.
    sys.dont_write_bytecode = False
    gc.disable()  # for a faster start: imports make many objects and no garbage
    use_stand_ins()  # print substitutes for symbols that the terminal's encoding lacks
    try:
        status = _run(parser().parse_intermixed_args())
        sys.stdout.flush()
    except BrokenPipeError:
        status = _CLOSED_PIPE
    except KeyboardInterrupt:
        status = _INTERRUPTED
    except (UserError, OSError) as error:
        debug.log.traceback(error, source="the program")
        _warn(str(error))
        status = _WRONG_USAGE if isinstance(error, UserError) else _FAILED
    except Exception as error:
        _warn(debug.unexpected(error, source="the program").sentence)
        status = _FAILED
    # Skip Python's shutdown: everything is closed, and unloading litellm or waiting for its import takes seconds.
    os._exit(status)


def _warn(text: str) -> None:
    with suppress(OSError):
        debug.on_stderr(text, "warning")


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
    if args.hook:
        from shortlog.attached import hook

        hook.main(*args.hook)
    if args.attach or args.detach:
        from shortlog.frontends import attaching

        return attaching.run(args)
    with ExitStack() as cleanup:
        if args.debug or debug.is_set_in_environment():
            _start_debugging(args, cleanup)
        # The REPL redirects debug messages to its screen. On exit that screen is gone, so they go to stderr again.
        cleanup.callback(debug.tell_through, debug.on_stderr)
        flag = history_flag(args)
        if flag:
            from shortlog import disk
            from shortlog.attached.settling import settle_interrupted
            from shortlog.frontends import history_flags

            settle_interrupted(disk.data_folder())
            return history_flags.run(flag, args)
        return _run_to_end(_front_end(args, cleanup))


def _start_debugging(args: argparse.Namespace, cleanup: ExitStack) -> None:
    from shortlog import debug_file

    if _opens_screen(args):
        debug.hold_remarks()  # queue messages such as "Debugging to FILE" until the screen is open
    debug_file.start(".", options_of(args))
    cleanup.callback(gc.collect)  # asyncio reports a failed task that nobody awaits only when it is collected


def _opens_screen(args: argparse.Namespace) -> bool:
    if history_flag(args):
        return False
    return args.auth or (_is_interactive(args) and not args.acp)


def _is_interactive(args: argparse.Namespace) -> bool:
    return args.prompt is None and _at_terminal()


def _at_terminal() -> bool:
    return os.isatty(_STDIN) and os.isatty(_STDOUT)


def _config(args: argparse.Namespace) -> "Config":
    from shortlog.settings.config import Config

    return Config(".", options_of(args))


# Running the agent


def _front_end(args: argparse.Namespace, cleanup: ExitStack) -> _FrontEnd:
    if args.peer and not _resumes(args):
        raise UserError(f"--from goes with {HISTORY_FLAGS_LISTED}, -c or -r.")
    if args.output_format == "markdown":
        raise UserError("-o markdown goes with --log.")
    if args.output_format and _is_interactive(args):
        raise UserError("--output-format goes with -p.")
    # Tested before --acp, because an editor signs in by adding --auth to its usual `shortlog --acp` command.
    if args.auth:
        return _auth(args, cleanup)
    if args.acp:
        return _acp(args)
    if _is_interactive(args):
        return _repl(args, cleanup)
    return _headless(args, cleanup)


def _resumes(args: argparse.Namespace) -> bool:
    return args.latest or args.resume is not None  # -c or -r


def _run_to_end(front_end: _FrontEnd) -> int:
    import asyncio
    import threading

    def thread_failed(failure: threading.ExceptHookArgs) -> None:
        """Passes a thread's uncaught exception to the event loop's exception handler."""
        context = {"message": "a thread failed", "exception": failure.exc_value}
        event_loop.call_soon_threadsafe(event_loop.call_exception_handler, context)

    gc.freeze()  # later collections skip the objects that imports made
    gc.enable()
    event_loop = asyncio.new_event_loop()  # not asyncio.run, which would wait for threads that are still importing
    event_loop.set_exception_handler(debug.handle_loop_error)
    threading.excepthook = thread_failed
    return event_loop.run_until_complete(front_end)


class _Inputs(NamedTuple):
    config: "Config"
    prompt: str  # the first message
    script: "Route | None" = None  # the demo's scripted replies, used instead of a real model


def _inputs(args: argparse.Namespace, cleanup: ExitStack) -> _Inputs:
    if args.demo:
        from shortlog import demo

        return _Inputs(cleanup.enter_context(demo.project()), demo.REQUEST, demo.ScriptedModel())
    words = list(args.words)
    if args.prompt:
        words.insert(0, args.prompt)
    return _Inputs(_config(args), " ".join(words))


def _open_screen(cleanup: ExitStack, *, demo: bool) -> "EarlyKeys | None":
    """Prints the banner, and starts buffering the keys typed while the REPL loads. Returns None if TERM is "dumb"."""
    from shortlog.frontends.repl.opening import EarlyKeys, print_banner

    print_banner(demo)
    if os.environ.get("TERM") == "dumb":
        return None
    early_keys = cleanup.enter_context(closing(EarlyKeys()))
    early_keys.start()
    return early_keys


def _repl(args: argparse.Namespace, cleanup: ExitStack) -> _FrontEnd:
    early_keys = _open_screen(cleanup, demo=args.demo)  # before the slow import, so that the banner shows at once
    from shortlog.frontends.repl import app

    inputs = _inputs(args, cleanup)
    return app.run(inputs.config, inputs.prompt, inputs.script, early_keys)


def _auth(args: argparse.Namespace, cleanup: ExitStack) -> _FrontEnd:
    has_prompt = args.prompt is not None or args.words
    if has_prompt or args.demo or _resumes(args):
        raise UserError("--auth starts no session, so it does not go with a prompt, -c, -r or --demo.")
    if not _at_terminal():
        raise UserError("--auth asks questions, so it needs a terminal.")
    early_keys = _open_screen(cleanup, demo=False)
    from shortlog.frontends.repl import app

    return app.sign_in(_config(args), early_keys)


def _acp(args: argparse.Namespace) -> _FrontEnd:
    from shortlog.frontends import acp

    return acp.run(options_of(args))


def _headless(args: argparse.Namespace, cleanup: ExitStack) -> _FrontEnd:
    from shortlog.models import certificates

    inputs = _inputs(args, cleanup)
    certificates.start_loading_for(inputs.config)  # before the slow import, so that the two overlap
    from shortlog.frontends import headless

    piped = ""
    if not args.demo:
        piped = _piped_input(optional=bool(inputs.prompt.strip()))
    # With no -p and no message, the user wanted the REPL, and is here only because there is no terminal.
    if args.prompt is None and not (inputs.prompt + piped).strip():
        raise UserError("The REPL needs a terminal. For a single turn, use -p TEXT.")
    turn = headless.HeadlessTurn(inputs.config, inputs.prompt, piped, inputs.script)
    return headless.run(turn, args.output_format or "text")


def _piped_input(optional: bool) -> str:
    """The text piped to stdin, or "". With `optional`, gives up if nothing arrives within a short wait."""
    if sys.stdin is None or sys.stdin.isatty():
        return ""
    if optional and not _stdin_is_ready_within(limits.STDIN_WAIT_SECONDS):
        left_out = f"Nothing came on stdin in {limits.STDIN_WAIT_SECONDS} s, so it is left out."
        _warn(f"{left_out} To skip this wait, add </dev/null.")
        return ""
    data = sys.stdin.buffer.read(limits.MESSAGE_CHARS + 1)
    if len(data) > limits.MESSAGE_CHARS:
        most = limits.size(limits.MESSAGE_CHARS)
        raise UserError(f"The piped input is over {most}. Save it to a file and name that.")
    if b"\0" in data or data.startswith(_UTF_16_BOMS):
        raise UserError("The piped input is UTF-16 or binary, not UTF-8 text. Convert it, as with iconv -f UTF-16.")
    return data.decode("utf-8-sig", "replace")


def _stdin_is_ready_within(seconds: float) -> bool:
    readable, _, _ = select.select([sys.stdin], [], [], seconds)
    return bool(readable)
