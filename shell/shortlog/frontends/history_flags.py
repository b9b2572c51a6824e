"""Running the history flags, such as --log and --diff. Each branch imports only what it needs."""

import argparse
import gc
import os
from typing import TYPE_CHECKING

from shortlog import disk
from shortlog.flags import lists_logs, options_of
from shortlog.frontends import picked_sessions
from shortlog.session.picking import PickedSessions, SessionPicker
from shortlog.session.saved import Needs
from shortlog_core.errors import UserError
from shortlog_core.session.choosing import EVERY_AGENT
from shortlog_core.session.numbering import batch_range

if TYPE_CHECKING:
    from shortlog.settings.config import Config
    from shortlog.verbs.verbs import Verbs


def run(flag: str, args: argparse.Namespace) -> int:
    """Runs one of HISTORY_FLAGS, such as "log", and returns the exit status."""
    output_format = _output_format(flag, args)
    name = _named_session(flag, args)
    picker = picked_sessions.picker_of(args, here=os.path.realpath("."))
    if flag in ("commit", "revert", "undo"):
        went_well = _change(flag, args, picker, name)
    elif flag in ("sessions", "grep", "blame") or lists_logs(args):
        went_well = _read_several(flag, args, picker, name, output_format)
    else:
        went_well = _read_one(flag, args, picker, name, output_format)
    return 0 if went_well else 1


def _read_several(flag: str, args: argparse.Namespace, picker: SessionPicker, name: str, output_format: str) -> bool:
    from shortlog.frontends import many_sessions

    _collect_garbage_again()
    if flag == "sessions":
        picker = picker._replace(agent=picker.agent or EVERY_AGENT, may_find_none=True)
    picked = picked_sessions.several_to_read(picker, name)
    if flag == "grep":
        return many_sessions.print_matches(args.grep, picked, picker, is_named=bool(name))  # like grep, fails on none
    if flag == "sessions":
        many_sessions.print_sessions(picked, picker, output_format)
    elif flag == "blame":
        many_sessions.print_blame(args.blame, picked, picker.here)
    else:
        many_sessions.print_logs(picked, picker, output_format)
    return True


def _read_one(flag: str, args: argparse.Namespace, picker: SessionPicker, name: str, output_format: str) -> bool:
    picked = picked_sessions.one_to_read(picker, name)
    if flag == "log":
        _print_log(args, picked, output_format)
        return True
    from shortlog.frontends import history

    verbs = _verbs(picked)
    if flag == "receipt":
        return history.print_receipt(verbs, _config_if_valid(args, picked.folder), output_format)
    if flag == "show":
        history.print_batch(verbs, args.show)
    elif flag == "summary":
        history.print_summary(verbs, _config_if_valid(args, picked.folder))
    else:
        batches = None if args.batches is None else batch_range(args.batches)
        history.print_diff(verbs, picked.folder, batches, _paths(args, picker, picked), stat=args.stat)
    return True


def _verbs(picked: PickedSessions) -> "Verbs":
    from shortlog.verbs.verbs import Verbs

    return Verbs(picked.folder, disk.data_folder(), session=picked.sessions[0].path)


def _paths(args: argparse.Namespace, picker: SessionPicker, picked: PickedSessions) -> list[str]:
    """The paths of --path. They were typed in the user's folder, which may not be the session's."""
    if picked.folder == picker.here:
        return list(args.paths)
    return [os.path.normpath(os.path.join(picker.here, os.path.expanduser(path))) for path in args.paths]


def _collect_garbage_again() -> None:
    """Start-up turned collection off. It is needed to convert another agent's session, and for --follow."""
    gc.freeze()  # later collections skip the objects that imports made
    gc.enable()


def _change(flag: str, args: argparse.Namespace, picker: SessionPicker, name: str) -> bool:
    from shortlog.frontends import changing_flags
    from shortlog.frontends.shell_user import ShellUser

    if args.words:  # such as a path or a range in the wrong place, which must not widen what is changed
        raise UserError(f"--{flag} does not take {args.words[0]!r} there. See shortlog --help.")
    picked = picked_sessions.one_to_change(picker, name)
    verbs = _verbs(picked)
    user = ShellUser(says_yes=args.approval_mode == "yolo")
    if flag == "commit":
        return changing_flags.commit(verbs, " ".join(args.commit), _config_if_valid(args, picked.folder), user)
    if flag == "revert":
        return changing_flags.revert(verbs, args.revert, user)
    return changing_flags.undo(verbs, args.undo, _paths(args, picker, picked), user)


def _config_if_valid(args: argparse.Namespace, root: str) -> "Config | None":
    from shortlog.settings.known_secrets import config_if_valid

    return config_if_valid(root, options_of(args))


def _output_format(flag: str, args: argparse.Namespace) -> str:
    output_format: str = args.output_format or "text"
    if flag == "log" and output_format == "stream-json":  # --log has no streaming format
        return "text"
    if flag == "summary" and output_format == "markdown":
        return output_format
    if lists_logs(args) and output_format == "markdown":
        raise UserError("-o markdown is for one session, so it does not go with --since, --all-projects or --from all.")
    if flag in ("receipt", "sessions"):
        if output_format not in ("text", "json"):
            raise UserError(f"--{flag} prints text or json, not {output_format}.")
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


def _print_log(args: argparse.Namespace, picked: PickedSessions, output_format: str) -> None:
    is_peers = not picked.sessions[0].ours
    if is_peers or args.follow:
        _collect_garbage_again()
    if is_peers and not (args.follow or args.label or output_format == "markdown"):
        from shortlog.frontends import many_sessions

        many_sessions.print_log(picked, output_format)
    else:
        _print_log_from_file(args, picked, output_format)


def _print_log_from_file(args: argparse.Namespace, picked: PickedSessions, output_format: str) -> None:
    from shortlog.frontends.log import Log

    root = picked.folder
    is_shared = output_format == "markdown"  # only this format has its secrets masked
    # Tool outputs are loaded only to write labels, or to learn the secrets that must be masked.
    session = _verbs(picked).open_to_show(Needs(outputs=args.label or is_shared))
    relabelling = None
    if args.label:
        from shortlog.agent import Relabelling
        from shortlog.settings.config import Config

        relabelling = Relabelling(Config(root, options_of(args)), session.kept_labels())
    masking = None
    if is_shared:
        from shortlog.settings.known_secrets import known_secrets
        from shortlog_core.session.masking import Masking

        masking = Masking(known_secrets(_config_if_valid(args, root), disk.data_folder()))
    log = Log(session, root, detailed=output_format == "json", relabelling=relabelling, masking=masking)
    if args.follow:
        log.follow()
    else:
        log.print(output_format)
