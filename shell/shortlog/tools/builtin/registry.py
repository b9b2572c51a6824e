"""Finding a tool's effect. It is the function `plan` in the module named after the tool, which is imported lazily."""

from importlib import import_module

from shortlog.tools.task import Effect
from shortlog_core.tools.calls.registry import BUILT_IN, MCP_SCHEMA
from shortlog_core.tools.spec import Spec


def effect_of(spec: Spec) -> Effect:
    has_own_module = spec in BUILT_IN or spec is MCP_SCHEMA
    module = spec.name if has_own_module else "mcp"  # the tools of all MCP servers share one module
    effect: Effect = import_module(f"shortlog.tools.builtin.{module}").plan
    return effect
