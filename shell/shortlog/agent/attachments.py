"""`@path` in a message."""

import os
from collections.abc import Callable, Container, Iterator

from shortlog.disk import as_stored
from shortlog.tools.builtin.list_directory import entries
from shortlog.tools.builtin.read_file import Read, read
from shortlog.tools.files import stamp_of
from shortlog_core import events as ev
from shortlog_core.context.mentions import mentions, resource_named
from shortlog_core.errors import ToolError, UserError
from shortlog_core.permissions import policy as permissions
from shortlog_core.permissions.policy import Policy
from shortlog_core.text import one_line


def attached(
    typed: str, policy: Policy, takes_images: bool, warn: Callable[[str], None], servers: Container[str]
) -> Iterator[Read]:
    """The files that a message mentions. An `@word` that names no file is only text."""
    paths: dict[str, str] = {}
    for names in mentions(typed):
        candidates = ((name, as_stored(permissions.absolute(name, policy))) for name in names)
        if found_one := next((pair for pair in candidates if os.path.exists(pair[1])), None):
            paths[found_one[0]] = found_one[1]
        elif names and not resource_named(names[-1], servers):
            warn(f"@{one_line(names[-1], 80)} is no file or folder, so nothing is attached for it.")
    for name, path in paths.items():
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
