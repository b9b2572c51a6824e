"""Running the history flags, such as --log and --diff. Each branch imports only what it needs."""

import argparse
import gc
import os
from typing import TYPE_CHECKING

from shortlog import disk
from shortlog.flags import options_of
from shortlog.session.saved import Needs
from shortlog.verbs.verbs import Verbs
from shortlog_core.errors import UserError
from shortlog_core.session.numbering import batch_range

if TYPE_CHECKING:
    from shortlog.settings.config import Config


def run(flag: str, args: argparse.Namespace) -> int:
    """Runs one of HISTORY_FLAGS, such as "log", and returns the exit status."""
    output_format = _output_format(flag, args)
    root = os.path.realpath(".")
    verbs = Verbs(root, disk.data_folder(), session=_named_session(flag, args), agent=args.peer)  # `peer` is --from
    if flag == "log":
        _print_log(args, verbs, root, output_format)
        return 0
    if flag in ("commit", "revert", "undo"):
        return 0 if _change(flag, args, verbs, root) else 1
    from shortlog.frontends import history

    if flag == "receipt":
        return 0 if history.print_receipt(verbs, output_format) else 1
    if flag == "grep":
        return 0 if history.print_matches(verbs, args.grep) else 1  # like grep, 1 means no match
    if flag == "blame":
        history.print_blame(verbs, args.blame, args.peer)
    elif flag == "show":
        history.print_batch(verbs, args.show)
    elif flag == "summary":
        history.print_summary(verbs, _config_if_valid(args, root))
    else:
        batches = None if args.batches is None else batch_range(args.batches)
        history.print_diff(verbs, root, batches, args.paths, stat=args.stat)
    return 0


def _change(flag: str, args: argparse.Namespace, verbs: Verbs, root: str) -> bool:
    from shortlog.frontends import changing_flags
    from shortlog.frontends.shell_user import ShellUser

    if args.words:  # such as a path or a range in the wrong place, which must not widen what is changed
        raise UserError(f"--{flag} does not take {args.words[0]!r} there. See shortlog --help.")
    user = ShellUser(says_yes=args.approval_mode == "yolo")
    if flag == "commit":
        return changing_flags.commit(verbs, " ".join(args.commit), _config_if_valid(args, root), user)
    if flag == "revert":
        return changing_flags.revert(verbs, args.revert, user)
    return changing_flags.undo(verbs, args.undo, args.paths, user)


def _config_if_valid(args: argparse.Namespace, root: str) -> "Config | None":
    from shortlog.settings.known_secrets import config_if_valid

    return config_if_valid(root, options_of(args))


def _output_format(flag: str, args: argparse.Namespace) -> str:
    output_format: str = args.output_format or "text"
    if flag == "log" and output_format == "stream-json":  # --log has no streaming format
        return "text"
    if flag == "summary" and output_format == "markdown":
        return output_format
    if flag == "receipt":
        if output_format not in ("text", "json"):
            raise UserError(f"--receipt prints text or json, not {output_format}.")
        return output_format
    has_other_formats = flag == "log" and not args.follow
    if output_format != "text" and not has_other_formats:
        raise UserError(f"-o {output_format} goes with --log, without --follow.")
    return output_format


def _named_session(flag: str, args: argparse.Namespace) -> str:
    """The id or file that was given to --session, --log or --diff; "" if there is none."""
    after_flag = args.log or args.diff
    if after_flag and args.session:
        raise UserError(f"Name the session once: after --{flag} or after --session.")
    return after_flag or args.session or ""


def _print_log(args: argparse.Namespace, verbs: Verbs, root: str, output_format: str) -> None:
    from shortlog.frontends.log import Log

    is_shared = output_format == "markdown"  # only this format has its secrets masked
    # Tool outputs are loaded only to write labels, or to learn the secrets that must be masked.
    session = verbs.open_to_show(Needs(outputs=args.label or is_shared))
    relabelling = None
    if args.label:
        from shortlog.agent import Relabelling
        from shortlog.settings.config import Config

        relabelling = Relabelling(Config(".", options_of(args)), session.kept_labels())
    masking = None
    if is_shared:
        from shortlog.settings.known_secrets import known_secrets
        from shortlog_core.session.masking import Masking

        masking = Masking(known_secrets(_config_if_valid(args, root), disk.data_folder()))
    # Start-up turned garbage collection off. It is needed to convert another agent's session, and for --follow.
    if not session.ours or args.follow:
        gc.enable()
    log = Log(session, root, detailed=output_format == "json", relabelling=relabelling, masking=masking)
    if args.follow:
        log.follow()
    else:
        log.print(output_format)
