"""Every built-in tool, and the lookup of a spec by a call's name."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from shortlog_core import limits
from shortlog_core.events import ToolCall
from shortlog_core.tools.builtin.agent import AgentTool
from shortlog_core.tools.builtin.apply_patch import ApplyPatch
from shortlog_core.tools.builtin.ask_user_question import AskUserQuestion
from shortlog_core.tools.builtin.edit import Edit
from shortlog_core.tools.builtin.exit_plan_mode import ExitPlanMode
from shortlog_core.tools.builtin.glob import Glob
from shortlog_core.tools.builtin.grep_search import GrepSearch
from shortlog_core.tools.builtin.job import JobTool
from shortlog_core.tools.builtin.list_directory import ListDirectory
from shortlog_core.tools.builtin.read_file import ReadFile
from shortlog_core.tools.builtin.run_shell_command import RunShellCommand
from shortlog_core.tools.builtin.todo_write import TodoWrite
from shortlog_core.tools.builtin.undo import Revert, Undo
from shortlog_core.tools.builtin.web_fetch import WebFetch
from shortlog_core.tools.builtin.write_file import WriteFile
from shortlog_core.tools.mcp import PREFIX, CallByName, Foreign, SchemaByName, is_of_server
from shortlog_core.tools.spec import Spec, Use

BUILT_IN: tuple[Spec, ...] = (
    ReadFile(),
    GrepSearch(),
    Glob(),
    ListDirectory(),
    WriteFile(),
    Edit(),
    ApplyPatch(),
    RunShellCommand(),
    JobTool(),
    WebFetch(),
    AgentTool(),
    TodoWrite(),
    AskUserQuestion(),
    ExitPlanMode(),
)
MCP_SCHEMA = SchemaByName()
_KNOWN = (*BUILT_IN, MCP_SCHEMA, Undo(), Revert())  # every spec that can be looked up by name
_BY_NAME = {name.lower(): spec for spec in _KNOWN for name in (spec.name, *spec.aliases)}
_FORMS_OF_EDIT = {Edit.name, ApplyPatch.name}


@lru_cache(maxsize=1024)
def spec_of(name: str) -> Spec:
    """The spec for a tool's name or alias, ignoring case. An unknown or MCP name gets a generic `Foreign` spec."""
    return _BY_NAME.get(name.lower()) or Foreign(name)


def available(specs: Iterable[Spec], disabled: Sequence[str], subagent: bool) -> list[Spec]:
    """The specs that an agent may use. `disabled` holds the names of tools, or of whole MCP servers."""
    disabled_names = {spec_of(name).name for name in disabled}
    if disabled_names & _FORMS_OF_EDIT:  # both edit files, so disabling either one disables both
        disabled_names |= _FORMS_OF_EDIT
    if subagent:
        specs = [spec for spec in specs if spec.for_subagents]
    if not disabled_names:
        return list(specs)
    return [spec for spec in specs if not _is_among(spec, disabled_names)]


def _is_among(spec: Spec, names: set[str]) -> bool:
    """Whether `names` holds the tool's own name, or the name of its MCP server."""
    return spec.name in names or any(is_of_server(spec.name, name) for name in names)


def spec_for(call: ToolCall) -> Spec:
    """The same as `use_of(call).spec`, but it parses the arguments only for `mcp_call`, where they name the tool."""
    if call.name == CallByName.name:
        return use_of(call).spec
    return spec_of(call.name)


def use_of(call: ToolCall) -> Use:
    """The call's spec together with its parsed arguments."""
    return _use(call.name, call.arguments)


# Cached so that a shell command is parsed once. The cache holds only about two batches, to save memory.
@lru_cache(maxsize=2 * limits.CALLS_IN_BATCH)
def _use(name: str, arguments: str) -> Use:
    args = ToolCall(id="", name=name, arguments=arguments).args  # parses the JSON
    # Unwrap `mcp_call` into a call of the MCP tool that it names.
    if name == CallByName.name and str(args.get("name")).startswith(PREFIX):
        inner = args.get("arguments") or {}
        if isinstance(inner, dict):
            return Use(spec_of(args["name"]), inner)
    return Use(spec_of(name), args)
