"""`--attach` and `--detach`."""

import argparse

from shortlog import disk
from shortlog.attached.installing import AgentHooks
from shortlog.frontends.shell_user import ShellUser
from shortlog_core.errors import UserError


def run(args: argparse.Namespace) -> int:
    if args.attach and args.detach:
        raise UserError("Give --attach or --detach, not both.")
    user = ShellUser(says_yes=args.approval_mode == "yolo")
    hooks = AgentHooks(args.attach or args.detach, disk.data_folder(), user.answer, user.tell)
    went_well = hooks.attach() if args.attach else hooks.detach()
    return 0 if went_well else 1
