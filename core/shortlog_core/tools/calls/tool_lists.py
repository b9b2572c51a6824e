"""Which tools a list of names stands for, such as a custom subagent's `tools: Read, Grep, Bash`."""

from collections.abc import Iterable
from fnmatch import fnmatchcase

from shortlog_core.tools.calls.registry import spec_of
from shortlog_core.tools.mcp import is_of_server
from shortlog_core.tools.spec import Spec

# A tool that comes with another: a model gets one of the two forms of an edit, and a job is a command's.
_COMES_WITH = {
    "apply_patch": "edit",
    "edit": "apply_patch",
    "job": "run_shell_command",
    "list_directory": "glob",
}


def is_listed(spec: Spec, names: Iterable[str]) -> bool:
    """A name is ours or another agent's, an MCP server's, or has a `*`. What follows it in brackets is passed over."""
    for written in names:
        name, _, _ = written.partition("(")
        if spec_of(name).name in (spec.name, _COMES_WITH.get(spec.name)):
            return True
        if is_of_server(spec.name, name) or fnmatchcase(spec.name, name):
            return True
    return False
