"""Finding the function that carries out a tool's calls: `plan` in the module named after the tool, imported lazily."""

from importlib import import_module

from shortlog.tools.task import Effect
from shortlog_core.tools.calls.registry import BUILT_IN, MCP_SCHEMA
from shortlog_core.tools.spec import Spec


def effect_of(spec: Spec) -> Effect:
    has_own_module = spec in BUILT_IN or spec is MCP_SCHEMA
    module = spec.name if has_own_module else "mcp"
    effect: Effect = import_module(f"shortlog.tools.builtin.{module}").plan
    return effect
