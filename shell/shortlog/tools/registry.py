"""Each tool's effect: the function `plan` in a module that is imported when the tool is first called."""

from importlib import import_module

from shortlog.tools.task import Effect
from shortlog_core.tools.spec import Spec

_MODULES = {
    "read_file": "shortlog.tools.read_file",
    "grep_search": "shortlog.tools.grep_search",
    "glob": "shortlog.tools.glob",
    "list_directory": "shortlog.tools.list_directory",
    "write_file": "shortlog.tools.write_file",
    "edit": "shortlog.tools.edit",
    "run_shell_command": "shortlog.tools.run_shell_command",
    "agent": "shortlog.tools.agent",
}


def effect_of(spec: Spec) -> Effect:
    effect: Effect = import_module(_MODULES.get(spec.name, "shortlog.tools.mcp")).plan
    return effect
