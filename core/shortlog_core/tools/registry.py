"""Every built-in tool, and the spec that a call's name means."""

from functools import lru_cache

from shortlog_core.events import ToolCall
from shortlog_core.tools.agent import Agent
from shortlog_core.tools.edit import Edit
from shortlog_core.tools.glob import Glob
from shortlog_core.tools.grep_search import GrepSearch
from shortlog_core.tools.list_directory import ListDirectory
from shortlog_core.tools.mcp import PREFIX, CallByName, Foreign
from shortlog_core.tools.read_file import ReadFile
from shortlog_core.tools.run_shell_command import RunShellCommand
from shortlog_core.tools.spec import Spec, Use
from shortlog_core.tools.undo import Undo
from shortlog_core.tools.write_file import WriteFile

BUILT_IN: tuple[Spec, ...] = (
    ReadFile(),
    GrepSearch(),
    Glob(),
    ListDirectory(),
    WriteFile(),
    Edit(),
    RunShellCommand(),
    Agent(),
)
_BY_NAME = {name.lower(): spec for spec in (*BUILT_IN, Undo()) for name in (spec.name, *spec.aliases)}


@lru_cache(maxsize=1024)
def spec_of(name: str) -> Spec:
    """By our name or another agent's, in any case."""
    return _BY_NAME.get(name.lower()) or Foreign(name)


def use_of(call: ToolCall) -> Use:
    return call.kept(_use)


def _use(call: ToolCall, _: None) -> Use:
    args = call.args
    if call.name == CallByName.name and str(args.get("name")).startswith(PREFIX):
        inner = args.get("arguments") or {}
        if isinstance(inner, dict):
            return Use(spec_of(args["name"]), inner)
    return Use(spec_of(call.name), args)
