"""`@path` in a message."""

import os
from collections.abc import Iterator

from shortlog.tools.files import stamp_of
from shortlog.tools.list_directory import entries
from shortlog.tools.read_file import Read, read
from shortlog_core import events as ev
from shortlog_core.context.mentions import mentions
from shortlog_core.errors import ToolError, UserError
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy


def attached(typed: str, policy: Policy, takes_images: bool) -> Iterator[Read]:
    """The files that a message mentions. An `@word` that names no file is only text."""
    existing = (
        next((each for each in candidates if os.path.exists(permissions.absolute(each, policy))), "")
        for candidates in mentions(typed)
    )
    for name in dict.fromkeys(filter(None, existing)):
        path = permissions.absolute(name, policy)
        decision = permissions.decide_read(path, policy, os.path.realpath)
        if decision.verdict == "deny":
            raise UserError(f"{name} cannot be attached: {decision.reason}.")
        try:
            if os.path.isdir(path):
                yield Read(ev.Attachment(name, entries(path, policy)[0]), ())
            else:
                stamp_of(path, name)
                found, seen = read(path, policy.root, takes_images)
                yield Read(found._replace(name=name), seen)
        except (ToolError, OSError) as error:
            raise UserError(f"{error} The message was not sent.") from error
