"""Attaching the files and folders that a message mentions as `@path`."""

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
    """Reads the files and folders that the message `typed` mentions. An `@word` that names no file stays plain text.

    `servers` holds the names of the MCP servers, so that `@server:uri` is not reported as a missing file.
    """
    for name, path in _mentioned_paths(typed, policy, warn, servers).items():
        decision = permissions.decide_read(path, policy, os.path.realpath)
        if decision.verdict == "deny":
            raise UserError(f"{name} cannot be attached: {decision.reason}.")
        try:
            yield _read(name, path, policy, takes_images)
        except (ToolError, OSError) as error:
            raise UserError(f"{error} The message was not sent.") from error


def _mentioned_paths(
    typed: str, policy: Policy, warn: Callable[[str], None], servers: Container[str]
) -> dict[str, str]:
    """The absolute path of each mentioned file or folder that exists, keyed by its name as typed."""
    paths = {}
    for spellings in mentions(typed):  # "@a.py," gives ["a.py,", "a.py"]
        existing = [name for name in spellings if os.path.exists(_path_of(name, policy))]
        if existing:
            name = existing[0]
            paths[name] = _path_of(name, policy)
        elif spellings:
            without_punctuation = spellings[-1]
            is_mcp_resource = resource_named(without_punctuation, servers)
            if not is_mcp_resource:
                warn(f"@{one_line(without_punctuation, 80)} is no file or folder, so nothing is attached for it.")
    return paths


def _path_of(name: str, policy: Policy) -> str:
    """The absolute path as it is spelled on disk, where accents and quotes may differ from those typed."""
    return as_stored(permissions.absolute(name, policy))


def _read(name: str, path: str, policy: Policy, takes_images: bool) -> Read:
    """Reads a file or lists a folder. The result's `seen` records which version of a file the model now knows."""
    if os.path.isdir(path):
        return Read(ev.Attachment(name, entries(path, policy).output), seen=())
    stamp_of(path, name)  # called only to raise ToolError for a pipe, socket or device
    content, seen = read(path, policy.root, takes_images)
    return Read(content._replace(name=name), seen)
